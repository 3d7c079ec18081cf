"""Metrics of each patient's k highest-scored diseases, among those that the patient is at risk of."""

import numpy as np
from numpy.typing import NDArray

from harness import Predictions

from .decisions import mean


def recall(fold: Predictions, k: int) -> float:
    """The share of all new diseases that are in their patient's top k."""
    return mean(_chance_in_top(fold, k), fold.labels & fold.at_risk)


def precision(fold: Predictions, k: int) -> float:
    """The share of all patients' top k that are new diseases."""
    return mean(fold.labels, _chance_in_top(fold, k))


def _chance_in_top(fold: Predictions, k: int) -> NDArray[np.float64]:
    """Diseases that tie for the last places share them, so the order of the columns never matters."""
    scores = np.where(fold.at_risk, fold.scores, -np.inf)
    k = min(k, scores.shape[1])
    last = np.sort(scores, axis=1)[:, [-k]]
    above, tied = scores > last, scores == last
    share = (k - above.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)
    return (above + tied * share) * fold.at_risk
