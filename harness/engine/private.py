"""Writing about single patients: readable by the owner alone, and whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import BadInput


def private_folder(path: Path) -> Path:
    """A folder that only its owner can open, and that git ignores wherever it lies."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    (path / ".gitignore").write_text("*\n")
    return path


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
