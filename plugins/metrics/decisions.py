"""Metrics of the calibrated probabilities, and of the decisions taken from them."""

import math

import numpy as np
from numpy.typing import NDArray

from harness import Predictions


def mean(values: NDArray, among: NDArray) -> float:
    """Weighted by `among`, a mask or weights; NaN if that leaves nobody."""
    total = among.sum()
    return float((values * among).sum() / total) if total else math.nan


def accuracy(fold: Predictions) -> float:
    """The share of decisions that are right."""
    return mean(fold.decisions == fold.labels, fold.at_risk)


def sensitivity(fold: Predictions) -> float:
    """The share of cases that are flagged."""
    return mean(fold.decisions, fold.at_risk & fold.labels)


def specificity(fold: Predictions) -> float:
    """The share of controls that are not flagged."""
    return mean(~fold.decisions, fold.at_risk & ~fold.labels)


def ppv(fold: Predictions) -> float:
    """The share of flagged patients who are cases."""
    return mean(fold.labels, (fold.at_risk & fold.decisions) * fold.weights)


def npv(fold: Predictions) -> float:
    """The share of unflagged patients who are controls."""
    return mean(~fold.labels, (fold.at_risk & ~fold.decisions) * fold.weights)


def brier(fold: Predictions) -> float:
    """The mean squared error of the probabilities."""
    return mean(np.square(fold.probabilities - fold.labels), fold.at_risk * fold.weights)
