"""How much a method's models depend on who trained them.

Each fold's patients train the other folds' models, so the folds' errors are correlated. That adds nothing to the
variance for a model that hardly changes, and doubles it for one that is all noise. A tuning row shows which it is:
two models scored it, and neither was trained on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.plugins import Metric
from .calibration import Floats, uncalibrated
from .evaluation import Evaluation, MethodPredictions
from .units import Units

FEWEST_TUNING_UNITS = 10  # of each class, over all folds


@dataclass(frozen=True, eq=False)
class Instability:
    """Each tuning unit's influence under two models: the one it tuned, and the one that it tested."""

    pairs: Floats  # 2 x tuning units; none where there are too few to tell
    unshared: float  # the share of one model's training rows that another lacks

    def __sub__(self, other: "Instability") -> "Instability":
        return Instability(self.pairs - other.pairs, self.unshared)

    @property
    def inflation(self) -> float:
        """What the variance is multiplied by: from 1 to 2, which is also the answer when in doubt."""
        if not self.unshared:
            return 1.0
        tuned, tested = self.pairs
        changed, most = np.square(tuned - tested).sum(), np.square(self.pairs).sum() * self.unshared
        return float(1 + changed / most) if changed < most else 2.0


FIXED_MODEL = Instability(np.empty((2, 0)), 0)


class TuningUnits:
    """The units in each fold's tuning part, which are the same for every method."""

    def __init__(self, evaluation: Evaluation, units: Units) -> None:
        self._evaluation, self._units = evaluation, units
        if len(evaluation.folds) == 1:
            return
        self._parts = [np.unique(units.of_row[fold.tuning], return_inverse=True) for fold in evaluation.folds]
        tuning = np.unique(np.concatenate([ids for ids, _ in self._parts]))
        rarer = min(units.has_case[tuning].sum(), units.has_control[tuning].sum())
        first = [evaluation.folds[place].train for place in evaluation.repeats[0]]
        # Two folds are too few to show luck in fitting, so they get the largest allowance.
        self._enough = rarer >= FEWEST_TUNING_UNITS and len(first) > 2
        models = np.bincount(np.concatenate(first))  # how many each row trains
        self._unshared = float(1 - (models * (models - 1)).sum() / ((len(first) - 1) * models.sum()))

    def instability(
        self,
        method: MethodPredictions,
        metric: Metric,
        tested: Sequence[Floats],
        sizes: Sequence[float] | None = None,
    ) -> Instability:
        """As `metric` sees it, which must read only scores. `tested` are its influences in each fold.

        `sizes` say how much each fold counts, unless all count alike.
        """
        folds, units, cohort = self._evaluation.folds, self._units, self._evaluation.cohort
        if len(folds) == 1:
            return FIXED_MODEL
        if not self._enough or metric.influence is None:
            return Instability(np.empty((2, 0)), 1)
        pairs, sizes = [], sizes or [1] * len(folds)
        for places in self._evaluation.repeats:
            rows = np.concatenate([folds[place].rows for place in places])
            as_tested = np.bincount(
                units.of_row[rows], np.concatenate([sizes[place] * tested[place] for place in places])
            )
            for place in places:
                rows, (ids, unit) = folds[place].tuning, self._parts[place]
                tuning = uncalibrated(cohort, rows, method.tuning_scores[place])
                as_tuning = sizes[place] * np.bincount(unit, metric.influence(method.folds[place], tuning))
                pairs.append(np.sqrt(units.correction[ids]) * [as_tuning, as_tested[ids]])
        return Instability(np.concatenate(pairs, axis=1), self._unshared)
