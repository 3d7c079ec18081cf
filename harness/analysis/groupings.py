"""Ways to divide a cohort's rows: by sex, by age band and by stratum."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..results.cohort import AGE, SEX
from .calibration import Floats
from .small_counts import SMALL, headcounts, publishable_parts

AGE_BANDS = {"Under 18": 18, "18 to 44": 45, "45 to 64": 65, "65 to 79": 80, "80 and over": np.inf}


@dataclass(frozen=True, eq=False)
class Grouping:
    variable: str
    levels: list[str]
    level: NDArray[np.integer]  # of each row; one past the last where it is unknown

    def sums(self, values: NDArray) -> Floats:
        """For each level, and then for the unknown."""
        return np.bincount(self.level, values, len(self.levels) + 1).astype(float)

    def patients(self, cohort: Cohort, among: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The same, of the patients who have such a row."""
        parts, level = len(self.levels) + 1, self.level[among]
        if cohort.patients < len(cohort):
            level = np.unique(cohort.person[among] * parts + level) % parts
        return np.bincount(level, minlength=parts)

    def nameable(self, cohort: Cohort, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return self.patients(cohort, among) > SMALL

    def publishable(
        self, cohort: Cohort, *classes: NDArray[np.bool_], hidden: NDArray[np.bool_] | bool = False
    ) -> NDArray[np.bool_]:
        """Whether a level's count of these rows may be shown, beside their total and the other levels' counts.

        The unknown are hidden last, since another table may count them.
        """
        counts = [self.sums(headcounts(cohort.person, rows)) for rows in classes]
        order = [*np.argsort(np.sum(counts, axis=0)[:-1], kind="stable").tolist(), len(self.levels)]
        return publishable_parts(*counts, hidden=hidden, order=order)


def by_sex(sex: NDArray[np.integer]) -> Grouping:
    return Grouping(SEX, ["Female", "Male"], np.where(sex < 0, 2, sex))


def by_age(age: NDArray[np.floating]) -> Grouping:
    """A band starts on the birthday. NaN sorts last."""
    return Grouping(AGE, list(AGE_BANDS), np.searchsorted(list(AGE_BANDS.values()), age, "right"))


def by_text(variable: str, values: NDArray[np.str_]) -> Grouping:
    """An empty text is unknown."""
    levels, level = np.unique(np.append(values, ""), return_inverse=True)
    return Grouping(variable, levels[1:].tolist(), (level[:-1] - 1) % len(levels))
