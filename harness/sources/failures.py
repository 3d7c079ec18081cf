"""Why a query stopped: the user's file, the machine's limits, or Ctrl-C."""

import csv
import errno
import gzip
import os
import re
import signal
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ..core.errors import BadInput
from ..store.scratch import no_scratch_space

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NO_MEMORY = "There is not enough memory to read the records. Give the job more, or read fewer patients."


@contextmanager
def reading(label: str) -> Iterator[None]:
    """Turns a library's complaint about a user's file or query into one line."""
    try:
        yield
    except (duckdb.Error, UnicodeError, EOFError, zlib.error, gzip.BadGzipFile, csv.Error) as error:
        lines = re.split(r"\n\s*(?:LINE \d|Possible)", str(error))[0].strip().splitlines()
        cause = ". ".join(line.strip()[:200].rstrip(".") for line in [*lines[:-1][:2], lines[-1]])
        cause = cause.removeprefix("Invalid Input Error: ")
        if "state machine" in cause:
            cause = "its line endings are mixed, or a quote is out of place. Save it again as CSV"
        raise BadInput(f"{label} cannot be read: {cause}.") from error


@contextmanager
def machine_limits(scratch: Path) -> Iterator[None]:
    """A full disk or a lack of memory, as an error that `reading` lets through. Only `scratch` is written to."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        if "max_temp_directory_size" in str(error):  # which DuckDB sets to the disk's free space
            raise no_scratch_space(os.strerror(errno.ENOSPC)) from error
        raise MemoryError(NO_MEMORY) from error
    except MemoryError as error:
        raise MemoryError(NO_MEMORY) from error
    except duckdb.IOException as error:
        if scratch.name not in str(error):
            raise
        causes = [cause for cause in map(os.strerror, errno.errorcode) if cause in str(error)]
        raise no_scratch_space(max(causes, key=len, default=os.strerror(errno.EIO))) from error
    except OSError as error:
        if error.errno in NO_ROOM:
            raise no_scratch_space(error.strerror) from error
        raise


@contextmanager
def deferred_ctrl_c(stop: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Ctrl-C calls `stop`, and takes its usual effect once the block has ended.

    Raised inside DuckDB, KeyboardInterrupt is swallowed or becomes another error, and the query's threads run on.
    """
    handler, pressed = signal.getsignal(signal.SIGINT), False
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def defer(*_: object) -> None:
        nonlocal pressed
        pressed = True
        stop()

    try:
        signal.signal(signal.SIGINT, defer)
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)
