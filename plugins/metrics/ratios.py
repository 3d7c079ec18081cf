"""Metrics that are one sum over patients divided by another."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness import Predictions

Terms = tuple[NDArray, NDArray]  # what each patient adds to the numerator, and to the denominator


def mean(fold: Predictions, values: NDArray, among: NDArray[np.bool_] | bool = True) -> Terms:
    """Weighted, over those at risk."""
    weights = fold.weights * (fold.at_risk & among)
    return values * weights, weights


@dataclass(frozen=True)
class Ratio:
    terms: Callable[[Predictions], Terms]

    def compute(self, fold: Predictions) -> float:
        """NaN if the denominator counts nobody."""
        above, below = self.terms(fold)
        total = below.sum()
        return float(above.sum() / total) if total else math.nan

    def influence(self, fold: Predictions, patients: Predictions) -> NDArray[np.float64]:
        above, below = self.terms(fold)
        if not (total := float(below.sum())):
            return np.zeros(len(patients.labels))
        value = float(above.sum()) / total
        if patients is not fold:
            above, below = self.terms(patients)
        return ((above - value * below) / total).ravel()
