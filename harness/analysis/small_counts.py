"""Which counts of real patients may be shown: none from 1 to 10, and none from which such a count follows."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

SMALL, ROUNDING = 10, 1e-6


def is_small(*counts: float) -> bool:
    """Whether any is. A tie, or a patient with several rows, can make a count fractional."""
    return any(1 <= math.ceil(count - ROUNDING) <= SMALL for count in counts)


def patients_among(person: NDArray[np.integer]) -> int:
    return int(np.count_nonzero(np.bincount(person)))


def headcounts(person: NDArray[np.integer], among: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A patient's rows `among` these share a count of one.

    So the sum over any rows is at most their number of patients, and is zero only if there are none.
    """
    return among / np.maximum(np.bincount(person, among), 1)[person]


def publishable_parts(
    *series: ArrayLike, hidden: ArrayLike = False, order: Sequence[int] | None = None
) -> NDArray[np.bool_]:
    """Which parts may be shown, where each series counts the same parts of a total that may be known.

    Subtraction gives the sum of the hidden parts, so more are hidden until that sum is not small and does not
    fix any of them: the first in `order`, or else the smallest.
    """
    counts = np.ceil(np.array(series, float) - ROUNDING)
    unshown = ((counts >= 1) & (counts <= SMALL)).any(axis=0) | np.asarray(hidden, bool)
    for part in np.argsort(counts.sum(axis=0), kind="stable") if order is None else order:
        for exact, whole in zip(series, counts, strict=True):
            fixed = set(whole[unshown].tolist()) - {0} in ({1}, {SMALL})
            if whole[part] and (fixed or is_small(np.asarray(exact)[unshown].sum())):
                unshown[part] = True
    return ~unshown


def publishable_steps(series: Sequence[Sequence[float]], wanted: Iterable[int]) -> set[int]:
    """Places in rising series of counts, taken in turn, that are no small step from the ends or each other."""
    shown = {0, -1}
    for place in wanted:
        if not is_small(*(abs(counts[place] - counts[other]) for counts in series for other in shown)):
            shown.add(place)
    return shown
