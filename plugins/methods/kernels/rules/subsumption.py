"""FeatureMine's test of redundancy.

For a class, one pattern subsumes another if it has all the other's patients in the class, and no others outside
it. The patterns kept so far are indexed by patient, so intersecting a few rows of the index leaves the few that
a pattern must be compared with.
"""

import numpy as np
from numpy.typing import NDArray

from harness import Sequences

from ..patterns import ONE, Patterns, Words, kernel, lowest_bit, match, u

INDEXED = 4096  # patients of the class
STRIDE = 64  # words of the index that are intersected at a time


def unsubsumed(
    patterns: Patterns, sequences: Sequences, labels: NDArray[np.integer], label: int
) -> NDArray[np.bool_]:
    """Whether each pattern stays, for this class. Of those with the same patients, the simplest does."""
    rows = np.flatnonzero(labels == label)
    events = np.diff(sequences.visits.indptr[sequences.indptr])
    indexed = rows[:INDEXED]
    indexed[:] = indexed[np.argsort(events[indexed])]  # few codes, few patterns: the best rows to intersect
    inside, outside = match(sequences[rows], patterns), match(sequences[labels != label], patterns)
    members = patterns.counts[:, label]
    order = patterns.order_by(patterns.patients - members, -members)  # each after any that subsumes it
    index = np.zeros((len(indexed) + 1, (len(patterns) // (64 * STRIDE) + 1) * STRIDE), np.uint64)
    kept = np.empty(len(patterns), np.int64)
    count = _sift(
        inside,
        outside,
        order,
        index,
        np.empty(len(indexed) + 4, np.uint32),
        np.empty(STRIDE, np.uint64),
        kept,
    )
    return np.bincount(kept[:count], minlength=len(patterns)) > 0


@kernel
def _sift(
    inside: Words,
    outside: Words,
    order: NDArray[np.intp],
    index: Words,
    patients: NDArray[np.uint32],
    wider: Words,
    kept: NDArray[np.int64],
) -> int:
    """Bit k of `index[patient]` says that `kept[k]` has that patient. The last row has every kept pattern."""
    anybody, count = len(index) - 1, 0
    for pattern in order:
        size = 0
        for part in range((anybody + 63) // 64):
            word = inside[pattern, part]
            while word:
                patients[size] = 64 * part + lowest_bit(word)
                size += 1
                word &= word - ONE
        for spare in range(size, size + 4):
            patients[spare] = anybody

        subsumed, begin = False, u(0)
        while 64 * begin < count and not subsumed:
            for part in range(len(wider)):
                wider[part] = index[anybody, begin + u(part)]
            for at in range(0, size, 4):
                a, b, c, d = patients[at], patients[at + 1], patients[at + 2], patients[at + 3]
                some = u(0)
                for part in range(len(wider)):
                    column = begin + u(part)
                    wider[part] &= index[a, column] & index[b, column] & index[c, column] & index[d, column]
                    some |= wider[part]
                if not some:
                    break
            else:
                for part in range(len(wider)):
                    word = wider[part]
                    while word and not subsumed:
                        other = kept[64 * (np.int64(begin) + part) + lowest_bit(word)]
                        subsumed = _within(outside, other, pattern) and _within(inside, pattern, other)
                        word &= word - ONE
            begin += u(len(wider))

        if not subsumed:
            for patient in patients[: size + 1]:
                index[patient, count >> 6] |= ONE << np.uint64(count & 63)
            kept[count] = pattern
            count += 1
    return count


@kernel
def _within(rows: Words, one: int, other: int) -> bool:
    part = 0
    while part < rows.shape[1] and not rows[one, part] & ~rows[other, part]:
        part += 1
    return part == rows.shape[1]
