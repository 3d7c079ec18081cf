"""What a command may replace: its own earlier output, and nobody else's files."""

import glob
import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..core.errors import BadInput
from .scratch import PREFIX
from .staging import GITIGNORE, IGNORE_ALL, Staging, nearest_existing, real, staging

PRIVATE = "private"
RUNS = Path("results/runs")


@dataclass(frozen=True)
class Output:
    """A file, or some of the files of a folder."""

    what: str  # completes "... exists and is not"
    folder: Path
    patterns: Sequence[str]  # of every file that it may have, from `folder`
    is_earlier: bool = False  # whether the files that are there now came from the same command

    @classmethod
    def file(cls, what: str, path: str | Path, is_earlier: Callable[[Path], bool]) -> Self:
        path = Path(path)
        if path.is_dir():
            raise BadInput(f"{path} is a folder. Give a file name.")
        return cls(what, path.parent, [glob.escape(path.name)], path.is_file() and is_earlier(path))

    def check(self) -> Self:
        """Called before the work too, so that none is done for a place that will not take it."""
        for folder in {self.folder / Path(pattern).parent for pattern in self.patterns} | {self.folder}:
            existing = nearest_existing(real(folder))
            if not existing.is_dir():
                raise BadInput(f"{existing} is a file. Give a folder.")
            if not os.access(existing, os.W_OK | os.X_OK):
                raise BadInput(f"{existing} cannot be written. Choose another place.")
        if self.has_private and _is_foreign(self.folder / PRIVATE):
            raise self._taken(self.folder / PRIVATE)
        for path in self.present():
            is_users_link = path.is_symlink() and len(self.patterns) > 1  # a link that they name is followed
            if not path.is_file() or is_users_link or (path.stat().st_size and not self.is_earlier):
                raise self._taken(path)
        return self

    @property
    def has_private(self) -> bool:
        return any(pattern.startswith(f"{PRIVATE}/") for pattern in self.patterns)

    def present(self) -> list[Path]:
        return sorted({path for one in self.patterns for path in self.folder.glob(one) if path.exists()})

    @contextmanager
    def writing(self) -> Iterator[Staging]:
        """Replaces the earlier output as a whole, or leaves it as it was."""
        earlier = self.check().present()
        with staging() as files:
            if self.has_private:
                files.private_folder(self.folder / PRIVATE)
            yield files
        for path in earlier:
            if real(path) not in files.drafts:
                path.unlink(missing_ok=True)
                with suppress(OSError):  # unless it holds more
                    path.parent.rmdir()

    def _taken(self, path: Path) -> BadInput:
        return BadInput(f"{path} exists and is not {self.what}. Choose another place, or remove it.")


@contextmanager
def new_or_given(out: str | Path | None, output: Callable[[Path], Output]) -> Iterator[Path]:
    """The folder for an output, checked. Without `out` it is a new one, which goes again if nothing comes of it."""
    if out is not None:
        yield output(Path(out)).check().folder
        return
    with suppress(FileExistsError):
        RUNS.mkdir(parents=True)
    stamp = time.strftime("%Y-%m-%d-%H%M%S")
    for number in itertools.count(1):  # another run may have begun in the same second
        with suppress(FileExistsError):
            (folder := RUNS / (stamp if number == 1 else f"{stamp}-{number}")).mkdir()
            break
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def starts_with(*openings: bytes) -> Callable[[Path], bool]:
    def test(path: Path) -> bool:
        with path.open("rb") as stream:
            return stream.read(max(map(len, openings))).startswith(openings)

    return test


def _is_foreign(folder: Path) -> bool:
    marker = folder / GITIGNORE
    if marker.is_file() and marker.read_bytes() in (IGNORE_ALL.encode(), b""):
        return False
    return any(not path.name.startswith(PREFIX) for path in folder.glob("*"))
