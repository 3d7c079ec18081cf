"""What the gate holds a run to, and what it finds."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from .experiment import Experiment
from .migrations import baseline_from_1
from .record import Document, Record

Problems = dict[Literal["run", "quality", "runtime", "memory"], str]
Margin = Annotated[float, Field(ge=0)]
Factor = Annotated[float, Field(ge=1)]


class GateLimits(Record):
    max_drop: Margin = 0.02  # in the ranking metric
    max_rise: Margin = 0.05  # a sudden gain is usually a leak
    max_slowdown: Factor = 2.0
    min_seconds: Margin = 0.5  # a smaller growth in runtime is noise
    limit: dict[str, Margin] = {}  # how much worse a metric may get, or the factor for fit, predict or memory


class Mark(Record):
    """One method on one dataset."""

    dataset: str
    method: str
    metric: str  # the ranking one
    metrics: dict[str, float | None]
    lower_is_better: list[str] = []
    ideals: dict[str, float] = {}  # of the metrics that are best at one value
    costs: dict[str, float]  # memory in MB; times over all folds, as multiples of the fixed workload's
    error: str | None = None
    published: bool = False  # of real patients, so the metrics are rounded, or None where they are withheld

    @property
    def row(self) -> tuple[str, str]:
        return self.dataset, self.method

    @property
    def value(self) -> float | None:
        return self.metrics.get(self.metric)

    @property
    def runtime(self) -> float | None:
        return sum(time for name, time in self.costs.items() if name != "memory") if self.costs else None


class Baseline(Document):
    """Its files are named from where it lies."""

    WHAT: ClassVar[str] = "a baseline from harness gate --update"

    format: int = 3
    settings: Experiment
    limits: GateLimits = GateLimits()
    digests: dict[str, str]
    marks: list[Mark] = Field(min_length=1)

    @classmethod
    def migrated(cls, content: dict[str, Any]) -> dict[str, Any]:
        return baseline_from_1(content) if content["format"] == 1 else content

    @model_validator(mode="after")
    def _has_figures(self) -> Self:
        if any(mark.value is None and not mark.published for mark in self.marks):
            raise ValueError("a mark has nothing to check")
        return self


class Change(Record):
    before: Mark
    now: Mark | None
    seconds: float  # of the fixed workload today: what turns both runtimes into this machine's seconds
    problems: Problems = {}
    unguarded: list[str] = []  # metrics that have a limit, but no value in the baseline


class GateResult(Record):
    changes: list[Change]
    notes: list[str]
    written: str | None = None  # the baseline's name, after an update

    @property
    def failures(self) -> int:
        return sum(bool(change.problems) for change in self.changes)
