"""Pearson's test of a pattern against a class, with no continuity correction.

Of `total` patients, `matched` have the pattern, `size` are of the class and `both` are both.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def chi_square(both: ArrayLike, matched: ArrayLike, size: ArrayLike, total: int) -> NDArray[np.float64]:
    """0 where a margin is empty."""
    a, p, n = (np.asarray(count, np.float64) for count in (both, matched, size))  # int64 would overflow
    margins = p * n * (total - p) * (total - n)
    return total * (total * a - p * n) ** 2 / np.where(margins > 0, margins, np.inf)


def is_significant(
    both: ArrayLike, matched: ArrayLike, size: ArrayLike, total: int, threshold: float
) -> NDArray[np.bool_]:
    """Whether the association is positive, and its chi-square above the threshold."""
    positive = np.multiply(both, total, dtype=np.int64) > np.multiply(matched, size, dtype=np.int64)
    return positive & (chi_square(both, matched, size, total) > threshold)


def significant_counts(sizes: NDArray[np.integer], total: int, threshold: float) -> NDArray[np.int64]:
    """For each `matched` from 0 to `total` and each size, the least `both` that is significant.

    Where none is, it is more than `matched`. This is the miner's `needed`.
    """
    matched, prior = np.arange(total + 1)[:, None], sizes / total
    margin = np.sqrt(threshold * matched * (total - matched) * prior * (1 - prior) / total)
    both = np.rint(matched * prior + margin).astype(np.int64)
    both += ~is_significant(both, matched, sizes, total, threshold)
    return np.where(is_significant(both, matched, sizes, total, threshold), both, matched + 1)
