"""How a reproduction was run, and which files it wrote."""

from typing import ClassVar

from .record import Document


class Manifest(Document):
    WHAT: ClassVar[str] = "a reproduction's manifest"

    format: int = 1
    title: str
    paper: str
    dataset: str
    simulated: bool
    quick: bool
    seed: int
    set: dict[str, str]
    versions: dict[str, str]
    files: list[str] = []
