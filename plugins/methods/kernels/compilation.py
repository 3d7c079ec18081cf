"""numba's `njit`, with a cache of compiled code that cannot go stale and cannot fail a method.

numba's own cache watches only the kernel's file, not the files of what it calls. It raises where no folder is
writable or a write fails. And it writes an index before the code, so after a failed write the new index names
the old code. Here there is no index: a file's name is a digest of all that its code depends on.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(**options)`, compiled once for all processes. With nowhere to write, once in each."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(**options)(function)
        dispatcher._cache = KernelCache(function)  # what cache=True sets; numba has no public way
        return dispatcher

    return decorate


class KernelCache(NullCache):
    """One file for each kernel, signature and kind of processor."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.kernel = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()  # starts the runtime that compiled code links to
        for folder in _folders():
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                parts = pickle.loads(_read_trusted(folder / self._file_name(signature, context.codegen())))
                return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses in this process
            return
        if _generation() != GENERATION:  # edited since the import, so the code may be of either version
            return
        content = dumps(compiled._reduce())
        for folder in _folders():
            with suppress(OSError):
                _write(folder / self._file_name(signature, compiled.codegen), content)
                _remove_other_generations(folder)
                return

    def _file_name(self, signature: Any, codegen: Any) -> str:
        return f"{GENERATION}-{_digest(self.kernel, signature, codegen.magic_tuple())}.kernel"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _generation() -> str:
    """Changes with any kernel's source, and with the compiler."""
    files = sorted(path for path in PACKAGE.rglob("*.py") if path.is_file())
    sources = [(str(path.relative_to(PACKAGE)), path.read_bytes()) for path in files]
    return _digest(sources, numba.__version__, llvmlite.__version__, np.__version__)


GENERATION = _generation()


def _folders() -> list[Path]:
    """In order of preference. Each belongs to one installation and one Python, so none clears another's."""
    python = sys.implementation.cache_tag
    own = f"harness-kernels/{python}-{_digest(str(PACKAGE))}"
    folders = [PACKAGE / "__pycache__" / f"kernels-{python}"]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders.insert(0, Path(chosen, own))
    with suppress(RuntimeError):  # a container's user may have no home
        if (home := user_cache_path()).is_absolute():
            folders.append(home / own)
    return folders


def _read_trusted(path: Path) -> bytes:
    """Loading runs the file, and a home may be /tmp: only this user or the sources' owner may have written it."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        if status.st_uid not in (os.geteuid(), PACKAGE.stat().st_uid) or status.st_mode & 0o022:
            raise PermissionError(path)
        return file.read()


def _write(path: Path, content: bytes) -> None:
    """All of it or nothing, as other processes may be reading."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_stem(f"{path.stem}-{uuid.uuid4().hex}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o644)) as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove_other_generations(folder: Path) -> None:
    for path in folder.glob("*.kernel"):
        if not path.name.startswith(GENERATION):
            path.unlink(missing_ok=True)
