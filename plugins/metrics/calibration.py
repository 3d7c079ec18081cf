"""Metrics of the probabilities."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from harness import Predictions

from .ratios import Terms, mean

Floats = NDArray[np.float64]

CERTAIN = np.finfo(float).eps  # a probability counts as no closer to 0 or 1, as in scikit-learn
LEAST_SPREAD = 1e-6  # of log-odds that are not all the same
MOST_STEPS = 50


class Line(NamedTuple):
    """Of the observed log-odds on the predicted ones less their `centre`."""

    centre: float
    coefficients: Floats  # slope and intercept
    information: Floats


def brier(fold: Predictions) -> Terms:
    """The mean squared error of the probabilities."""
    return mean(fold, np.square(fold.probabilities - fold.labels))


def log_loss(fold: Predictions) -> Terms:
    """The mean of minus the logarithm of the probability given to what happened."""
    given = np.where(fold.labels, fold.probabilities, 1 - fold.probabilities)
    return mean(fold, -np.log(given.clip(CERTAIN, 1 - CERTAIN)))


def observed_expected(fold: Predictions) -> Terms:
    """Cases over predicted cases: below 1, the risks are too high."""
    return mean(fold, fold.labels)[0], mean(fold, fold.probabilities)[0]


def slope(fold: Predictions) -> float:
    """Of the observed log-odds on the predicted ones: below 1, the risks are too extreme."""
    line = _line(fold)
    return float(line.coefficients[0]) if line else math.nan


def slope_influence(fold: Predictions, patients: Predictions) -> Floats:
    """Each patient's score, through the inverse of the information: their squares sum to the sandwich variance."""
    if not (line := _line(fold)):
        return np.zeros(len(patients.labels))
    x = _log_odds(patients.probabilities[:, 0]) - line.centre
    residual = patients.labels[:, 0] - expit(np.polyval(line.coefficients, x))
    direction = np.linalg.inv(line.information)[0]
    return (patients.weights * patients.at_risk)[:, 0] * residual * np.polyval(direction, x)


@lru_cache(1)  # a fold's value and its influences are asked for in turn
def _line(fold: Predictions) -> Line | None:
    """By Newton's method. There is none unless some case lies below a control, and some control below a case."""
    known = fold.at_risk
    x, y, weights = _log_odds(fold.probabilities[known]), fold.labels[known], fold.weights[known]
    cases, controls = x[y], x[~y]
    if not (len(cases) and len(controls)):
        return None
    if not min(cases.max() - controls.min(), controls.max() - cases.min()) > LEAST_SPREAD:
        return None
    centre = float(np.average(x, weights=weights))
    terms = np.stack([x - centre, np.ones(len(x))])

    def at(coefficients: Floats) -> tuple[Floats, Floats]:
        risk = expit(coefficients @ terms)
        return terms @ (weights * (y - risk)), (terms * (weights * risk * (1 - risk))) @ terms.T

    def loss(coefficients: Floats) -> float:
        z = coefficients @ terms
        return float(weights @ (np.log1p(np.exp(-np.abs(z))) + np.maximum(z, 0) - y * z))

    # The start is the linear discriminant, which is close unless the two classes hardly overlap.
    share, rise = np.average(y, weights=weights), np.average(terms[0] * y, weights=weights)
    start = rise / (share * (1 - share) * np.average(np.square(terms[0]), weights=weights))
    line = np.array([start, logit(share) - start * rise * (1 / share - 1 / (1 - share)) / 2])
    for _ in range(MOST_STEPS):
        gradient, information = at(line)
        step = np.linalg.lstsq(information, gradient, 1e-20)[0]
        if (reach := np.abs(step @ terms).max()) < 1e-5:  # so what is left after this step is its square
            return Line(centre, line + step, information)
        before = loss(line) if reach > 1 else math.inf  # only a long step can overshoot
        while reach > 1 and loss(line + step) > before:
            step, reach = step / 2, reach / 2
        line = line + step
    return None


def _log_odds(probabilities: Floats) -> Floats:
    return logit(probabilities.clip(CERTAIN, 1 - CERTAIN))
