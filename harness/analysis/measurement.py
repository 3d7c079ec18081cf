"""Each metric of each method, fold by fold, with what its uncertainty is made of."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..core.plugins import Metric
from ..core.predictions import Predictions
from .bootstrap import Bootstrap
from .calibration import Floats, Rows, uncalibrated, weight_of
from .evaluation import Evaluation, MethodPredictions
from .guarded_metric import GuardedMetric, moved_by_decisions
from .instability import Instability, TuningUnits
from .measured import Measured
from .units import Units


class FoldRows:
    """The test rows of each fold, or some of them. They are the same for every method."""

    def __init__(
        self,
        evaluation: Evaluation,
        seed: int,
        rows: Sequence[Rows] | None = None,  # of one repeat's folds, and not all of them
        target: int | None = None,
        whole: Units | None = None,  # those of all the rows, where `rows` are some
    ) -> None:
        cohort, data = evaluation.tested, evaluation.tested.labelled
        if target is not None:
            data = replace(data, labels=data.labels[:, [target]], at_risk=data.at_risk[:, [target]])
        # A subset describes the sites that were tested; only the whole stands for other sites.
        self._seed, self._by_site = seed, evaluation.by is not None and rows is None
        self._rows = [fold.rows for fold in evaluation.folds] if rows is None else rows
        self._targets, self._unequal = data.labels.shape[1], self._by_site or rows is not None
        self._of_cases, self._of_rows, counts = [], [], []
        for part in self._rows:
            at_risk, weight = data.at_risk[part], weight_of(cohort, part)
            cases, weights = (data.labels[part] & at_risk).sum(axis=1), 1 if weight is None else weight
            self._of_cases.append(float((weights * cases).sum()))
            self._of_rows.append(float((weights * at_risk.any(axis=1)).sum()))
            counts.append(min(cases.sum(), at_risk.sum() - cases.sum()))
        self._fullest = int(np.argmax(counts)) if self._unequal else 0
        repeats = len(evaluation.repeats) if rows is None else 1
        folds = max(1, sum(map(bool, counts))) if self._unequal else len(self._rows) // repeats
        self.units = Units.of(cohort, data, np.concatenate(self._rows), folds, repeats, whole)

    def measure(
        self, method: str, folds: Sequence[Predictions], metrics: Sequence[Metric]
    ) -> dict[str, Measured]:
        """As if each fold's model were fixed."""
        guarded = [GuardedMetric(metric, method) for metric in metrics]
        by_fold = [one for one in guarded if not one.metric.pooled or len(folds) == self.units.repeats]
        values: dict[str, list[float]] = {metric.name: [] for metric in metrics}
        deviations: dict[str, list[Floats]] = {name: [] for name in values}
        # Fold by fold, so that metrics can share their work on one.
        for place, fold in enumerate(folds):
            for one in by_fold:
                values[one.metric.name].append(one.value(fold))
            for name, part in self._deviations(by_fold, place, fold).items():
                deviations[name].append(part)
        sizes = {one.metric.name: self._sizes(one, folds[self._fullest]) for one in guarded}
        count = len(folds) // self.units.repeats
        for start in range(0, len(folds), count) if len(by_fold) < len(guarded) else ():
            repeat = slice(start, start + count)
            whole = Predictions.joined(folds[repeat])
            for one in guarded:
                if len(values[name := one.metric.name]) == start:
                    shares, parts = _shares_of_pooled(one, whole, folds[repeat], sizes[name][repeat])
                    values[name] += shares
                    deviations[name] += parts
        moved = moved_by_decisions(guarded, folds[self._fullest])
        return {
            name: Measured(
                metric,
                self.units,
                values[name],
                deviations[name],
                sizes[name],
                self._by_site,
                uses_decisions=uses,
            )
            for name, metric, uses in zip(values, metrics, moved, strict=True)
        }

    def _sizes(self, one: GuardedMetric, fold: Predictions) -> list[float]:
        """Unequal folds count by their cases in a metric that needs cases, and otherwise by their rows."""
        if not self._unequal:
            return [1.0] * len(self._rows)
        return self._of_cases if not one.metric.pooled and one.needs_cases(fold) else self._of_rows

    def _deviations(self, metrics: list[GuardedMetric], place: int, fold: Predictions) -> dict[str, Floats]:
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
        return [
            Bootstrap(self.units, rows, self._targets, len(self._rows), seed=(self._seed, place))
            for place, rows in enumerate(self._rows)
        ]


class Measurer:
    """Measures any method of one evaluation."""

    def __init__(self, evaluation: Evaluation, seed: int) -> None:
        self._evaluation, self._rows = evaluation, FoldRows(evaluation, seed)
        self._tuning = TuningUnits(evaluation, self._rows.units)

    def measure(self, method: MethodPredictions, metrics: Sequence[Metric] = ()) -> dict[str, Measured]:
        """In all the evaluation's metrics, or in these, which must include the default ranking one."""
        measured = self._rows.measure(method.name, method.folds, metrics or self._evaluation.metrics)
        default = self._evaluation.default_ranking.name
        instability: dict[str, Instability] = {
            name: self._tuning.instability(method, one.metric, one.deviations, one.sizes)
            for name, one in measured.items()
            if name in ("auroc", default)
        }
        return {
            name: replace(one, instability=instability.get(name, instability[default]))
            for name, one in measured.items()
        }

    def ceiling(self) -> float:
        """The default ranking metric of the true risk, on the same folds. NaN if that is not known."""
        tested, metric = self._evaluation.tested, self._evaluation.default_ranking
        if (risk := tested.true_risk) is None:
            return math.nan
        folds = [uncalibrated(tested, fold.rows, risk[fold.rows]) for fold in self._evaluation.folds]
        value = self._rows.measure("the true risk", folds, [metric])[metric.name].estimate().value
        return math.nan if value is None else value


def _shares_of_pooled(
    one: GuardedMetric, whole: Predictions, folds: Sequence[Predictions], sizes: Sequence[float]
) -> tuple[list[float], list[Floats]]:
    """Fold values whose mean is the pooled figure, each moved by its own rows' influence, and those influences.

    If no fold has a value of its own, as for a constant score, the pooled one would only compare the folds' models.
    """
    value = one.value(whole) if any(math.isfinite(one.value(fold)) for fold in folds) else math.nan
    influences = one.influence(whole) if math.isfinite(value) else np.zeros(len(whole.labels))
    parts = np.split(influences, np.cumsum([len(fold.labels) for fold in folds])[:-1])
    parts = [part * sum(sizes) / (size or 1) for part, size in zip(parts, sizes, strict=True)]
    centre = value - float(influences.sum())
    return [centre + float(part.sum()) for part in parts], parts
