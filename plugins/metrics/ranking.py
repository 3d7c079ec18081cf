"""Metrics of how the raw scores order the patients."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness import Predictions

Floats = NDArray[np.float64]


class Ordered(NamedTuple):
    """The rising scores of one class."""

    scores: Floats
    weights: Floats | None  # None if all are 1, which saves sorting them along
    before: Floats | None  # the weight of the first 0, 1, ... all

    @classmethod
    def of(cls, scores: Floats, weights: Floats | None) -> "Ordered":
        if weights is None:
            return cls(np.sort(scores), None, None)
        order = scores.argsort()
        return cls(scores[order], weights[order], _running(weights[order]))

    @property
    def total(self) -> float:
        return len(self.scores) if self.before is None else float(self.before[-1])

    def share_below(self, scores: Floats) -> Floats:
        """With a tie counting half."""
        below = self.scores.searchsorted(scores)
        tied = (self.scores.take(below, mode="clip") == scores).nonzero()[
            0
        ]  # only these need a second search
        up_to = below.copy()
        up_to[tied] = self.scores.searchsorted(scores[tied], "right")
        both = below + up_to if self.before is None else self.before[below] + self.before[up_to]
        return both / (2 * self.total)


class SortedScores(NamedTuple):
    target: int
    cases: Ordered
    controls: Ordered
    auroc: float


class PrecisionCurve(NamedTuple):
    """At each distinct score, rising: the weight of the cases and controls there, and of all who reach it."""

    scores: Floats
    cases: Floats
    controls: Floats
    flagged: Floats
    precision: Floats
    area: float


def auroc(fold: Predictions) -> float:
    """The chance that a case scores above a control; the mean over targets that have both."""
    targets = _sorted_scores(fold)
    return sum(one.auroc for one in targets) / len(targets) if targets else math.nan


def auroc_influence(fold: Predictions, patients: Predictions) -> Floats:
    """DeLong's placements: for a case the share of controls below it, for a control the share of cases above."""
    targets, influence = _sorted_scores(fold), np.zeros(len(patients.labels))
    scores, is_case, is_control, weights = _by_target(patients)
    several, mean = len(scores) > 1, auroc(fold)
    for target, cases, controls, value in targets:
        rows, count = is_case[target].nonzero()[0], len(cases.scores)
        # A rare target's few cases lie close to their own mean, and a lone one is it.
        centre = mean if several and count == 1 else value
        share = (math.sqrt(count / (count - 1)) if several and count > 1 else 1) / cases.total
        change = is_control[target] * (1 - value - cases.share_below(scores[target])) / controls.total
        change[rows] = (controls.share_below(scores[target][rows]) - centre) * share
        influence += change if weights is None else change * weights[target]
    return influence / max(len(targets), 1)


def auprc(fold: Predictions) -> float:
    """Average precision: the area under the precision-recall curve."""
    curve = _precision_curve(fold)
    return curve.area if curve else math.nan


def auprc_influence(fold: Predictions, patients: Predictions) -> Floats:
    """A patient moves the precision at every case that scores no higher, and a case adds a precision of its own.

    A control's is the jackknife's, the change on leaving it out. One control can outweigh all the cases above
    it, and the slope then understates the variance several times over.
    """
    if not (curve := _precision_curve(fold)):
        return np.zeros(len(patients.labels))
    scores, cases, controls, flagged, precision, area = curve
    step = cases / flagged
    of_case, of_control = _running(step * (1 - precision)), _running(-step * precision)
    if count := np.count_nonzero(fold.at_risk & ~fold.labels):
        one_control_fewer = np.maximum(flagged - controls.sum() / count, flagged * precision)
        beyond_slope = _running(precision * (cases / np.where(cases, one_control_fewer, 1) - step))
        # Centred, so that the fold's influences still sum to zero.
        of_control -= beyond_slope - (controls * beyond_slope[1:]).sum() / controls.sum()
    reached = scores.searchsorted(patients.scores[:, 0], "right")
    own = np.concatenate([precision, [1]])[scores.searchsorted(patients.scores[:, 0])]
    change = np.where(patients.labels[:, 0], own - area + of_case[reached], of_control[reached])
    return change * (patients.weights * patients.at_risk)[:, 0] / cases.sum()


@lru_cache(1)  # a fold's value and its influences are asked for in turn
def _sorted_scores(fold: Predictions) -> list[SortedScores]:
    """For each target that has both cases and controls."""
    found = []
    scores, *classes, weights = _by_target(fold)
    for target, members in enumerate(zip(*classes, strict=True)):
        if all(member.any() for member in members):
            cases, controls = (
                Ordered.of(scores[target][member], None if weights is None else weights[target][member])
                for member in members
            )
            value = np.average(controls.share_below(cases.scores), weights=cases.weights)
            found.append(SortedScores(target, cases, controls, float(value)))
    return found


@lru_cache(1)
def _precision_curve(fold: Predictions) -> PrecisionCurve | None:
    scores, labels, weights = fold.scores[fold.at_risk], fold.labels[fold.at_risk], fold.weights[fold.at_risk]
    if not labels.any():
        return None
    order = scores.argsort()
    scores, labels, weights = scores[order], labels[order], weights[order]
    starts = np.concatenate([[True], scores[1:] != scores[:-1]]).nonzero()[0]
    cases, controls = (np.add.reduceat(weights * among, starts) for among in (labels, ~labels))
    found, flagged = (counted[::-1].cumsum()[::-1] for counted in (cases, cases + controls))
    precision = found / flagged
    area = float((cases * precision).sum() / found[0])
    return PrecisionCurve(scores[starts], cases, controls, flagged, precision, area)


def _running(terms: Floats) -> Floats:
    """The sums of the first 0, 1, ... all."""
    return np.concatenate([[0], terms.cumsum()])


@lru_cache(1)
def _by_target(fold: Predictions) -> tuple[NDArray, NDArray, NDArray, Floats | None]:
    """Targets x patients: the scores, who is a case, who is a control, and the weights unless all are 1."""
    cases = fold.at_risk & fold.labels
    scores, *classes = (np.ascontiguousarray(cells.T) for cells in (fold.scores, cases, fold.at_risk ^ cases))
    weights = None if (fold.weights == 1).all() else np.ascontiguousarray(fold.weights.T)
    return scores, classes[0], classes[1], weights
