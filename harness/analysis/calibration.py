"""From scores to probabilities and decisions, by what the method says its scores are."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..core.cohort import Cohort
from ..core.plugins import Scores
from ..core.predictions import Predictions

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]

ROUNDING = 1e-6  # in log-odds: a model that gives everybody the prevalence flags nobody


@dataclass(frozen=True, eq=False)
class Calibration:
    """A line from a score to log-odds, for each target. For a risk it starts from the logit, and only decides."""

    slope: Floats
    intercept: Floats
    prevalence: Floats  # in training, weighted
    kind: Scores = "rank"

    @classmethod
    def fit(cls, scores: Floats, cohort: Cohort, train: Rows, tuning: Rows, kind: Scores = "rank") -> Self:
        """From the scores of the `tuning` rows."""
        data, prevalence, weight = cohort.labelled, cohort.risk_among(train), weight_of(cohort, tuning)
        scores = _logit(scores) if kind == "risk" else scores
        labels = data.labels[tuning]
        parts = [
            (scores[known, target], labels[known, target], None if weight is None else weight[known])
            for target, known in enumerate(data.at_risk[tuning].T)
        ]
        if kind == "rank" or (kind == "risk" and len(tuning)):
            lines = [platt(x, y, risk, w) for (x, y, w), risk in zip(parts, prevalence, strict=True)]
            slope, intercept = np.array(lines).T
            return cls(slope, intercept, prevalence, kind)
        shift = np.zeros(len(parts))
        if kind == "log-odds" and weight is not None:  # the method was trained without the weights
            shift = _logit(prevalence) - _logit(data.prevalence_among(train))
            shift += [0 if w is None else _shift_within_classes(x, y, w) for x, y, w in parts]
        return cls(np.ones(len(parts)), shift, prevalence, kind)

    def probabilities(self, scores: Floats, population: float | None = None) -> Floats:
        """At the training ratio of cases to controls, or else at the population's prevalence. A risk stays as it is."""
        if self.kind == "risk":
            return scores
        shift = 0 if population is None else logit(population) - _logit(self.prevalence)
        return expit(scores * self.slope + self.intercept + shift)

    def decisions(self, scores: Floats) -> NDArray[np.bool_]:
        """Above the training prevalence: the best sum of sensitivity and specificity for a calibrated model."""
        x = _logit(scores) if self.kind == "risk" else scores
        return (x * self.slope + self.intercept > _logit(self.prevalence) + ROUNDING) & (self.prevalence > 0)


def platt(
    scores: Floats, labels: NDArray[np.bool_], prevalence: float, weight: Floats | None = None
) -> tuple[float, float]:
    """Slope and intercept of the log-odds, by maximum likelihood on Platt's smoothed labels.

    Where the tuning part shows no rise in risk with the score, everybody gets the training prevalence.
    """
    flat = 0.0, float(_logit(prevalence))
    cases, controls = int(labels.sum()), int((~labels).sum())
    if not cases or not controls or not np.ptp(scores):
        return flat
    w = np.ones(len(scores)) if weight is None else weight / weight.mean()
    if np.average(scores[labels], weights=w[labels]) <= np.average(scores[~labels], weights=w[~labels]):
        return flat
    centre, spread = scores.mean(), scores.std()
    # Each class gives up about one row of the lighter class, so that weights cannot make smoothing add cases.
    of_cases, of_controls = w[labels].sum(), w[~labels].sum()
    row = min(of_cases / cases, of_controls / controls)
    y = np.where(labels, (of_cases + row) / (of_cases + 2 * row), row / (of_controls + 2 * row))
    line = _logistic(np.stack([(scores - centre) / spread, np.ones(len(scores))]), y, w)
    return line[0] / spread, line[1] - line[0] * centre / spread


def calibrated(
    scores: Floats,
    calibration: Calibration,
    labels: NDArray[np.bool_],
    at_risk: NDArray[np.bool_],
    population: float | None,
    test_population: float | None,
    weight: Floats | None = None,
    sampled: float | None = None,
) -> Predictions:
    """The populations are the prevalences behind the training and the test sample, where they are known.

    `sampled` is that sample's share of cases, if these rows are not typical of it.
    """
    weights = np.broadcast_to(1.0 if weight is None else weight[:, None], labels.shape)
    if test_population is not None and labels.shape[1] == 1:  # a prevalence is one disease's
        sampled = sampled or float(np.average(labels, weights=weights * at_risk))
        if 0 < sampled < 1:
            weights = weights * np.where(
                labels, test_population / sampled, (1 - test_population) / (1 - sampled)
            )
    probabilities = calibration.probabilities(scores, population)
    return Predictions(
        labels, at_risk, scores, probabilities, calibration.decisions(scores) & at_risk, weights
    )


def uncalibrated(cohort: Cohort, rows: Rows, scores: NDArray[np.floating]) -> Predictions:
    """These rows, with their weights, for a metric that reads only scores."""
    data = cohort.labelled
    return Predictions.of_scores(data.labels[rows], data.at_risk[rows], scores, weight_of(cohort, rows))


def weight_of(cohort: Cohort, rows: Rows) -> Floats | None:
    return None if cohort.weight is None else cohort.weight[rows]


def _shift_within_classes(scores: Floats, labels: NDArray[np.bool_], weight: Floats) -> float:
    """How far the log-odds move for weights that vary within the cases and within the controls.

    Weights that follow the history alone, as a survey's may, change the prevalence and nobody's risk. This then
    takes back the shift to the weighted prevalence.
    """
    if labels.all() or not labels.any():
        return 0
    within = weight / np.where(labels, weight[labels].mean(), weight[~labels].mean())
    ones = np.ones(len(scores))
    weighted, plain = (_logistic(ones[None], labels * ones, w, scores)[0] for w in (within, ones))
    return weighted - plain


def _logistic(x: Floats, y: Floats, weight: Floats, offset: Floats | None = None) -> Floats:
    """The coefficients of a logistic regression. `x` is terms x rows, and its last term is the intercept's."""
    from scipy.optimize import minimize  # slow to import, and a saved model does not need it

    def loss_and_gradient(line: Floats) -> tuple[float, Floats]:
        z = line @ x if offset is None else line @ x + offset
        return float(weight @ (np.logaddexp(0, z) - y * z)), x @ (weight * (expit(z) - y))

    start = np.zeros(len(x))
    start[-1] = logit(np.average(y, weights=weight)) if offset is None else 0
    return minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, tol=1e-13).x


def _logit(probability: Floats | float) -> Floats:
    return logit(np.clip(probability, 1e-12, 1 - 1e-12))
