"""What the gate holds a run to, and what it finds."""

from typing import ClassVar, Literal

from pydantic import Field

from .experiment import Experiment
from .record import Document, Record


class Mark(Record):
    """One method on one dataset."""

    dataset: str
    method: str
    metric: str
    value: float | None
    runtime: float | None  # over all folds, as a multiple of the fixed workload's time
    error: str | None = None
    published: bool = False  # of real patients, so `value` is rounded, or None if it is withheld


class Baseline(Document):
    """Its study and plugin files are named from where it lies."""

    WHAT: ClassVar[str] = "a baseline from harness gate --update"

    format: int = 2
    settings: Experiment
    paths: list[str] = []  # the keys of `settings.set` that also name a file from there
    digests: dict[str, str]
    marks: list[Mark] = Field(min_length=1)


class Change(Record):
    before: Mark
    now: Mark | None
    seconds: float  # of the fixed workload today: what turns both runtimes into this machine's seconds
    problems: dict[Literal["run", "quality", "runtime"], str] = {}


class GateResult(Record):
    changes: list[Change]
    notes: list[str]

    @property
    def failures(self) -> int:
        return sum(bool(change.problems) for change in self.changes)
