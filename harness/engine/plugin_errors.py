"""Calling a plugin's code without letting it spoil standard output, and saying where it went wrong."""

import ctypes
import linecache
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from ..core.errors import BadInput, one_line

INSTALLED = {"site-packages", "dist-packages"}

plugin_packages: set[str] = set()  # installed ones that this process has loaded, as against their libraries


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    sys.stdout.flush()
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        ctypes.CDLL(None).fflush(None)  # what compiled code printed
        os.dup2(results, 1)
        os.close(results)


@contextmanager
def calling_plugin(failure: str) -> Iterator[None]:
    """What the block raises becomes bad input, after `failure`."""
    with printing_to_stderr():
        try:
            yield
        except (BadInput, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            raise BadInput(f"{failure}: {located(error)}") from error


def located(error: BaseException) -> str:
    """The error, what it came from, and the last line of the plugin's own code that was running."""
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    text = one_line(error) + (f", from {one_line(chain[-1])}" if chain[1:] else "")
    own = [
        (frame.f_code.co_filename, number)
        for one in chain
        for frame, number in traceback.walk_tb(one.__traceback__)
        if _is_plugins(frame.f_code.co_filename, str(frame.f_globals.get("__name__")).partition(".")[0])
    ]
    if not own:
        return text
    file, number = own[-1]
    line = linecache.getline(file, number).strip()[:100]
    return f"{text} ({Path(file).name}, line {number}{f': {line}' if line else ''})"


def _is_plugins(file: str, package: str) -> bool:
    if package in plugin_packages:
        return True
    library = package in (*sys.stdlib_module_names, "harness") or INSTALLED & set(Path(file).parts)
    return not library and file.endswith(".py") and Path(file).is_absolute()
