"""From scores to probabilities and decisions, by Platt scaling on the tuning part."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..core.histories import Labelled
from ..core.predictions import Predictions

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Calibration:
    """One entry a target."""

    slope: Floats
    intercept: Floats
    prevalence: Floats  # in training

    @classmethod
    def fit(cls, scores: Floats, tuning: Labelled, prevalence: Floats) -> Self:
        lines = [
            platt(scores[at_risk, target], tuning.labels[at_risk, target], prevalence[target])
            for target, at_risk in enumerate(tuning.at_risk.T)
        ]
        slope, intercept = np.array(lines).T
        return cls(slope, intercept, prevalence)

    def probabilities(self, scores: Floats, population: float | None = None) -> Floats:
        """At the training ratio of cases to controls, or else at the population's prevalence."""
        shift = 0 if population is None else logit(population) - _logit(self.prevalence)
        return expit(scores * self.slope + self.intercept + shift)

    def decisions(self, scores: Floats) -> NDArray[np.bool_]:
        """Above the training prevalence: the best sum of sensitivity and specificity for a calibrated model."""
        return scores * self.slope + self.intercept > _logit(self.prevalence)


def platt(scores: Floats, labels: NDArray[np.bool_], prevalence: float) -> tuple[float, float]:
    """Slope and intercept of the log-odds, by Newton's method on Platt's smoothed labels.

    Where the tuning part shows no rise in risk with the score, everybody gets the training prevalence.
    """
    flat = 0.0, float(_logit(prevalence))
    cases, controls = int(labels.sum()), int((~labels).sum())
    if not cases or not controls or scores[labels].mean() <= scores[~labels].mean() or not np.ptp(scores):
        return flat
    centre, spread = scores.mean(), scores.std()
    x = np.stack([(scores - centre) / spread, np.ones(len(scores))])
    y = np.where(labels, (cases + 1) / (cases + 2), 1 / (controls + 2))

    def loss(line: Floats) -> float:
        z = line @ x
        return np.logaddexp(0, z).sum() - y @ z

    line = np.array([0, logit(y.mean())])
    for _ in range(100):
        p = expit(line @ x)
        step = np.linalg.solve((x * (p * (1 - p))) @ x.T + 1e-12 * np.eye(2), x @ (p - y))
        before = loss(line)
        while loss(line - step) > before and np.abs(step).max() > 1e-8:
            step /= 2
        line -= step
        if np.abs(step).max() <= 1e-8:
            break
    return line[0] / spread, line[1] - line[0] * centre / spread


def calibrated(
    scores: Floats,
    calibration: Calibration,
    labels: NDArray[np.bool_],
    at_risk: NDArray[np.bool_],
    population: float | None,
    test_population: float | None,
) -> Predictions:
    """The populations are the prevalences behind the training and the test sample, where they are known."""
    weights = np.broadcast_to(1.0, labels.shape)
    if test_population is not None:
        sampled = labels[at_risk].mean()
        weights = np.where(labels, test_population / sampled, (1 - test_population) / (1 - sampled))
    probabilities = calibration.probabilities(scores, population)
    return Predictions(
        labels, at_risk, scores, probabilities, calibration.decisions(scores) & at_risk, weights
    )


def _logit(probability: Floats | float) -> Floats:
    return logit(np.clip(probability, 1e-12, 1 - 1e-12))
