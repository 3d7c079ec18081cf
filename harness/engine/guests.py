"""Running a plugin's code in this process without letting it spoil the results on standard output."""

import ctypes
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from ..core.errors import BadInput, one_line


@contextmanager
def guest(failure: str, kind: type[Exception] = BadInput) -> Iterator[None]:
    """What the block prints goes to standard error; what it raises becomes `kind`, after `failure`."""
    sys.stdout.flush()
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except BadInput:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise kind(
            f"{failure}: {one_line(error)} ({Path(frame.filename).name}, line {frame.lineno})"
        ) from error
    finally:
        sys.stdout.flush()
        ctypes.CDLL(None).fflush(None)  # what compiled code printed
        os.dup2(results, 1)
        os.close(results)
