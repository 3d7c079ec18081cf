"""Metrics of how the raw scores order the patients. With several targets, the mean over those with both classes."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from harness import Predictions


def auroc(fold: Predictions) -> float:
    """The chance that a case scores above a control."""
    return _mean(
        [
            np.diff(controls) @ (cases[1:] + cases[:-1]) / (2 * cases[-1] * controls[-1])
            for cases, controls in _flagged(fold)
        ]
    )


def auprc(fold: Predictions) -> float:
    """Average precision: the area under the precision-recall curve."""
    return _mean(
        [
            np.diff(cases) @ (cases[1:] / (cases + controls)[1:]) / cases[-1]
            for cases, controls in _flagged(fold, True)
        ]
    )


def _flagged(fold: Predictions, weighted: bool = False) -> Iterator[tuple[NDArray, NDArray]]:
    """For each target, how many cases and controls are flagged as the threshold falls past each score."""
    for target in range(fold.labels.shape[1]):
        rows = np.flatnonzero(fold.at_risk[:, target])
        scores = fold.scores[rows, target]
        order = np.argsort(scores, kind="stable")[::-1]
        rows, scores = rows[order], scores[order]
        labels = fold.labels[rows, target]
        if labels.all() or not labels.any():
            continue
        weights = fold.weights[rows, target] if weighted else 1
        steps = np.flatnonzero(np.concatenate(([True], scores[1:] != scores[:-1], [True])))
        cases, controls = (np.concatenate(([0.0], np.cumsum(kind * weights))) for kind in (labels, ~labels))
        yield cases[steps], controls[steps]


def _mean(values: list[float]) -> float:
    return float(sum(values) / len(values)) if values else math.nan
