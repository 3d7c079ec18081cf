"""Takes one thing at a time out of held-out histories, and measures what the ranking metric loses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.histories import Histories, Labelled
from ..core.plugins import Metric
from ..core.predictions import Predictions
from ..features.removals import rescored, settled, touched
from .statistics import Estimate
from .units import Units


@dataclass(frozen=True)
class Removal:
    name: str
    loss: Estimate
    shift: float  # the total change in scores: 0 if the model ignores what was taken out
    target: int  # the one whose cases lose most score, compared with its controls
    rows: NDArray[np.integer]  # that it touches
    effect: NDArray[np.float64]  # for each, the score for that target minus the score after the removal


@dataclass(frozen=True, eq=False)
class Occlusion:
    score: Callable[[Histories], NDArray[np.float64]]
    data: Labelled
    metric: Metric  # AUROC or recall
    weight: NDArray[np.float64] | None = None  # these two are the cohort's
    unit: NDArray[np.int64] | None = None

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        return self.score(self.data.histories)

    @cached_property
    def intact(self) -> tuple[float, NDArray[np.float64]]:
        return self._value_and_influences(self.scores)

    @property
    def value(self) -> float | None:
        """The metric with nothing taken out."""
        return self.intact[0] if np.isfinite(self.intact[0]) else None

    @cached_property
    def units(self) -> Units:
        return Units(self.data, self.order, self.unit)

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """A removal leaves the scores nearly in this order, in which they are far quicker to compare."""
        return np.argsort(self.scores[:, 0])

    @cached_property
    def prevalence(self) -> NDArray[np.float64]:
        return self.data.prevalence

    def of_events(self, names: Sequence[str], removal: NDArray[np.integer]) -> list[Removal]:
        """`removal` gives each event's index into `names`, or -1. A name without events is left out."""
        which, rows = touched(self.data.histories, removal)
        if not len(rows):
            return []
        scores = rescored(self.score, self.data.histories, removal)
        present, starts = np.unique(which, return_index=True)
        parts = zip(present, np.split(rows, starts[1:]), np.split(scores, starts[1:]), strict=True)
        return [self._removal(names[index], own, after) for index, own, after in parts]

    def of_demographics(self) -> list[Removal]:
        """Age and then sex, each made unknown for everybody."""
        histories, rows = self.data.histories, np.arange(len(self.data))
        unknown = {
            "age": replace(histories, age=np.full_like(histories.age, np.nan)),
            "sex": replace(histories, sex=np.full_like(histories.sex, -1)),
        }
        return [self._removal(name, rows, self.score(changed)) for name, changed in unknown.items()]

    def _value_and_influences(self, scores: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        cells: list[NDArray] = [self.data.labels, self.data.at_risk, scores]
        cells += [] if self.weight is None else [self.weight]
        fold = Predictions.of_scores(*(column.take(self.order, axis=0) for column in cells))
        influence = self.metric.influence
        return self.metric.compute(fold), influence(fold, fold) if influence else np.full(len(scores), np.nan)

    def _removal(self, name: str, rows: NDArray[np.integer], after: NDArray[np.float64]) -> Removal:
        data, before, scores = self.data, self.scores[rows], self.scores.copy()
        scores[rows] = settled(after, before)
        fall = (before - scores[rows]) * data.at_risk[rows]
        value, influences = self._value_and_influences(scores)
        lost = self.units.estimate(self.intact[0] - value, self.units.variance([self.intact[1] - influences]))
        target = int((fall * (data.labels[rows] - self.prevalence)).sum(axis=0).argmax())
        return Removal(name, lost, float(np.abs(fall).sum()), target, rows, fall[:, target])
