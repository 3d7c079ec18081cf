"""Each metric with its uncertainty, which comes from the patients. docs/evaluation.md gives the formula."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..core.errors import one_line
from ..core.plugins import Metric
from ..core.predictions import Predictions
from ..results.summary import MetricResult
from .bootstrap import Bootstrap
from .calibration import Floats
from .evaluation import Evaluation, MethodPredictions
from .instability import Instability, TuningUnits
from .statistics import Estimate
from .units import Units

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")


@dataclass(frozen=True, eq=False)
class Measured:
    """One metric of one method, or the difference between two methods."""

    metric: Metric
    units: Units
    folds: list[float]  # NaN where it is undefined
    deviations: list[Floats]  # for each fold: its rows' influences, or else the bootstrap's deviations
    instability: Instability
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

    def estimate(self) -> Estimate:
        if not (defined := _defined(self.folds)):
            return Estimate()
        mean = sum(defined) / len(defined)
        if len(defined) == 1 < len(self.folds):
            return Estimate(mean)
        from_patients = self._variance_of_sum() / len(defined) ** 2
        # What patients do not explain of the folds' spread is luck in fitting, which each repeat draws anew.
        luck, folds = max(self._between_folds() - from_patients, 0), self.units.folds
        from_patients *= self.instability.inflation
        if not (self.uses_decisions and luck > 0):
            return self.units.estimate(mean, from_patients + luck / self._repeats)
        # A threshold's luck can outweigh all else. The folds share it, and only their few values show it.
        from_thresholds = luck * (1 / self._repeats + folds / (folds - 1))
        return self.units.estimate(mean, from_patients, from_thresholds, (folds - 1) * self._repeats)

    def result(self) -> MetricResult:
        estimate, defined = self.estimate(), _defined(self.folds)
        return MetricResult(
            mean=estimate.value,
            sd=math.sqrt(_variance(defined)) if len(defined) > 1 else None,
            ci=estimate.ci_within(*self.metric.bounds),
            folds=[value if math.isfinite(value) else None for value in self.folds],
            higher_is_better=self.metric.higher_is_better,
            uses_decisions=self.uses_decisions,
        )

    @property
    def _repeats(self) -> int:
        return len(self.folds) // self.units.folds

    def _variance_of_sum(self) -> float:
        """Over the folds where the metric is defined, with the models held fixed."""
        deviations = [
            part if math.isfinite(value) else np.zeros(len(part))
            for value, part in zip(self.folds, self.deviations, strict=True)
        ]
        if self.metric.influence:
            return self.units.variance(deviations)
        # Resamples do not follow a unit from one repeat to the next, so the repeats are taken to err as one.
        return float(np.square(np.concatenate(deviations)).sum()) * self._repeats

    def _between_folds(self) -> float:
        """The variance of a repeat's mean if its folds were independent."""
        count = self.units.folds
        repeats = [_defined(self.folds[start : start + count]) for start in range(0, len(self.folds), count)]
        variances = [_variance(values) / len(values) for values in repeats if len(values) > 1]
        return sum(variances) / max(len(variances), 1)


class Measurer:
    """Measures any method of one evaluation."""

    def __init__(self, evaluation: Evaluation, seed: int) -> None:
        self._evaluation, self._seed = evaluation, seed
        self._units = Units.of(evaluation)
        self._tuning = TuningUnits(evaluation, self._units)

    def measure(self, method: MethodPredictions) -> dict[str, Measured]:
        metrics = [_GuardedMetric(metric, method.name) for metric in self._evaluation.metrics]
        values: dict[str, list[float]] = {one.metric.name: [] for one in metrics}
        deviations: dict[str, list[Floats]] = {name: [] for name in values}
        # Fold by fold, so that metrics can share their work on one.
        for place, fold in enumerate(method.folds):
            for one in metrics:
                values[one.metric.name].append(one.value(fold))
            for name, part in self._deviations(metrics, place, fold).items():
                deviations[name].append(part)
        default = self._evaluation.default_ranking.name
        instability = {
            metric.name: self._tuning.instability(method, metric, deviations[metric.name])
            for metric in self._evaluation.metrics
            if metric.name in ("auroc", default)
        }
        moved = _moved_by_decisions(metrics, method.folds[0], [folds[0] for folds in values.values()])
        return {
            name: Measured(
                metric,
                self._units,
                values[name],
                deviations[name],
                instability.get(name, instability[default]),
                uses,
            )
            for name, metric, uses in zip(values, self._evaluation.metrics, moved, strict=True)
        }

    def _deviations(
        self, metrics: list["_GuardedMetric"], place: int, fold: Predictions
    ) -> dict[str, Floats]:
        found = {one.metric.name: one.influence(fold) for one in metrics if one.metric.influence}
        if plain := [one for one in metrics if not one.metric.influence]:
            bootstrap = self._bootstraps[place]
            replicates = np.array(
                [[one.resampled(drawn) for one in plain] for drawn in bootstrap.resamples(fold)]
            )
            for one, column in zip(plain, replicates.T, strict=True):
                found[one.metric.name] = bootstrap.deviations(column)
        return found

    @cached_property
    def _bootstraps(self) -> list[Bootstrap]:
        targets, folds = len(self._evaluation.tested.labelled.targets), self._evaluation.folds
        return [
            Bootstrap(self._units, fold.rows, targets, len(folds), seed=(self._seed, place))
            for place, fold in enumerate(folds)
        ]


@dataclass
class _GuardedMetric:
    """A plugin's metric that fails is reported once, and is undefined from then on."""

    metric: Metric
    method: str
    broken: bool = False

    def value(self, fold: Predictions) -> float:
        value = self._attempt(lambda: float(self.metric.compute(fold)))
        return math.nan if value is None else value

    def resampled(self, drawn: Predictions) -> float:
        """A resample may lack what every fold has, such as a case."""
        try:
            return math.nan if self.broken else float(self.metric.compute(drawn))
        except Exception:
            return math.nan

    def influence(self, fold: Predictions) -> Floats:
        rows, influence = len(fold.labels), self.metric.influence
        found = influence and self._attempt(
            lambda: np.asarray(influence(fold, fold), np.float64).reshape(rows)
        )
        return np.full(rows, np.nan) if found is None else found

    def _attempt(self, call: Callable[[], Answer]) -> Answer | None:
        try:
            return None if self.broken else call()
        except (Exception, SystemExit) as error:
            log.warning("the metric %s failed on %s: %s", self.metric.name, self.method, one_line(error))
            self.broken = True
            return None


def _moved_by_decisions(metrics: list[_GuardedMetric], fold: Predictions, values: list[float]) -> list[bool]:
    flags = (fold.labels, ~fold.labels, np.zeros_like(fold.labels))
    others = [replace(fold, decisions=flagged & fold.at_risk) for flagged in flags]
    moved = ~np.isclose([[one.value(other) for one in metrics] for other in others], values, equal_nan=True)
    return [bool(column.any()) for column in np.transpose(moved)]


def _defined(values: list[float]) -> list[float]:
    return list(filter(math.isfinite, values))


def _variance(values: list[float]) -> float:
    """In plain Python, which for a few numbers is much faster than NumPy."""
    mean = sum(values) / len(values)
    return sum((value - mean) * (value - mean) for value in values) / (len(values) - 1)
