"""From scores to probabilities and decisions, by Platt scaling on the tuning part."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..core.cohort import Cohort
from ..core.plugins import Scores
from ..core.predictions import Predictions

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Calibration:
    """One entry a target."""

    slope: Floats
    intercept: Floats
    prevalence: Floats  # in training

    @classmethod
    def fit(
        cls,
        scores: Floats,
        cohort: Cohort,
        train: NDArray[np.int64],
        tuning: NDArray[np.int64],
        kind: Scores = "rank",
    ) -> Self:
        """From the scores of the `tuning` rows."""
        data = cohort.labelled
        labels, known = data.labels[tuning], data.at_risk[tuning]
        prevalence = data.prevalence_among(train)
        lines = [
            platt(scores[at_risk, target], labels[at_risk, target], prevalence[target])
            for target, at_risk in enumerate(known.T)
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
    """Slope and intercept of the log-odds, by maximum likelihood on Platt's smoothed labels.

    Where the tuning part shows no rise in risk with the score, everybody gets the training prevalence.
    """
    from scipy.optimize import minimize  # slow to import, and a saved model does not need it

    flat = 0.0, float(_logit(prevalence))
    cases, controls = int(labels.sum()), int((~labels).sum())
    if not cases or not controls or scores[labels].mean() <= scores[~labels].mean() or not np.ptp(scores):
        return flat
    centre, spread = scores.mean(), scores.std()
    x = np.stack([(scores - centre) / spread, np.ones(len(scores))])
    y = np.where(labels, (cases + 1) / (cases + 2), 1 / (controls + 2))

    def loss_and_gradient(line: Floats) -> tuple[float, Floats]:
        z = line @ x
        return np.logaddexp(0, z).sum() - y @ z, x @ (expit(z) - y)

    line = minimize(loss_and_gradient, [0, logit(y.mean())], method="L-BFGS-B", jac=True, tol=1e-13).x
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
