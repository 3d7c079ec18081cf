"""Where no patient has two visits, an item's bitmaps are one bit a patient, and 64 patients share a word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness import Sequences

from .bits import ALL, ONE, Words, count_bits, kernel, u


class Columns(NamedTuple):
    """The last three have a row for each depth of the search, and describe the pattern there."""

    bits: Words  # items x words
    word: Words  # the pattern's patients, without the words that are zero
    where: NDArray[np.uint32]  # each word's column in `bits`
    bound: NDArray[np.int64]  # class c owns words bound[c]:bound[c + 1]


def are_sets(sequences: Sequences) -> bool:
    return bool(np.diff(sequences.indptr).max(initial=0) <= 1)


def pack(sets: Sequences, item_of: NDArray[np.int32], place: NDArray[np.int64], words: int) -> Words:
    """Items x words, with patient i at bit `place[i]`. The last row has every patient and stands for no item."""
    bits = np.zeros((item_of.max(initial=-1) + 2, words), np.uint64)
    place = np.repeat(place, np.diff(sets.visits.indptr[sets.indptr]))
    where = item_of[sets.visits.indices] * np.int64(words) + (place >> 6)
    np.add.at(bits.reshape(-1), where, ONE << (place & 63).view(np.uint64))
    bits[-1] = ALL
    return bits


def columns(
    sets: Sequences, item_of: NDArray[np.int32], labels: NDArray[np.integer], classes: int, depth: int
) -> Columns:
    """Each class has words of its own."""
    bound = np.append(0, np.cumsum((np.bincount(labels, minlength=classes) + 63) // 64))
    place = np.empty(len(labels), np.int64)
    for label in range(classes):
        rows = np.flatnonzero(labels == label)
        place[rows] = 64 * bound[label] + np.arange(len(rows))
    words = bound[-1]
    return Columns(
        pack(sets, item_of, place, words),
        np.full((depth, words), ALL),
        np.tile(np.arange(words, dtype=np.uint32), (depth, 1)),
        np.tile(bound, (depth, 1)),
    )


@kernel
def intersect(columns: Columns, item: int, depth: int) -> None:
    """Add one item to the pattern at `depth - 1`."""
    bits, word, where, bound = columns
    kept = u(0)
    for label in range(bound.shape[1] - 1):
        for index in range(u(bound[depth - 1, label]), u(bound[depth - 1, label + 1])):
            where[depth, kept] = column = where[depth - 1, index]
            word[depth, kept] = shared = word[depth - 1, index] & bits[item, column]
            kept += u(shared != 0)
        bound[depth, label + 1] = kept


@kernel
def count_shared(
    columns: Columns, extensions: NDArray[np.int32], depth: int, tally: NDArray[np.int64]
) -> None:
    """`tally[class, extension]` becomes the number of the pattern's patients who have that item too."""
    bits, word, where, bound = columns
    items = len(bits) - 1
    for label in range(len(tally)):
        begin, end = u(bound[depth, label]), u(bound[depth, label + 1])
        for extension in extensions:
            item, total = u(extension - items if depth else extension), 0
            for index in range(begin, end):
                total += count_bits(word[depth, index] & bits[item, where[depth, index]])
            tally[label, u(extension)] = total
