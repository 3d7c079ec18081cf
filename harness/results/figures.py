"""What the report plots beyond the summary."""

from typing import ClassVar

from .cohort import SubgroupResult
from .record import Document, Record

Points = list[tuple[float, float]]

RISK_CURVES = {  # whether x and y are risks
    "precision-recall": (0, 1),
    "calibration": (1, 1),
    "calibration-low": (1, 1),  # the ends of each point's 95% interval
    "calibration-high": (1, 1),
    "spread": (1, 0),
    "decision": (1, 1),
}


class TrainingCurve(Record):
    step: str  # such as "epoch"
    losses: dict[str, Points]


class MethodFigures(Record):
    curves: dict[str, Points]  # roc and the RISK_CURVES; or recall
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

    format: int = 3
    datasets: list[DatasetFigures]
