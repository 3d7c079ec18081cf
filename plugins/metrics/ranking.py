"""Metrics of how the raw scores order the patients."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness import Predictions

Floats = NDArray[np.float64]


class SortedScores(NamedTuple):
    target: int
    cases: Floats
    controls: Floats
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
    scores, is_case, is_control = _by_target(patients)
    several, mean = len(scores) > 1, auroc(fold)
    for target, cases, controls, value in targets:
        rows, count = is_case[target].nonzero()[0], len(cases)
        # A rare target's few cases lie close to their own mean, and a lone one is it.
        centre = mean if several and count == 1 else value
        share = 1 / math.sqrt(count * (count - 1)) if several and count > 1 else 1 / count
        influence[rows] += (_share_below(scores[target][rows], controls) - centre) * share
        influence += is_control[target] * (1 - value - _share_below(scores[target], cases)) / len(controls)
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
    for target, (scores, is_case, is_control) in enumerate(zip(*_by_target(fold), strict=True)):
        cases, controls = scores[is_case], scores[is_control]
        if len(cases) and len(controls):
            cases.sort()
            controls.sort()
            found.append(
                SortedScores(target, cases, controls, float(_share_below(cases, controls).sum()) / len(cases))
            )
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
def _by_target(fold: Predictions) -> tuple[NDArray, ...]:
    """Targets x patients: the scores, who is a case, and who is a control."""
    cases = fold.at_risk & fold.labels
    return tuple(np.ascontiguousarray(cells.T) for cells in (fold.scores, cases, fold.at_risk ^ cases))


def _share_below(scores: Floats, ordered: Floats) -> Floats:
    """Of `ordered`, with a tie counting half."""
    below = ordered.searchsorted(scores)
    tied = (ordered.take(below, mode="clip") == scores).nonzero()[0]  # only these need a second search
    up_to = below.copy()
    up_to[tied] = ordered.searchsorted(scores[tied], "right")
    return (below + up_to) / (2 * len(ordered))
