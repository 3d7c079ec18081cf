"""Who was studied, and how the methods did in parts of them."""

from typing import Literal

from pydantic import Field, JsonValue

from ..core.cohort import Question
from .record import Interval, Record

SEX, AGE, TARGET = "Sex", "Age", "Target"
CALIBRATION = ("observed-expected", "calibration-slope")

Part = Literal["training", "tuning", "test", "unused"]  # the training rows include the tuning rows


class Counted(Record):
    """A record that states counts. Whoever counts them has the patients, and so marks what may not be shared."""

    withhold: frozenset[str] = Field(default=frozenset(), exclude=True)  # the names of fields
    unlisted: bool = Field(default=False, exclude=True)  # even its name tells of few patients


class Size(Counted):
    patients: int | None
    rows: int | None
    cases: int | None  # rows; with several targets, those with any new disease


class LeftOut(Counted):
    reason: str
    patients: int | None
    records: int | None
    rows: int | None = 0


class Characteristic(Counted):
    """A row of Table 1."""

    characteristic: str
    cases: str
    controls: str
    standardised_difference: float | None
    section: str = ""


class FollowUpResult(Counted):
    """As `FollowUp`."""

    lost: int | None
    died: int | None
    mean_days: float | None


class CohortResult(Size):
    several_rows: bool = False  # of some patient
    question: Question = Question()
    in_source: int | None = None  # patients
    risk: float | None = None  # weighted; of one target, unless the sample was drawn on it
    weighted: bool = False
    follow_up: FollowUpResult | None = None
    attrition: list[LeftOut] = []
    table_one: list[Characteristic] = []
    notes: list[str] = []
    study: dict[str, JsonValue] | None = None


class SubgroupResult(Record):
    mean: float
    ci: Interval


class Group(Size):
    """The tested rows of one subgroup or site, or those at risk of one target."""

    variable: str  # SEX, AGE, a stratum or TARGET
    name: str
    risk: float | None
    methods: dict[str, dict[str, SubgroupResult]] | None  # by method and metric; empty with too few patients
    unshown: frozenset[str] = Field(default=frozenset(), exclude=True)  # methods whose figures tell of few

    @property
    def label(self) -> str:
        return group_label(self.variable, self.name)

    def result(self, method: str, metric: str) -> SubgroupResult | None:
        return (self.methods or {}).get(method, {}).get(metric)


def group_label(variable: str, level: str) -> str:
    return level if variable in (SEX, AGE, TARGET) else f"{variable}: {level}"
