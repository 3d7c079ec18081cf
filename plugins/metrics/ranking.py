"""Metrics of how the raw scores order the patients."""

import math

import numpy as np

from harness import Predictions


def auroc(fold: Predictions) -> float:
    """The chance that a case scores above a control; the mean over targets that have both."""
    is_case, is_control = (fold.at_risk & fold.labels).T, (fold.at_risk & ~fold.labels).T
    controls = np.where(is_control, fold.scores.T, np.inf).copy(order="C")
    controls.sort(axis=1)
    values = []
    for scores, cases, ordered, count in zip(
        fold.scores.T, is_case, controls, is_control.sum(axis=1), strict=True
    ):
        theirs, ordered = np.sort(scores[cases]), ordered[:count]
        if len(theirs) and count:
            twice_below = ordered.searchsorted(theirs, "left") + ordered.searchsorted(theirs, "right")
            values.append(twice_below.sum() / (2 * len(theirs) * count))
    return float(sum(values) / len(values)) if values else math.nan


def auprc(fold: Predictions) -> float:
    """Average precision: the area under the precision-recall curve."""
    scores, labels, weights = (column[fold.at_risk] for column in (fold.scores, fold.labels, fold.weights))
    if not labels.any():
        return math.nan
    order = np.argsort(scores, kind="stable")[::-1]
    last_of_tie = np.diff(scores[order], append=-np.inf) != 0
    cases, flagged = (np.cumsum(counted[order])[last_of_tie] for counted in (weights * labels, weights))
    return float(np.diff(cases, prepend=0) @ (cases / flagged) / cases[-1])
