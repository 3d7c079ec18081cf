"""What the gate holds a run to, and what it finds."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from .experiment import Experiment
from .record import Document, Record

Problems = dict[Literal["run", "quality", "runtime"], str]


class Mark(Record):
    """One method on one dataset."""

    dataset: str
    method: str
    metric: str
    value: float | None
    runtime: float | None  # over all folds, as a multiple of the fixed workload's time
    error: str | None = None
    published: bool = False  # of real patients, so `value` is rounded, or None if it is withheld

    @property
    def row(self) -> tuple[str, str]:
        return self.dataset, self.method


class Baseline(Document):
    """Its study and plugin files are named from where it lies."""

    WHAT: ClassVar[str] = "a baseline from harness gate --update"

    format: int = 2
    settings: Experiment
    paths: list[str] = []  # the keys of `settings.set` that also name a file from there
    digests: dict[str, str]
    marks: list[Mark] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_figures(self) -> Self:
        if any(mark.runtime is None or (mark.value is None and not mark.published) for mark in self.marks):
            raise ValueError("a mark has nothing to check")
        return self


class Change(Record):
    before: Mark
    now: Mark | None
    seconds: float  # of the fixed workload today: what turns both runtimes into this machine's seconds
    problems: Problems = {}


class GateResult(Record):
    changes: list[Change]
    notes: list[str]

    @property
    def failures(self) -> int:
        return sum(bool(change.problems) for change in self.changes)
