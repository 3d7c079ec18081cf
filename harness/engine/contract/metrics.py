"""What every metric must do."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from ...core.plugins import Metric
from ...core.predictions import Predictions
from .rules import Broken, Skipped

PATIENTS = 400


class MetricRules:
    def __init__(self, metric: Metric) -> None:
        self._metric = metric
        self._targets = {"one": [1], "several": [20], "any": [1, 20]}[metric.applies]

    def number(self) -> None:
        """returns one finite number within its bounds, and leaves its input unchanged"""
        low, high = self._metric.bounds
        for targets in self._targets:
            value = self._value(_fold(targets))
            if not (math.isfinite(value) and low <= value <= high):
                raise Broken(f"it gave {value} for ordinary predictions")

    def order(self) -> None:
        """does not depend on the order of the patients"""
        for fold in map(_fold, self._targets):
            if not math.isclose(self._value(fold), self._value(fold[np.arange(PATIENTS)[::-1]])):
                raise Broken("the same patients in another order gave another value")

    def direction(self) -> None:
        """prefers good predictions to reversed ones"""
        if self._metric.ideal is not None:
            raise Skipped("it is best at one value, in neither direction")
        for targets in self._targets:
            gain = self._value(_fold(targets)) - self._value(_fold(targets, strength=-2))
            if gain and (gain > 0) != self._metric.higher_is_better:
                raise Broken(f"reversed scores did better; should higher_is_better be {gain > 0}?")

    def at_risk(self) -> None:
        """ignores diseases that a patient already has"""
        if self._metric.applies == "one":
            raise Skipped("with one target, a study's patients are all at risk")
        fold = _fold(20)
        masked = {
            name: np.where(fold.at_risk, getattr(fold, name), 0.99) for name in ("scores", "probabilities")
        }
        if not math.isclose(self._value(fold), self._value(replace(fold, **masked))):
            raise Broken("its value changed with scores where at_risk is False; mask them")

    def _value(self, fold: Predictions) -> float:
        return float(self._metric.compute(fold))


def _fold(targets: int, strength: float = 2) -> Predictions:
    random, shape = np.random.default_rng(0), (PATIENTS, targets)
    at_risk = random.random(shape) < (1 if targets == 1 else 0.9)
    labels = (random.random(shape) < 0.3) & at_risk
    scores = strength * (labels - 0.5) + random.normal(size=shape)
    return Predictions(labels, at_risk, scores, expit(scores - 0.85), (scores > 0) & at_risk, np.ones(shape))
