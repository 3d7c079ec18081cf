"""Curves that show no single patient.

For one target, the test patients are put in bands of predicted risk, and all curves come from those bands.
So nothing finer than a band follows from comparing one curve with another.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri

from ..core.predictions import Predictions
from ..results.figures import Points
from .calibration import Floats
from .counts import found_by_k
from .small_counts import SMALL, is_small
from .statistics import UPPER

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
    squares: Floats  # the sum of the rows' squared shares, with a patient's rows taken to be alike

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

    def calibration(self) -> dict[str, Points]:
        """Observed against predicted risk, with Wilson's interval for Kish's effective size.

        Cases and controls count alike towards a point, so a rare disease still gets spread.
        """
        shares = np.column_stack([self.cases / self.cases.sum(), self.controls / self.controls.sum()])
        ends = step_ends(shares.sum(axis=1), CALIBRATION_STEP)
        size = self.cases + self.controls
        total, predicted, cases, squares = np.add.reduceat(
            [size, size * self.risk, self.cases, self.squares], [0, *ends[:-1]], axis=1
        )
        observed, pull = cases / total, ndtri(UPPER) ** 2 * squares / total**2
        reach = np.sqrt(pull * observed * (1 - observed) + pull**2 / 4)
        low, high = (np.clip((observed + pull / 2 + side * reach) / (1 + pull), 0, 1) for side in (-1, 1))
        heights = {"calibration": observed, "calibration-low": low, "calibration-high": high}
        return {kind: _points(predicted / total, height) for kind, height in heights.items()}

    def spread(self) -> Points:
        """The share of patients below each band's mean risk, which half of the band is taken to be."""
        order = np.argsort(self.risk)
        size = (self.cases + self.controls)[order]
        return _points(self.risk[order], size.cumsum() - size / 2)

    def net_benefit(self, thresholds: Floats) -> Points:
        """Vickers and Elkin's, of acting on the bands whose risk is above each threshold."""
        flagged = self.risk >= thresholds[:, None]
        return _points(
            thresholds, flagged @ self.cases - flagged @ self.controls * thresholds / (1 - thresholds)
        )


def risk_bands(folds: Sequence[Predictions], headcounts: Sequence[Floats], simulated: bool) -> Bands | None:
    """Of one target, pooled over folds. None if too few patients are cases or controls."""
    labels, risk, weights, flagged = (
        np.concatenate([getattr(fold, name)[fold.at_risk] for fold in folds])
        for name in ("labels", "probabilities", "weights", "decisions")
    )
    heads = np.concatenate([own[fold.at_risk[:, 0]] for fold, own in zip(folds, headcounts, strict=True)])
    if round(min(heads @ labels, heads @ ~labels)) < (1 if simulated else FEWEST):
        return None
    cell = ((LOGIT_LIMIT - np.clip(logit(risk), -LOGIT_LIMIT, LOGIT_LIMIT)) / LOGIT_STEP).astype(np.intp)
    # The decision ends a band too, or a sensitivity would count the few between it and the nearest end.
    apart = not simulated and not is_small(*np.bincount(2 * labels + flagged, heads))
    first_unflagged = cell.max() + 1 if apart else 0
    cell += first_unflagged * ~flagged
    used = np.bincount(cell) > 0
    counts, ends = np.column_stack([np.bincount(cell, heads * kind) for kind in (labels, ~labels)])[used], [0]
    for part in filter(len, np.split(counts, [used[:first_unflagged].sum()])):
        steps = step_ends(part @ (1 / counts.sum(axis=0)), FINEST, None if simulated else part)
        ends += [ends[-1] + end for end in steps]

    def summed(values: Floats) -> Floats:
        return np.add.reduceat(np.bincount(cell, values)[used], ends[:-1]) / weights.sum()

    cases, controls = summed(weights * labels), summed(weights * ~labels)
    share = cases + controls
    return Bands(cases, controls, summed(weights * risk) / share, summed(weights**2 / heads) / weights.sum())


def shared_thresholds(methods: Sequence[Bands]) -> Floats:
    """From 0 to a little past the highest risk of any method, within 2 to 20 times the prior odds."""
    prior = logit(methods[0].cases.sum())
    highest = logit(max(bands.risk[0] for bands in methods)) + 0.2
    end = expit(np.clip(highest, prior + math.log(2), prior + math.log(20)))
    return np.linspace(0, min(end, 0.9), GRID_POINTS + 1)


def recall_by_k(folds: Sequence[Predictions], headcounts: Sequence[Floats], simulated: bool) -> Points | None:
    """Pooled over folds."""
    new = sum(
        own @ (fold.labels & fold.at_risk).sum(axis=1) for fold, own in zip(folds, headcounts, strict=True)
    )
    if round(new) < (1 if simulated else FEWEST):
        return None
    found = np.sum([found_by_k(fold, fold.weights) for fold in folds], axis=0)
    ks = np.arange(1, min(MOST_K + 1, len(found)))
    return _points(ks, found[ks] / found[-1])


def step_ends(shares: Floats, finest: float, counts: NDArray | None = None) -> list[int]:
    """Joins neighbouring rows into steps, and gives where each ends (exclusive).

    A step ends once its shares add up to `finest`, with half as much still to come, and no column of `counts`
    has 1 to 10 patients either in it or after it.
    """
    reached = np.append(0, shares.cumsum()).tolist()
    held = None if counts is None else np.vstack([0 * counts[:1], counts.cumsum(axis=0)])
    ends = [0]
    for end in range(1, len(shares)):
        if min(reached[end] - reached[ends[-1]], 2 * (reached[-1] - reached[end])) >= finest - 1e-12 and (
            held is None or not is_small(*held[end] - held[ends[-1]], *held[-1] - held[end])
        ):
            ends.append(end)
    return [*ends[1:], len(shares)]


def _reached(shares: Floats) -> Floats:
    total = np.concatenate(([0], shares.cumsum()))
    return total / total[-1]


def _points(x: NDArray, y: NDArray) -> Points:
    return [(float(f"{across:.4g}"), float(f"{up:.4g}")) for across, up in zip(x, y, strict=True)]
