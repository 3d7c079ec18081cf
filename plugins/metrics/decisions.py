"""Metrics of the decisions. Each gives the terms of a ratio."""

from harness import Predictions

from .ratios import Terms, mean


def accuracy(fold: Predictions) -> Terms:
    """The share of decisions that are right."""
    return mean(fold, fold.decisions == fold.labels)


def sensitivity(fold: Predictions) -> Terms:
    """The share of cases that are flagged."""
    return mean(fold, fold.decisions, fold.labels)


def specificity(fold: Predictions) -> Terms:
    """The share of controls that are not flagged."""
    return mean(fold, ~fold.decisions, ~fold.labels)


def ppv(fold: Predictions) -> Terms:
    """The share of flagged patients who are cases."""
    return mean(fold, fold.labels, fold.decisions)


def npv(fold: Predictions) -> Terms:
    """The share of unflagged patients who are controls."""
    return mean(fold, ~fold.labels, ~fold.decisions)
