"""Sending functions and classes to another process, also those of a script or a notebook."""

import functools
import io
from collections.abc import Callable
from typing import Any

import cloudpickle

from ..core.errors import BadInput, one_line

CACHED = type(functools.cache(print))


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Pickle sends a cached function by its name, which another process cannot look up in a script."""
        if isinstance(value, CACHED) and (value.__module__ == "__main__" or "<" in value.__qualname__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def send(value: Any, stream: io.BufferedIOBase) -> None:
    """Protocol 5 writes an array without copying it, and keeps it read-only."""
    try:
        _Pickler(stream, protocol=5).dump(value)
    except (OSError, MemoryError):
        raise
    except Exception as error:
        raise BadInput(
            f"A plugin or parameter from Python cannot be sent to a worker: {one_line(error)}. "
            "Make such objects inside its functions."
        ) from error
    stream.flush()


def pickled(value: Any) -> bytes:
    send(value, stream := io.BytesIO())
    return stream.getvalue()
