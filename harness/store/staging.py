"""Files that take their places together, once every one of them is whole."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import BadInput
from .scratch import scratch

GITIGNORE, IGNORE_ALL = ".gitignore", "*\n"


@dataclass
class Staging:
    """Nothing here changes a file or makes a folder until the block of `staging()` ends well."""

    stack: ExitStack
    drafts: dict[Path, Path] = field(default_factory=dict)  # by the place that each is to take
    private: set[Path] = field(default_factory=set)
    private_folders: list[Path] = field(default_factory=list)
    scratches: dict[Path, Path] = field(default_factory=dict)  # by the folder that each lies in
    latest: Path = Path()  # what a message names

    def path(self, target: Path, *, private: bool = False) -> Path:
        """Where to write the file that is to become `target`, or what `target` is a link to."""
        self.latest, place = target, real(target)
        beside = nearest_existing(place.parent)  # on the same disk, where a rename is whole or nothing
        if beside not in self.scratches:
            self.scratches[beside] = self.stack.enter_context(scratch(beside))
        self.drafts[place] = self.scratches[beside] / f"{len(self.drafts)}{target.suffix[:16]}"
        if private:
            self.private.add(place)
        return self.drafts[place]

    def write(self, target: Path, text: str | bytes, *, private: bool = False) -> None:
        content = text if isinstance(text, bytes) else text.encode(errors="backslashreplace")
        self.path(target, private=private).write_bytes(content)

    def private_folder(self, folder: Path) -> None:
        """Only its owner can open it, and git ignores it wherever it lies."""
        self.private_folders.append(real(folder))
        self.write(folder / GITIGNORE, IGNORE_ALL)

    def commit(self) -> None:
        for place, draft in self.drafts.items():
            self.latest = place
            if place in self.private:
                draft.chmod(0o600)
            with draft.open("rb") as file:
                os.fsync(file.fileno())  # some disks say only now that they are full
            place.parent.mkdir(parents=True, exist_ok=True)
        for folder in self.private_folders:
            folder.chmod(0o700)
        for place, draft in self.drafts.items():
            draft.replace(place)


@contextmanager
def staging() -> Iterator[Staging]:
    with ExitStack() as stack:
        files = Staging(stack)
        try:
            yield files
            files.commit()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else str(error)
            raise BadInput(f"{files.latest} cannot be written: {cause}.") from error


def real(path: Path) -> Path:
    """With every link followed."""
    return Path(os.path.realpath(path))


def nearest_existing(path: Path) -> Path:
    return next(one for one in (path, *path.parents) if one.exists())
