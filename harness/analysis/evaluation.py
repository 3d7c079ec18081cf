"""What one dataset's jobs came to: the input of every table, test and figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.plugins import Metric, ranking_metric
from ..core.predictions import Predictions
from ..results.explanation import Tables
from ..results.summary import MethodResult, RunWarning


@dataclass(frozen=True, eq=False)
class Fold:
    repeat: int
    fold: int
    rows: NDArray[np.int64]  # of the tested cohort, in the order of each method's predictions
    train: NDArray[np.int64]  # of the training cohort
    tuning: NDArray[np.int64]  # of the same, in the order of each method's tuning scores


@dataclass(frozen=True, eq=False)
class MethodPredictions:
    """One method on one dataset."""

    result: MethodResult  # with no metric yet
    folds: Sequence[Predictions] = ()  # none if the method failed
    tuning_scores: Sequence[NDArray[np.float64]] = ()  # for each fold
    tables: Tables = field(default_factory=dict)  # what the first fold learnt
    traceback: str = ""

    @property
    def name(self) -> str:
        return self.result.name


def is_distance(ranking: Metric, metrics: Sequence[Metric]) -> bool:
    """Whether it is how far one of `metrics` lies from its ideal."""
    return any(one.ideal is not None and one.distance().name == ranking.name for one in metrics)


@dataclass(frozen=True, eq=False)
class Evaluation:
    name: str
    digest: str
    cohort: Cohort
    tested: Cohort  # the same, except under the external protocol
    folds: Sequence[Fold]
    methods: Sequence[MethodPredictions]
    metrics: Sequence[Metric]
    ranking: Metric  # any of `metrics`
    reference: str
    margin: float | None = None  # how far behind the reference a method may be, and be "no worse"
    subgroups: Sequence[str] = ()  # strata of the tested cohort, beside sex and age
    by: str | None = None  # under leave-one-out: the stratum of which each fold tests one value
    warnings: Sequence[RunWarning] = ()  # of loading and splitting it. They may quote counts, paths and data
    target_metrics: Sequence[Metric] = ()  # those of one target, however many there are

    @property
    def simulated(self) -> bool:
        return self.cohort.simulated and self.tested.simulated

    @property
    def default_ranking(self) -> Metric:
        """AUROC or recall, which need no calibration, whatever `ranking` is."""
        name = ranking_metric(len(self.tested.labelled.targets))
        return next(metric for metric in self.metrics if metric.name == name)

    @property
    def finished(self) -> list[MethodPredictions]:
        return [method for method in self.methods if method.folds]

    @property
    def tables(self) -> dict[str, Tables]:
        return {method.name: method.tables for method in self.methods}

    @property
    def repeats(self) -> list[list[int]]:
        """The places of each repeat's folds. A repeat tests each patient once."""
        places: dict[int, list[int]] = {}
        for place, fold in enumerate(self.folds):
            places.setdefault(fold.repeat, []).append(place)
        return list(places.values())

    @property
    def first_repeat(self) -> "Evaluation":
        first = slice(len(self.repeats[0]))
        methods = [
            replace(one, folds=one.folds[first], tuning_scores=one.tuning_scores[first])
            for one in self.methods
        ]
        return replace(self, folds=self.folds[first], methods=methods)
