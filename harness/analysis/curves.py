"""Curves that show no single patient.

For one target, the test patients are put in bands of predicted risk, and all four curves come from those bands.
So nothing finer than a band follows from comparing one curve with another.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import truediv

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..core.predictions import Predictions
from .contributions import Floats, chance_in_top, standings
from .suppression import SMALL, publishable

Points = list[list[float]]  # each is [x, y]

LOGIT_LIMIT, LOGIT_STEP = 16, 0.01  # bands are unions of the cells of this grid
FINEST = 1 / 30  # a band's least share of the cases plus its share of the controls
CALIBRATION_STEP = 0.18  # the same, of a point of the calibration curve: there are about ten
FEWEST = 3 * (SMALL + 1)  # real cases, and controls: fewer bands would not show the shape of a curve
GRID_POINTS, MOST_K = 50, 20


@dataclass(frozen=True, eq=False)
class Bands:
    """Highest risk first. `cases` and `controls` are weighted shares of all patients."""

    cases: Floats
    controls: Floats
    risk: Floats  # the mean predicted probability

    def roc(self) -> Points:
        return _points(_reached(self.controls), _reached(self.cases))

    def precision_recall(self) -> Points:
        """Read off the ROC curve, as a straight line between two precisions would flatter it."""
        found, alarms = _reached(self.cases), _reached(self.controls)
        recall = np.arange(1, GRID_POINTS + 1) / GRID_POINTS
        band = np.searchsorted(found, recall - 1e-12)
        along = (recall - found[band - 1]) / (found[band] - found[band - 1])
        true = recall * self.cases.sum()
        false = (alarms[band - 1] + along * (alarms[band] - alarms[band - 1])) * self.controls.sum()
        return _points(recall, true / (true + false))

    def calibration(self) -> Points:
        """Observed against predicted risk. Cases and controls count alike, so a rare disease still gets spread."""
        ends = step_ends(np.column_stack([self.cases, self.controls]), CALIBRATION_STEP, simulated=True)
        size = self.cases + self.controls
        total, predicted, observed = np.add.reduceat(
            [size, size * self.risk, self.cases], [0, *ends[:-1]], axis=1
        )
        return _points(predicted / total, observed / total)

    def net_benefit(self, thresholds: Floats) -> Points:
        """Vickers and Elkin's, of acting on the bands whose risk is above each threshold."""
        flagged = self.risk >= thresholds[:, None]
        return _points(
            thresholds, flagged @ self.cases - flagged @ self.controls * thresholds / (1 - thresholds)
        )


def risk_bands(folds: Sequence[Predictions], simulated: bool) -> Bands | None:
    """Of one target, pooled over folds. None if there are too few cases or controls."""
    labels, risk, weights = (
        np.concatenate([getattr(fold, name)[fold.at_risk] for fold in folds])
        for name in ("labels", "probabilities", "weights")
    )
    if min(labels.sum(), (~labels).sum()) < (1 if simulated else FEWEST):
        return None
    cell = ((LOGIT_LIMIT - np.clip(logit(risk), -LOGIT_LIMIT, LOGIT_LIMIT)) / LOGIT_STEP).astype(np.intp)
    everybody, ill = np.bincount(cell), np.bincount(cell, labels)
    used = everybody > 0
    ends = step_ends(np.column_stack([ill, everybody - ill])[used], FINEST, simulated)

    def summed(values: Floats) -> Floats:
        return np.add.reduceat(np.bincount(cell, values)[used], [0, *ends[:-1]]) / weights.sum()

    cases, controls = summed(weights * labels), summed(weights * ~labels)
    return Bands(cases, controls, summed(weights * risk) / (cases + controls))


def shared_thresholds(methods: Sequence[Bands]) -> Floats:
    """From 0 to a little past the highest risk of any method, within 2 to 20 times the prior odds."""
    prior = logit(methods[0].cases.sum())
    highest = logit(max(bands.risk[0] for bands in methods)) + 0.2
    end = expit(np.clip(highest, prior + math.log(2), prior + math.log(20)))
    return np.linspace(0, min(end, 0.9), GRID_POINTS + 1)


def recall_by_k(folds: Sequence[Predictions], simulated: bool) -> Points | None:
    """Pooled over folds. A k that adds 1 to 10 real diseases, or leaves that few unfound, is skipped."""
    parts = [standings(fold.labels, fold.at_risk, fold.scores)[1:] for fold in folds]
    above, tied = np.concatenate(parts, axis=1)
    if len(above) < (1 if simulated else FEWEST):
        return None
    most = min(MOST_K, folds[0].labels.shape[1])
    found = np.array([*(chance_in_top(above, tied, k).sum() for k in range(most + 1)), len(above)])
    ks = np.array([k for k in step_ends(np.diff(found)[:, None], 0, simulated) if k <= most], int)
    return _points(ks, found[ks] / len(above))


def step_ends(counts: NDArray, finest: float, simulated: bool) -> list[int]:
    """Joins neighbouring rows into steps, and gives where each ends (exclusive).

    A step ends once its shares of the columns add up to `finest`, with half as much still to come, and no
    column has 1 to 10 real patients either in it or after it.
    """
    totals = counts.sum(axis=0).tolist()

    def share(parts: list[float]) -> float:
        return sum(map(truediv, parts, totals))

    ends, start = [], [0.0] * len(totals)
    for end, reached in enumerate(counts.cumsum(axis=0).tolist()[:-1], 1):
        step = [now - before for now, before in zip(reached, start, strict=True)]
        rest = [total - now for now, total in zip(reached, totals, strict=True)]
        if min(share(step), 2 * share(rest)) >= finest - 1e-12 and all(
            publishable(math.ceil(count - 1e-6), simulated) is not None for count in step + rest
        ):
            ends.append(end)
            start = reached
    return [*ends, len(counts)]


def _reached(shares: Floats) -> Floats:
    total = np.concatenate(([0], shares.cumsum()))
    return total / total[-1]


def _points(x: NDArray, y: NDArray) -> Points:
    return [[float(f"{value:.4g}") for value in point] for point in zip(x.tolist(), y.tolist(), strict=True)]
