"""From a metric's folds to its estimate and interval. docs/evaluation.md gives the formula."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.plugins import Metric
from ..results.summary import MetricResult
from .calibration import Floats
from .instability import FIXED_MODEL, Instability
from .statistics import Estimate
from .units import Units


@dataclass(frozen=True, eq=False)
class Measured:
    """One metric of one method, or the difference between two methods."""

    metric: Metric
    units: Units
    folds: list[float]  # NaN where it is undefined
    deviations: list[Floats]  # for each fold: its rows' influences, or else the bootstrap's deviations
    sizes: Sequence[float]  # how much each fold counts
    by_site: bool = False  # the folds are sites, which may truly differ
    instability: Instability = FIXED_MODEL
    uses_decisions: bool = False

    def __sub__(self, other: "Measured") -> "Measured":
        return replace(
            self,
            folds=[ours - theirs for ours, theirs in zip(self.folds, other.folds, strict=True)],
            deviations=[
                ours - theirs for ours, theirs in zip(self.deviations, other.deviations, strict=True)
            ],
            instability=self.instability - other.instability,
            uses_decisions=self.uses_decisions or other.uses_decisions,
        )

    def __neg__(self) -> "Measured":
        return replace(
            self, folds=[-value for value in self.folds], deviations=[-part for part in self.deviations]
        )

    def estimate(self) -> Estimate:
        if not (defined := self._defined()):
            return Estimate()
        mean = _mean(defined)
        if len(defined) == 1 < len(self.folds):
            return Estimate(mean)
        from_patients = self._variance_of_sum() / sum(size for _, size in defined) ** 2
        # What patients do not explain of the folds' spread is luck in fitting, which each repeat draws anew.
        luck, folds = max(self._between_folds() - from_patients, 0), len(self.folds) // self._repeats
        from_patients *= self.instability.inflation
        if self.by_site and folds > 1:
            return _over_sites(self.units.estimate(mean, from_patients + luck), defined)
        if not (self.uses_decisions and luck > 0):
            return self.units.estimate(mean, from_patients + luck / self._repeats)
        # A threshold's luck can outweigh all else. The folds share it, and only their few values show it.
        from_thresholds = luck * (1 / self._repeats + folds / (folds - 1))
        return self.units.estimate(mean, from_patients, from_thresholds, (folds - 1) * self._repeats)

    def result(self) -> MetricResult:
        estimate, defined = self.estimate(), self._defined()
        return MetricResult(
            mean=estimate.value,
            sd=math.sqrt(_variance(defined)) if len(defined) > 1 else None,
            ci=estimate.ci_within(*self.metric.bounds),
            folds=[value if math.isfinite(value) else None for value in self.folds],
            higher_is_better=self.metric.higher_is_better,
            ideal=self.metric.ideal,
            uses_decisions=self.uses_decisions,
        )

    @property
    def _repeats(self) -> int:
        return self.units.repeats

    def _defined(self, places: slice = slice(None)) -> "Values":
        pairs = zip(self.folds[places], self.sizes[places], strict=True)
        return [(value, size) for value, size in pairs if math.isfinite(value) and size]

    def _variance_of_sum(self) -> float:
        """Over the folds where the metric is defined, with the models held fixed."""
        deviations = [
            size * part if math.isfinite(value) else np.zeros(len(part))
            for value, size, part in zip(self.folds, self.sizes, self.deviations, strict=True)
        ]
        if self.metric.influence:
            return self.units.variance(deviations)
        # Resamples do not follow a unit from one repeat to the next, so the repeats are taken to err as one.
        return float(np.square(np.concatenate(deviations)).sum()) * self._repeats

    def _between_folds(self) -> float:
        """The variance of a repeat's mean if its folds were independent."""
        count = len(self.folds) // self._repeats
        repeats = [self._defined(slice(start, start + count)) for start in range(0, len(self.folds), count)]
        variances = [_jackknife(values) for values in repeats if len(values) > 1]
        return sum(variances) / max(len(variances), 1)


# Each fold's value and size. In plain Python, which for a few numbers is much faster than NumPy.
Values = list[tuple[float, float]]


def _mean(values: Values) -> float:
    return sum(value * size for value, size in values) / sum(size for _, size in values)


def _variance(values: Values) -> float:
    mean, count = _mean(values), len(values)
    return _mean([((value - mean) * (value - mean), size) for value, size in values]) * count / (count - 1)


def _jackknife(values: Values) -> float:
    """The variance of the mean, from leaving out each fold. For equal folds, their variance over their number."""
    mean, total, count = _mean(values), sum(size for _, size in values), len(values)
    moves = [(value - mean) * size / (total - size) for value, size in values]
    return sum(move * move for move in moves) * (count - 1) / count


def _over_sites(estimate: Estimate, sites: Values) -> Estimate:
    """Only the sites show how sites differ, however many patients each has. Unequal ones count as fewer."""
    effective = sum(size for _, size in sites) ** 2 / sum(size * size for _, size in sites)
    degrees = max(1, effective * (len(sites) - 1) / len(sites))
    return replace(estimate, degrees=min(degrees, estimate.degrees), normal=False)
