"""What one dataset's jobs came to: the input of every table, test and figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.plugins import Metric, ranking_metric
from ..core.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Fold:
    repeat: int
    fold: int
    rows: NDArray[np.int64]  # of the tested cohort, in the order of each method's predictions


@dataclass(frozen=True, eq=False)
class Entrant:
    """One method on one dataset."""

    name: str
    predictions: Sequence[Predictions]  # one for each fold; none if the method failed
    record: dict[str, Any]  # status, error, notes, parameters and timings, as the summary shows them
    tables: dict[str, dict[str, list[Any]]] = field(default_factory=dict)  # what the first fold learnt
    traceback: str = ""


@dataclass(frozen=True, eq=False)
class Evaluation:
    name: str
    digest: str
    cohort: Cohort
    tested: Cohort  # the same, except under the external protocol
    folds: Sequence[Fold]
    entrants: Sequence[Entrant]
    metrics: Sequence[Metric]
    reference: str

    @property
    def ranking(self) -> Metric:
        name = ranking_metric(len(self.cohort.labelled.targets))
        return next(metric for metric in self.metrics if metric.name == name)

    @property
    def simulated(self) -> bool:
        return self.cohort.simulated and self.tested.simulated
