"""Writing about single patients: readable by the owner alone, and whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import BadInput

IGNORE_ALL = "*\n"


def is_foreign(path: Path) -> bool:
    """Whether this is a folder with things in it, and not one that `private_folder` made."""
    marker = path / ".gitignore"
    return any(path.glob("*")) and not (marker.is_file() and marker.read_bytes() == IGNORE_ALL.encode())


def private_folder(path: Path) -> Path:
    """A folder that only its owner can open, and that git ignores wherever it lies."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    (path / ".gitignore").write_text(IGNORE_ALL)
    return path


def check_replaceable(path: Path, opening: bytes, what: str) -> None:
    """An output may replace an earlier one, known by `opening` in its first bytes, but no other file."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Give a file name.")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as stream:
            if opening not in stream.read(512):
                raise BadInput(f"{path} exists and is not {what}. Choose another name, or remove it.")


@contextmanager
def private_file(path: Path) -> Iterator[Path]:
    """Yields a scratch file to write; it takes the place of `path` only if the block finishes."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Give a file name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".part-", suffix=path.suffix)
    os.close(handle)
    scratch = Path(name)
    try:
        yield scratch
        scratch.chmod(0o600)  # the writer may have made the file anew
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
