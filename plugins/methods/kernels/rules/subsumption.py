"""FeatureMine's test of redundancy.

For a class, one pattern subsumes another if it has all the other's patients in the class, and no more of them
outside it. The patterns kept so far are indexed by patient, so a pattern is compared only with those that share
four of its patients, and these are found 64 at a time.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from harness import Sequences

from ..patterns import Patterns, lowest_bit, match

ONE = np.uint64(1)
INDEXED_WORDS = 64  # the index holds the class's first 4,096 patients
Words = NDArray[np.uint64]


def unsubsumed(
    patterns: Patterns, sequences: Sequences, labels: NDArray[np.integer], label: int
) -> NDArray[np.bool_]:
    """Whether each pattern stays, for this class. Of those with the same patients, the simplest does."""
    inside, outside = match(sequences[labels == label], patterns), match(sequences[labels != label], patterns)
    members = patterns.counts[:, label]
    order = patterns.order_by(patterns.patients - members, -members)  # each after any that subsumes it
    indexed = 64 * min(inside.shape[1], INDEXED_WORDS)
    index = np.zeros((indexed + 1, len(patterns) // 64 + 1), np.uint64)
    kept = np.empty(len(patterns), np.int64)
    count = _sift(inside, outside, order, index, np.zeros(indexed + 1, np.int64), kept)
    return np.bincount(kept[:count], minlength=len(patterns)) > 0


@njit(cache=True)
def _sift(
    inside: Words,
    outside: Words,
    order: NDArray[np.intp],
    index: Words,
    load: NDArray[np.int64],
    kept: NDArray[np.int64],
) -> int:
    """Bit k of `index[patient]` says that `kept[k]` has that patient, and `load` counts those bits.

    The last row stands for a patient whom every pattern has.
    """
    anybody, count = len(index) - 1, 0

    def within(rows: Words, one: int, other: int) -> bool:
        for part in range(rows.shape[1]):  # noqa: SIM110 (numba has no generator expressions)
            if rows[one, part] & ~rows[other, part]:
                return False
        return True

    for pattern in order:
        a = b = c = d = anybody  # its patients whom the fewest kept patterns have
        for part in range(anybody // 64):
            word = inside[pattern, part]
            while word:
                patient = 64 * part + lowest_bit(word)
                word &= word - ONE
                if load[patient] < load[a]:
                    a, patient = patient, a
                if load[patient] < load[b]:
                    b, patient = patient, b
                if load[patient] < load[c]:
                    c, patient = patient, c
                if load[patient] < load[d]:
                    d = patient

        subsumed = False
        for part in range((count + 63) // 64):
            word = index[a, part] & index[b, part] & index[c, part] & index[d, part]
            while word and not subsumed:
                other = kept[64 * part + lowest_bit(word)]
                subsumed = within(outside, other, pattern) and within(inside, pattern, other)
                word &= word - ONE
            if subsumed:
                break
        if subsumed:
            continue

        bit = ONE << np.uint64(count & 63)
        for part in range(anybody // 64 + 1):
            word = inside[pattern, part] if part < anybody // 64 else ONE
            while word:
                patient = 64 * part + lowest_bit(word)
                index[patient, count >> 6] |= bit
                load[patient] += 1
                word &= word - ONE
        kept[count] = pattern
        count += 1
    return count
