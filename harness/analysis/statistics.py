"""Intervals and paired tests. Whatever is undefined is None."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

LEVEL = 0.95
UPPER = (1 + LEVEL) / 2


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    ci: tuple[float, float] | None = None
    p: float | None = None  # two-sided, against zero


def corrected_t(values: ArrayLike, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's resampled t, which allows for the overlap between training sets."""
    values = np.asarray(values, np.float64)
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else None)
    mean, degrees = float(values.mean()), len(values) - 1
    error = math.sqrt((1 / len(values) + test_to_train) * values.var(ddof=1))
    if error < 1e-14:  # rounding only
        return _without_spread(mean)
    margin = float(special.stdtrit(degrees, UPPER)) * error
    return Estimate(
        mean, (mean - margin, mean + margin), float(2 * special.stdtr(degrees, -abs(mean) / error))
    )


def placements(labels: NDArray[np.bool_], scores: NDArray) -> tuple[NDArray, NDArray]:
    """For each case the share of controls below it, and for each control the share of cases above it."""

    def share_below(values: NDArray, others: NDArray) -> NDArray:
        others = np.sort(others)
        return (
            (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right"))
            / 2
            / len(others)
        )

    cases, controls = scores[labels], scores[~labels]
    return share_below(cases, controls), 1 - share_below(controls, cases)


def normal(value: float, variance: float) -> Estimate:
    if (error := math.sqrt(variance)) < 1e-14:
        return _without_spread(value)
    margin = float(special.ndtri(UPPER)) * error
    return Estimate(value, (value - margin, value + margin), float(2 * special.ndtr(-abs(value) / error)))


def from_bootstrap(value: float, replicates: ArrayLike) -> Estimate:
    """The percentile interval. The p is from the bootstrap's standard error, as counting replicates could
    not give one small enough to survive Holm's adjustment among many methods."""
    replicates = np.asarray(replicates, np.float64)
    replicates = replicates[np.isfinite(replicates)]
    if not math.isfinite(value) or len(replicates) < 2:
        return Estimate(value if math.isfinite(value) else None)
    error = replicates.std(ddof=1)
    if error < 1e-14:
        return _without_spread(value)
    low, high = np.quantile(replicates, [1 - UPPER, UPPER]).tolist()
    return Estimate(value, (low, high), float(2 * special.ndtr(-abs(value) / error)))


def mcnemar(right: NDArray[np.bool_], reference_right: NDArray[np.bool_]) -> float:
    """The exact two-sided p that two models' decisions are wrong equally often."""
    wins, losses = int((right & ~reference_right).sum()), int((~right & reference_right).sum())
    return min(1.0, float(2 * special.bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """A test without a p still counts as one of the family, which was fixed before the run."""
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(
        sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    ):
        adjusted[index] = highest = min(1.0, max(highest, (len(p_values) - rank) * p))
    return adjusted


def _without_spread(value: float) -> Estimate:
    return Estimate(value, (value, value), 1.0 if abs(value) < 1e-14 else None)
