"""Intervals and paired tests. Whatever is undefined is None."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

LEVEL = 0.95
UPPER = (1 + LEVEL) / 2
ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    error: float | None = None  # its standard error
    degrees: float = 0  # of freedom
    normal: bool = True  # or else Student's t

    @property
    def ci(self) -> tuple[float, float] | None:
        if self.value is None or self.error is None:
            return None
        reach = self.error * self.quantile(UPPER)
        if self.error < ROUNDING:  # so large a share of units could differ, and none be in the sample
            reach = 1 - (1 - UPPER) ** (1 / self.degrees)
        return self.value - reach, self.value + reach

    def quantile(self, share: float) -> float:
        """In standard errors."""
        return float(special.ndtri(share) if self.normal else special.stdtrit(self.degrees, share))

    def ci_within(self, low: float, high: float) -> tuple[float, float] | None:
        return (ci := self.ci) and (min(max(ci[0], low), high), min(max(ci[1], low), high))

    def p(self, null: float = 0) -> float | None:
        """Two-sided. With no spread, it is the chance to have missed every unit that tells another story."""
        if self.value is None or self.error is None:
            return None
        if (distance := abs(self.value - null)) < ROUNDING:
            return 1.0
        if self.error < ROUNDING:
            return min(1, 2 * max(1 - distance, 0.5) ** self.degrees)
        t = -distance / self.error
        return 2 * float(special.ndtr(t) if self.normal else special.stdtr(self.degrees, t))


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
