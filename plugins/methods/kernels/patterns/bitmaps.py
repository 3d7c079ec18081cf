"""For each code that a patient has, the bitset of the visits that hold it.

These are the bitmaps of SPAM (Ayres et al., KDD 2002), stored only where they are not empty and with as many
words as each patient needs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness import Sequences

from .bits import ALL, ONE, Words, kernel, lowest_bit

NEVER = 2**31 - 1


class Bitmaps(NamedTuple):
    """An entry is one patient's one item. A patient's entries descend by last visit, then by item, so those
    that can extend a match come first.
    """

    start: NDArray[np.int64]  # patient i owns entries start[i]:start[i + 1]
    item: NDArray[np.uint32]
    last: NDArray[np.int32]  # the last visit that holds the item
    word: NDArray[np.int64]  # a bitset of patient i has word[i + 1] - word[i] words
    offset: NDArray[np.int64]  # entry e's bitset begins at bits[offset[i] + e * words]
    bits: Words


def bitmaps(sequences: Sequences, item_of: NDArray[np.int32]) -> Bitmaps:
    """`item_of` renumbers the codes, and leaves out those at -1."""
    indptr, bounds = sequences.indptr, sequences.visits.indptr.astype(np.int64)
    items = item_of[sequences.visits.indices]
    words = (np.diff(indptr) + 63) // 64
    most_words = words @ np.minimum(np.diff(bounds[indptr]), len(item_of))
    built = Bitmaps(
        np.zeros(len(indptr), np.int64),
        np.empty(len(items), np.uint32),
        np.empty(len(items), np.int32),
        np.append(0, np.cumsum(words)),
        np.empty(len(words), np.int64),
        np.zeros(most_words, np.uint64),
    )
    _fill(built, indptr, bounds, items, np.full(len(item_of), -1))
    return built


@kernel
def _fill(
    built: Bitmaps,
    indptr: NDArray[np.int64],
    bounds: NDArray[np.int64],
    items: NDArray[np.int32],
    entry_of: NDArray[np.int64],
) -> None:
    start, item, last, word, offset, bits = built
    entries = used = 0
    for patient in range(len(offset)):
        words = word[patient + 1] - word[patient]
        offset[patient] = used - entries * words
        for visit in range(indptr[patient + 1] - indptr[patient] - 1, -1, -1):
            row, known = indptr[patient] + visit, entries
            for event in range(bounds[row], bounds[row + 1]):
                new = items[event]
                if new >= 0 and entry_of[new] < start[patient]:
                    place = entries
                    while place > known and item[place - 1] < new:
                        item[place] = item[place - 1]
                        place -= 1
                    item[place] = new
                    entries += 1
            for entry in range(known, entries):
                entry_of[item[entry]], last[entry] = entry, visit
            for event in range(bounds[row], bounds[row + 1]):
                if items[event] >= 0:
                    where = offset[patient] + entry_of[items[event]] * words + (visit >> 6)
                    bits[where] |= ONE << np.uint64(visit & 63)
        start[patient + 1] = entries
        used = offset[patient] + entries * words


@kernel
def narrow(
    maps: Bitmaps,
    patients: NDArray[np.uint32],
    entries: NDArray[np.uint32],
    joins: bool,
    ends: Words,
    first: NDArray[np.int32],
    depth: int,
) -> None:
    """Add one item, given by each patient's entry for it, to the matches at `depth - 1`.

    `ends[depth]` becomes the bitsets of the visits at which the longer pattern can end, and `first[depth]` the
    earliest of them, or NEVER. The item `joins` the last element, or else opens a later one.
    """
    word, offset, bits = maps.word, maps.offset, maps.bits
    for index in range(len(patients)):
        patient = patients[index]
        begin, words = word[patient], word[patient + 1] - word[patient]
        source = offset[patient] + entries[index] * words
        after, earliest = first[depth - 1, patient] + 1, NEVER
        for part in range(words - 1, -1, -1):
            if joins:
                allowed = ends[depth - 1, begin + part]
            else:
                allowed = ALL << np.uint64(max(after - 64 * part, 0)) if after < 64 * (part + 1) else ~ALL
            ends[depth, begin + part] = found = bits[source + part] & allowed
            if found:
                earliest = 64 * part + lowest_bit(found)
        first[depth, patient] = earliest


def no_matches(maps: Bitmaps, depth: int, patients: int) -> tuple[Words, NDArray[np.int32]]:
    """Room for `narrow`'s `ends` and `first`. The empty pattern, at depth 0, ends before any visit."""
    return np.empty((depth + 1, maps.word[-1]), np.uint64), np.full((depth + 1, patients), -1, np.int32)
