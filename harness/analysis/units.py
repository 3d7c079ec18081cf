"""The tested rows as independent units, and how much a figure varies with which of them were drawn."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.histories import Labelled
from .calibration import Floats
from .statistics import ROUNDING, Estimate

MANY = 30  # degrees of freedom


class Units:
    """Rows with the same `group` are one unit. `rows` are those of every fold, one fold after another.

    Units are numbered by their place in the folds, so no figure depends on the order of the input.
    """

    def __init__(
        self,
        data: Labelled,
        rows: NDArray[np.integer],
        group: NDArray | None = None,
        folds: int = 1,  # in a repeat, that have both classes
        fixed_ratio: bool = False,  # another sample would have the same share of cases
        weight: Floats | None = None,
        repeats: int = 1,
        whole: "Units | None" = None,  # of which these rows are a part; only its share of cases is fixed
    ) -> None:
        self.folds, self.fixed_ratio, self.repeats = folds, fixed_ratio, repeats
        _, first, unit = np.unique(
            rows if group is None else group[rows], return_index=True, return_inverse=True
        )
        self._tested = np.argsort(np.argsort(first))[unit]
        self.of_row = np.full(len(data), -1)
        self.of_row[rows] = self._tested
        self.has_case, self.has_control = (
            np.bincount(self._tested, np.any(data.at_risk[rows] & (data.labels[rows] == ill), axis=1)) > 0
            for ill in (True, False)
        )
        stratum = self.has_case.astype(np.intp)
        sizes = np.bincount(stratum, minlength=2)
        # Each fold's own figure uses up one unit of each class.
        self.correction = (sizes / np.maximum(sizes - folds, 1))[stratum]
        if whole is not None:
            stratum[self._tested] = whole.has_case[whole.of_row[rows]]
        self._stratum = stratum
        self._sizes: NDArray[np.intp] = sizes if whole is None else whole._sizes
        weights = (
            None if weight is None else np.bincount(self._tested, weight[rows]) / np.bincount(self._tested)
        )
        self._degrees = min(_degrees(member, weights, folds) for member in (self.has_case, self.has_control))

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        data: Labelled,
        rows: NDArray[np.integer],
        folds: int,
        repeats: int,
        whole: "Units | None" = None,
    ) -> Self:
        """Patients, joined by their matched sets. `data` is the cohort's, or one target of it."""
        fixed_ratio = cohort.sampling.on_outcome or cohort.sampling.reweight_to is not None
        return cls(data, rows, cohort.unit, folds, fixed_ratio, cohort.weight, repeats, whole)

    def variance(self, influences: Sequence[Floats]) -> float:
        """Of a figure on which the rows of each fold have these influences, with the models held fixed."""
        totals = np.bincount(self._tested, np.concatenate(influences)).astype(float)
        if not self.fixed_ratio:
            return float((self.correction * totals * totals).sum())
        means = np.bincount(self._stratum, totals, 2) / np.maximum(self._sizes, 1)
        totals -= means[self._stratum]
        outside = self._sizes - np.bincount(
            self._stratum, minlength=2
        )  # units of the whole, with no influence
        return float((self.correction * totals * totals).sum() + outside @ (means * means))

    def estimate(self, value: float, variance: float, rough: float = 0, rough_degrees: int = 1) -> Estimate:
        """With few cases the variance is itself unsure, so t is Student's. One large split keeps DeLong's normal.

        `rough` is a further variance with few degrees of freedom, which are pooled by Satterthwaite's rule.
        """
        total, degrees = variance + rough, float(self._degrees)
        if degrees < 1 or not math.isfinite(total):
            return Estimate(value if math.isfinite(value) else None)
        if math.sqrt(rough) > ROUNDING:
            degrees = total**2 / (variance**2 / degrees + rough**2 / rough_degrees)
        return Estimate(value, math.sqrt(total), degrees, normal=self.folds == 1 and degrees >= MANY)


def _degrees(member: NDArray[np.bool_], weights: Floats | None, folds: int) -> float:
    """Of one class. Units of unequal weight count as fewer, by Kish's rule."""
    degrees = int(member.sum()) - folds
    if weights is None or degrees < 1:
        return degrees
    return max(1, degrees * weights[member].mean() ** 2 / np.square(weights[member]).mean())
