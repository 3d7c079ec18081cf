"""Weights for those lost to follow-up, by the inverse of the chance of staying (Robins and Rotnitzky, 1992)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import FollowUp
from ..core.errors import BadInput

FEWEST_REACHING = 0.1  # of the living. Below it, a few rows would speak for all


@dataclass(frozen=True)
class Endings:
    """When each row's follow-up ends, and how. A row that is none of these three ends with its onset."""

    days: NDArray[np.integer]  # after the cut-off
    lost: NDArray[np.bool_]
    died: NDArray[np.bool_]
    reached: NDArray[np.bool_]  # the horizon

    def __getitem__(self, rows: NDArray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def summary(self) -> FollowUp:
        return FollowUp(int(self.lost.sum()), int(self.died.sum()), float(self.days.mean()))

    def weights(self, given: NDArray[np.float64]) -> NDArray[np.float64]:
        """1 / G(days), where G(t) is the Kaplan-Meier chance of not being lost before day t.

        Onsets and deaths come first on a tied day. So the weighted share of cases is the Aalen-Johansen estimate.
        """
        ending, lost = (np.bincount(self.days, own) for own in (given, given * self.lost))
        later = np.append(np.cumsum(ending[:0:-1])[::-1], 0)
        staying = np.divide(later, later + lost, out=np.ones(len(later)), where=later > 0)
        return given / np.append(1, np.cumprod(staying))[self.days]

    def weights_within(self, stratum: NDArray[np.str_], given: NDArray[np.float64]) -> NDArray[np.float64]:
        """With a curve for each value of the stratum. NaN where too few of its rows reach the horizon."""
        weights, order = np.full(len(given), np.nan), np.argsort(stratum, kind="stable")
        for rows in np.split(order, np.unique(stratum[order], return_index=True)[1][1:]):
            if (own := self[rows]).enough_reach:
                weights[rows] = own.weights(given[rows])
        return weights

    @property
    def enough_reach(self) -> bool:
        return self.reached.sum() >= FEWEST_REACHING * (self.reached | self.lost).sum()

    def require_enough(self, name: str, gap_days: int) -> None:
        reached, lost = int(self.reached.sum()), int(self.lost.sum())
        if not self.enough_reach:
            longest = int(
                np.quantile(self.days[self.lost | self.reached], 1 - FEWEST_REACHING, method="lower")
            )
            advice = f"of at most {longest - gap_days:,} days" if longest > gap_days else "that they reach"
            raise BadInput(
                f"{name}: only {reached:,} of the {reached + lost:,} who stay alive and free of the outcome are "
                f"observed to the horizon, which is under a tenth. Choose a horizon {advice}, or an earlier cut-off."
            )
