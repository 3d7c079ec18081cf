"""A metric among some of the tested rows, which are compared only within their fold."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.plugins import Metric
from ..results.summary import MetricResult
from .evaluation import Evaluation, MethodPredictions
from .instability import TuningUnits
from .units import Units


class Subsets:
    def __init__(self, evaluation: Evaluation) -> None:
        self._first = first = evaluation.first_repeat
        metric, tuning = first.default_ranking, TuningUnits(first, Units.of(first))
        self._inflations = {
            one.name: tuning.instability(one, metric, [influence(fold, fold) for fold in one.folds]).inflation
            for one in first.finished
            if (influence := metric.influence)
        }

    def measure(
        self, member: NDArray[np.bool_] | None, metrics: Sequence[Metric], target: int | None = None
    ) -> dict[str, dict[str, MetricResult]]:
        return {
            one.name: {
                metric.name: self._one(one, metric, member) for metric in metrics if member is not None
            }
            for one in self._first.finished
        }

    def _one(self, method: MethodPredictions, metric: Metric, member: NDArray[np.bool_]) -> MetricResult:
        folds = self._first.folds
        parts = [own[member[fold.rows]] for own, fold in zip(method.folds, folds, strict=True)]
        values = np.array([metric.compute(part) for part in parts])
        shares = np.array([(part.labels & part.at_risk).sum() for part in parts]) * np.isfinite(values)
        if not (shares.any() and metric.influence):
            return MetricResult()
        units, shares = Units.of(self._first, member), shares / shares.sum()
        influences = [share * metric.influence(part, part) for share, part in zip(shares, parts, strict=True)]
        value = float(shares @ np.nan_to_num(values))
        estimate = units.estimate(value, self._inflations[method.name] * units.variance(influences))
        return MetricResult(mean=value, ci=estimate.ci_within(*metric.bounds))
