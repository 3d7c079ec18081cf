"""What the report plots beyond the summary."""

from typing import ClassVar

from .record import Document, Interval, Record

Points = list[tuple[float, float]]

SEXES = {"Female": 0, "Male": 1}
AGE_BANDS = {
    "Under 18": (0, 18),
    "18 to 44": (18, 45),
    "45 to 64": (45, 65),
    "65 to 79": (65, 80),
    "80 and over": (80, float("inf")),
}
SUBGROUPS = [*SEXES, *AGE_BANDS]
RISK_CURVES = {
    "precision-recall": (0, 1),
    "calibration": (1, 1),
    "decision": (1, 1),
}  # whether x and y are risks


class SubgroupResult(Record):
    mean: float
    ci: Interval


class TrainingCurve(Record):
    step: str  # such as "epoch"
    losses: dict[str, Points]


class MethodFigures(Record):
    curves: dict[str, Points]  # roc, precision-recall, calibration and decision; or recall
    subgroups: dict[str, SubgroupResult]
    training: TrainingCurve | None = None  # in the first fold


class DatasetFigures(Record):
    name: str
    digest: str
    methods: dict[str, MethodFigures]  # those that finished, and whose figures are not withheld
    per: int = 1  # risks are for this many patients, where three decimals would not show a rare disease

    def curve(self, method: str, kind: str) -> Points:
        """With risks as shares. Empty if there is no such curve."""
        points = self.methods[method].curves.get(kind, []) if method in self.methods else []
        across, up = (self.per**is_risk for is_risk in RISK_CURVES.get(kind, (0, 0)))
        return [(x / across, y / up) for x, y in points]


class Figures(Document):
    WHAT: ClassVar[str] = "the data of a run's plots"

    format: int = 2
    datasets: list[DatasetFigures]
