"""Private folders that go away however this process ends."""

import fcntl
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from ..core.errors import BadInput

PREFIX = ".harness-"
# The shell waits on a pipe that only this process holds, so it needs nobody to be responsive.
# The folder is not on its command line, so that `pkill -f harness` spares it.
REMOVE_AT_EXIT = 'trap "" HUP INT QUIT TERM; read _; command -p rm -rf -- "$FOLDER"'
YOUNG_SECONDS = 60  # a newer folder may not have its lock yet


@contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """A new folder that only its owner can open, in `parent` or else the temporary folder."""
    prefix = f"{PREFIX}{socket.gethostname()}+"  # on a shared disk, a lock may hold on one machine only
    place = (parent or _temporary_folder()).absolute()
    _remove_abandoned(place, prefix)  # first, as they may be what fills the disk
    try:
        folder = Path(tempfile.mkdtemp(dir=place, prefix=prefix))
    except OSError as error:
        raise error if parent else no_scratch_space(error.strerror) from None
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        with suppress(OSError):  # some disks have no locks
            stack.enter_context(_locked(folder))
        with suppress(OSError):  # some containers have no shell
            shell = subprocess.Popen(
                ["/bin/sh", "-c", REMOVE_AT_EXIT],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"FOLDER": str(folder)},
                start_new_session=True,
            )
            stack.callback(shell.communicate, b"\n")
        yield folder


def new_temporary_path() -> Path:
    """For a folder that another process makes and removes. It is short, since sockets may be made in it."""
    return _temporary_folder().absolute() / f"{PREFIX}{os.urandom(4).hex()}"


def no_scratch_space(cause: str | None) -> BadInput:
    return BadInput(
        f"The temporary folder {_temporary_folder()} cannot be written: {cause}. "
        "Make room there, or set TMPDIR to another folder."
    )


def _temporary_folder() -> Path:
    """Not `tempfile`'s choice: where TMPDIR is full, it moves on in silence, as far as the working folder."""
    return Path(os.environ.get("TMPDIR") or "/tmp")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@cache
def _remove_abandoned(parent: Path, prefix: str) -> None:
    """What is left when the shell was killed too, or the power failed."""
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):
            status = folder.lstat()
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > YOUNG_SECONDS:
                with _locked(folder):
                    shutil.rmtree(folder)
