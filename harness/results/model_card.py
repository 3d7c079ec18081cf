"""What a saved model predicts, for whom and how, in ordinary units: what `harness show` prints."""

from typing import Any, ClassVar

from ..core.cohort import Question
from ..core.plugins import Scores
from .record import Document, Record


class Input(Record):
    """One number about a patient."""

    of: str  # a code, "age" or "sex"
    name: str | None
    measure: str
    missing: float | None  # what it counts as where it is not known
    low: float | None  # a single value below this counts as this
    high: float | None


class Term(Input):
    coefficient: float


class Bound(Input):
    above: float | None
    at_most: float | None


class ScoredRule(Record):
    when: list[Bound]
    points: float
    confidence: float | None


class Equation(Record):
    """The score is the intercept, plus each term times its coefficient, plus the points of each rule that holds."""

    intercept: float
    terms: list[Term]
    rules: list[ScoredRule]
    note: str


class Line(Record):
    """The log-odds of the risk are slope * score + intercept."""

    slope: float
    intercept: float


class TargetCard(Record):
    name: str
    codes: list[str]
    equation: Equation | None  # None: the method gives none
    calibration: Line | None  # None: the score is the risk, or the model gives no risk
    decision_above: float | None  # a score; None: the decision is the same for everybody


class ModelCard(Document):
    WHAT: ClassVar[str] = "a model's description"

    format: int = 1
    method: str
    parameters: dict[str, Any]
    simulated: bool
    question: Question
    study: dict[str, Any] | None  # its [outcome] and [design]
    ages: tuple[int, int] | None  # that `predict` keeps to where no rules chose its rows
    history_days: int | None
    gap_days: int
    horizon_days: int | None
    codes: dict[str, int]  # how many of each kind training saw
    scores: Scores
    gives_risk: bool
    targets: list[TargetCard]
    notes: list[str]
