"""Standard output and error that stop no work, though they be closed, full or ASCII."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from ..core.errors import BadInput


class Tolerant:
    def __init__(self, stream: TextIO | None) -> None:
        self.stream = stream or Path(os.devnull).open("w")  # noqa: SIM115
        self.fault: str | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        encoding = self.stream.encoding or "utf-8"
        if not "±".encode(encoding, "ignore"):
            text = text.replace("±", "~")  # as wide, so that tables stay aligned
        self._unless_closed(self.stream.write, text.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        self._unless_closed(self.stream.flush)

    def require_written(self) -> None:
        self.flush()
        if self.fault:
            raise BadInput(f"The work is done, but its result cannot be printed: {self.fault}.")

    def _unless_closed(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            if not isinstance(error, BrokenPipeError):  # a reader such as head has all that it wants
                self.fault = error.strerror
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())


@contextmanager
def tolerant_streams() -> Iterator[Tolerant]:
    while (
        descriptor := os.open(os.devnull, os.O_RDWR)
    ) <= 2:  # or the next file would stand in for a closed one
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    output, errors = Tolerant(sys.stdout), Tolerant(sys.stderr)
    with redirect_stdout(output), redirect_stderr(errors):
        yield output
        output.flush()
