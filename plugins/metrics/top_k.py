"""Metrics of each patient's k highest-scored diseases, among those that the patient is at risk of."""

import math

import numpy as np

from harness import Predictions, chance_in_top


def recall(fold: Predictions, k: int) -> float:
    """The share of all new diseases that are in their patient's top k."""
    found = chance_in_top(fold, k)
    return float(found.mean()) if len(found) else math.nan


def precision(fold: Predictions, k: int) -> float:
    """The share of all patients' top k that are new diseases."""
    listed = np.minimum(fold.at_risk.sum(axis=1), k).sum()
    return float(chance_in_top(fold, k).sum() / listed) if listed else math.nan
