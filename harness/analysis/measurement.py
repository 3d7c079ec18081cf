"""Each metric with its uncertainty: over folds, or over bootstrap resamples of a single split."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..core.errors import one_line
from ..core.plugins import Metric
from ..core.predictions import Predictions
from ..results.summary import MetricResult
from .evaluation import Evaluation, MethodPredictions
from .statistics import Estimate, corrected_t, from_bootstrap

log = logging.getLogger(__name__)

FEWEST_RESAMPLES, MOST_RESAMPLES = 200, 1000
ALL_CELLS = 2e6  # between those two, as many resamples as this many patients x targets allow
RESAMPLE_CELLS, RESAMPLE_CASES = 50_000, 500  # a resample need not be larger than both of these


@dataclass(frozen=True, eq=False)
class Measured:
    folds: NDArray[np.float64]
    replicates: NDArray[np.float64]  # only on a single split; the same resamples for every method
    test_to_train: float
    uses_decisions: bool = False

    def __sub__(self, other: "Measured") -> "Measured":
        return Measured(self.folds - other.folds, self.replicates - other.replicates, self.test_to_train)

    def estimate(self) -> Estimate:
        if len(self.folds) == 1:
            return from_bootstrap(float(self.folds[0]), self.replicates)
        return corrected_t(self.folds, self.test_to_train)

    def result(self, metric: Metric) -> MetricResult:
        estimate, defined = self.estimate(), self.folds[np.isfinite(self.folds)]
        return MetricResult(
            mean=estimate.value,
            sd=float(defined.std(ddof=1)) if len(defined) > 1 else None,
            ci=estimate.ci and np.clip(estimate.ci, *metric.bounds).tolist(),
            folds=[value if math.isfinite(value) else None for value in self.folds.tolist()],
            uses_decisions=self.uses_decisions,
        )


def measure(evaluation: Evaluation, method: MethodPredictions, seed: int) -> dict[str, Measured]:
    broken: set[str] = set()

    def values(predictions: Predictions) -> list[float]:
        row = []
        for metric in evaluation.metrics:
            try:
                row.append(math.nan if metric.name in broken else float(metric.compute(predictions)))
            except (Exception, SystemExit) as error:
                log.warning("the metric %s failed on %s: %s", metric.name, method.name, one_line(error))
                broken.add(metric.name)
                row.append(math.nan)
        return row

    folds = np.array([values(predictions) for predictions in method.folds])
    replicates = np.empty((0, len(evaluation.metrics)))
    if len(folds) == 1:
        sets = evaluation.tested.matched_set
        sets = None if sets is None else sets[evaluation.folds[0].rows]
        [only] = method.folds
        replicates = np.array([values(resample) for resample in _resamples(only, sets, seed)])
        replicates = _rescaled(replicates, folds[0], _share(only))
    first = method.folds[0]
    others = [
        values(replace(first, decisions=flags & first.at_risk)) for flags in (first.labels, ~first.labels)
    ]
    others.append(values(replace(first, decisions=np.zeros_like(first.labels))))
    moved = np.count_nonzero(~np.isclose(others, folds[0], equal_nan=True), axis=0)
    test_to_train = 1 / max(*(fold.fold for fold in evaluation.folds), 1)  # 1 / (k - 1)
    return {
        metric.name: Measured(folds[:, column], replicates[:, column], test_to_train, bool(moved[column]))
        for column, metric in enumerate(evaluation.metrics)
    }


def _share(predictions: Predictions) -> float:
    """How much of a large test set one resample draws."""
    cases = max(int((predictions.labels & predictions.at_risk).sum()), 1)
    return min(1.0, max(RESAMPLE_CELLS / predictions.labels.size, RESAMPLE_CASES / cases))


def _resamples(predictions: Predictions, sets: NDArray[np.int64] | None, seed: int) -> Iterator[Predictions]:
    """Draws patients, or whole matched sets. Rows stay in order of score, which makes a metric's sort cheap."""
    unit = np.arange(len(predictions.labels))
    if sets is not None:
        _, first, member = np.unique(sets, return_index=True, return_inverse=True)
        unit = np.argsort(np.argsort(first))[member]  # by place in the fold, not by their own numbers
    order = np.argsort(predictions.scores[:, 0], kind="stable")
    ordered, unit, units = predictions[order], unit[order], int(unit.max()) + 1
    random, rows = np.random.default_rng(seed), np.arange(len(order))
    drawn = round(_share(predictions) * units)
    for _ in range(int(np.clip(ALL_CELLS / predictions.labels.size, FEWEST_RESAMPLES, MOST_RESAMPLES))):
        copies = np.bincount(random.integers(units, size=drawn), minlength=units)
        yield ordered[np.repeat(rows, copies[unit])]


def _rescaled(
    replicates: NDArray[np.float64], values: NDArray[np.float64], share: float
) -> NDArray[np.float64]:
    """The m-out-of-n bootstrap: resamples of a share of the patients vary more, by the root of that share."""
    if share == 1:
        return replicates
    centres = np.nansum(replicates, axis=0) / np.maximum(np.isfinite(replicates).sum(axis=0), 1)
    return values + (replicates - centres) * math.sqrt(share)
