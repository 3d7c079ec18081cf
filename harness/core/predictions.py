"""What a metric sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .histories import freeze


@dataclass(frozen=True, eq=False)
class Predictions:
    """One test fold. Every array is read-only, patients x targets; `predictions[rows]` selects patients."""

    labels: NDArray[np.bool_]
    at_risk: NDArray[np.bool_]
    scores: NDArray[np.float64]
    probabilities: NDArray[np.float64]
    decisions: NDArray[np.bool_]
    weights: NDArray[np.float64]  # the cohort's own, times any that lead from a sample to its population

    def __post_init__(self) -> None:
        freeze(self, labels=np.bool_, at_risk=np.bool_, decisions=np.bool_)
        freeze(self, scores=np.float64, probabilities=np.float64, weights=np.float64)

    @classmethod
    def of_scores(
        cls,
        labels: NDArray[np.bool_],
        at_risk: NDArray[np.bool_],
        scores: NDArray,
        weight: NDArray | None = None,
    ) -> Self:
        """Uncalibrated: enough for the metrics that only rank. `weight` has one number a row."""
        shape = labels.shape
        weights = np.broadcast_to(1.0 if weight is None else weight[:, None], shape)
        return cls(labels, at_risk, scores, np.full(shape, np.nan), np.zeros(shape, bool), weights)

    @classmethod
    def joined(cls, folds: "Sequence[Predictions]") -> Self:
        return cls(*map(np.concatenate, zip(*(vars(fold).values() for fold in folds), strict=True)))

    def __getitem__(self, rows: NDArray[np.integer] | NDArray[np.bool_] | tuple[NDArray, int]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))
