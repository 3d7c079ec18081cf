"""Standard output and error that a closed pipe or an ASCII terminal cannot fail."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO


class Tolerant:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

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

    def _unless_closed(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except BrokenPipeError:  # the reader, such as head, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())


@contextmanager
def tolerant_streams() -> Iterator[None]:
    output, errors = Tolerant(sys.stdout), Tolerant(sys.stderr)
    with redirect_stdout(output), redirect_stderr(errors):
        yield
        output.flush()
