"""Where each new disease stands in its patient's list of likeliest diseases."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..core.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Standings:
    """For each new disease: its patient, and how many of their diseases at risk score above it and level."""

    row: NDArray[np.intp]
    above: NDArray[np.intp]
    tied: NDArray[np.intp]

    @classmethod
    def of(cls, labels: NDArray[np.bool_], at_risk: NDArray[np.bool_], scores: NDArray[np.float64]) -> Self:
        row, target = np.divmod(np.flatnonzero(labels & at_risk), labels.shape[1])
        own, rivals = scores[row, target, None], np.where(at_risk[row], scores[row], -np.inf)
        return cls(row, np.count_nonzero(rivals > own, axis=1), np.count_nonzero(rivals == own, axis=1))

    def in_top(self, k: int) -> NDArray[np.float64]:
        """Diseases that tie for the last places share them, so the order of the targets never matters."""
        return np.clip((k - self.above) / self.tied, 0, 1)


def chance_in_top(fold: Predictions, k: int) -> NDArray[np.float64]:
    """For each new disease, the chance that it is among its patient's k highest scores."""
    return _standings(fold).in_top(k)


@lru_cache(1)  # several metrics ask about one fold in turn
def _standings(fold: Predictions) -> Standings:
    return Standings.of(fold.labels, fold.at_risk, fold.scores)
