"""The variance of a metric that declares no influence, from resamples of units within each fold."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.predictions import Predictions
from .calibration import Floats
from .units import Units

RESAMPLES = 400  # shared among the folds, whose variances add up
FEWEST_IN_A_FOLD = 10
ENOUGH_CELLS, ENOUGH_CASES = 5_000, 100  # a resample need not be larger than both of these


class Bootstrap:
    """One fold's resamples, which are the same for every method."""

    def __init__(
        self, units: Units, rows: NDArray[np.int64], targets: int, folds: int, seed: Sequence[int]
    ) -> None:
        ids, self._unit = np.unique(units.of_row[rows], return_inverse=True)
        has_case = units.has_case[ids]
        self._seed, self._count = seed, max(FEWEST_IN_A_FOLD, RESAMPLES // folds)
        self._share = min(1, max(ENOUGH_CELLS / (len(rows) * targets), ENOUGH_CASES / max(has_case.sum(), 1)))
        stratum = has_case & units.fixed_ratio
        self._strata = [np.flatnonzero(stratum == which) for which in np.unique(stratum)]
        self._order = np.argsort(self._unit, kind="stable")
        self._sizes = np.bincount(self._unit)
        self._ends = np.cumsum(self._sizes)
        self._correction = units.correction[ids].max()

    def resamples(self, fold: Predictions) -> Iterator[Predictions]:
        random = np.random.default_rng(self._seed)
        draws = [random.choice(one, (self._count, math.ceil(self._share * len(one)))) for one in self._strata]
        for drawn in np.concatenate(draws, axis=1):
            sizes = self._sizes[drawn]
            offsets = np.repeat(self._ends[drawn] - sizes.cumsum(), sizes)
            yield fold[self._order[offsets + np.arange(len(offsets))]]

    def deviations(self, replicates: Floats) -> Floats:
        """Their squares sum to the fold's variance. Resamples of a share of the units vary more, by that share."""
        defined = np.isfinite(replicates)
        if (count := defined.sum()) < 2:
            return np.full(len(replicates), np.nan)
        centred = np.where(defined, replicates - replicates[defined].mean(), 0)
        return centred * math.sqrt(self._correction * self._share / (count - 1))
