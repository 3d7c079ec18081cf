"""Metrics of each patient's k highest-scored diseases among those at risk. Each gives the terms of a ratio."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harness import Predictions, chance_in_top

from .ratios import Terms


def recall(fold: Predictions, k: int) -> Terms:
    """The share of all new diseases that are in their patient's top k."""
    hits, owners = _hits(fold, k), _counts(fold)[0]
    return hits, np.bincount(owners, _weights(fold), len(hits))


def precision(fold: Predictions, k: int) -> Terms:
    """The share of all patients' top k that are new diseases."""
    return _hits(fold, k), np.minimum(_counts(fold)[1], k) * fold.weights[:, 0]


def _hits(fold: Predictions, k: int) -> NDArray:
    return np.bincount(_counts(fold)[0], chance_in_top(fold, k) * _weights(fold), len(fold.labels))


def _weights(fold: Predictions) -> NDArray[np.float64]:
    """Of each new disease. With several targets, all of a patient's cells weigh the same."""
    return fold.weights[_counts(fold)[0], 0]


@lru_cache(1)  # several metrics ask about one fold in turn
def _counts(fold: Predictions) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each new disease's patient, and how many diseases each patient is at risk of."""
    return np.flatnonzero(fold.labels & fold.at_risk) // fold.labels.shape[1], fold.at_risk.sum(axis=1)
