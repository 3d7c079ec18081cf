"""The odds ratio of an outcome, between patients who have a code and those who do not."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from .statistics import UPPER


class OddsRatio(NamedTuple):
    value: float | None = None
    ci: tuple[float, float] | None = None


def two_by_two(exposed: NDArray[np.bool_], case: NDArray[np.bool_], sets: NDArray | None = None) -> NDArray:
    """Cases with, cases without, controls with and controls without: one row for each matched set."""
    stratum = np.zeros(len(case), int) if sets is None else np.unique(sets, return_inverse=True)[1]
    cells = 4 * stratum + 2 * ~case + ~exposed
    return np.bincount(cells, minlength=4 * (stratum.max(initial=0) + 1)).reshape(-1, 4)


def discordant_sets(tables: NDArray) -> tuple[int, int]:
    """How many have a case with the code and a control without, and how many the reverse."""
    a, b, c, d = tables.T
    return int(np.count_nonzero(a * d)), int(np.count_nonzero(b * c))


def odds_ratio(tables: NDArray) -> OddsRatio:
    """Mantel and Haenszel's, with the Robins-Breslow-Greenland interval; for one table that is Woolf's.

    Where it would be zero or infinite, the tables are summed and half a patient is added to each cell.
    """
    a, b, c, d = tables.T.astype(float)
    if not min(side.sum() for side in (a + b, c + d, a + c, b + d)):
        return OddsRatio()
    size = a + b + c + d
    r, s, p = a * d / size, b * c / size, (a + d) / size
    if not r.any() or not s.any():
        return odds_ratio(tables.sum(axis=0, keepdims=True) + 0.5)
    variance = (r / r.sum() + s / s.sum()) @ (p / r.sum() + (1 - p) / s.sum()) / 2
    return _with_interval(float(r.sum() / s.sum()), variance)


def weighted_odds_ratio(
    exposed: NDArray[np.bool_],
    case: NDArray[np.bool_],
    weight: NDArray[np.float64],
    unit: NDArray[np.integer],
) -> OddsRatio:
    """With a sandwich interval over the units. For rows of weight 1 that are each a unit, that is Woolf's."""
    cell = 2 * ~case + ~exposed
    totals = np.bincount(cell, weight, 4)
    if not totals.all():
        return odds_ratio(totals[np.newaxis] / (weight.mean() if len(weight) else 1))
    signs = np.array([1, -1, -1, 1])
    influence = np.bincount(unit, weight * (signs / totals)[cell])
    return _with_interval(math.exp(signs @ np.log(totals)), float(influence @ influence))


def _with_interval(ratio: float, variance_of_log: float) -> OddsRatio:
    factor = math.exp(ndtri(UPPER) * math.sqrt(variance_of_log))
    return OddsRatio(ratio, (ratio / factor, ratio * factor))
