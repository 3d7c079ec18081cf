"""Metrics of the calibrated probabilities, and of the decisions taken from them. Each gives the terms of a ratio."""

import numpy as np
from numpy.typing import NDArray

from harness import Predictions

from .ratios import Terms


def mean(values: NDArray, among: NDArray) -> Terms:
    """Weighted by `among`, a mask or weights."""
    return values * among, among


def accuracy(fold: Predictions) -> Terms:
    """The share of decisions that are right."""
    return mean(fold.decisions == fold.labels, fold.at_risk)


def sensitivity(fold: Predictions) -> Terms:
    """The share of cases that are flagged."""
    return mean(fold.decisions, fold.at_risk & fold.labels)


def specificity(fold: Predictions) -> Terms:
    """The share of controls that are not flagged."""
    return mean(~fold.decisions, fold.at_risk & ~fold.labels)


def ppv(fold: Predictions) -> Terms:
    """The share of flagged patients who are cases."""
    return mean(fold.labels, (fold.at_risk & fold.decisions) * fold.weights)


def npv(fold: Predictions) -> Terms:
    """The share of unflagged patients who are controls."""
    return mean(~fold.labels, (fold.at_risk & ~fold.decisions) * fold.weights)


def brier(fold: Predictions) -> Terms:
    """The mean squared error of the probabilities."""
    return mean(np.square(fold.probabilities - fold.labels), fold.at_risk * fold.weights)
