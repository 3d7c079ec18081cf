"""Which patients have which patterns, as a bitset of patients for each pattern."""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray

from harness import Sequences

from .bitmaps import NEVER, ONE, Bitmaps, Words, bitmaps, lowest_bit, narrow, no_matches
from .pattern import CODE_BITS, CODE_MASK, Patterns

BLOCK = 512  # patients at a time, so that memory does not grow with their number


def match_blocks(sequences: Sequences, patterns: Patterns) -> Iterator[tuple[slice, Words]]:
    """For each block of patients, their rows and patterns x words, in which bit i is the block's i-th patient.

    Neighbouring patterns share the work on a common prefix.
    """
    steps = np.require(patterns.steps, np.int32, "CW")
    used = np.flatnonzero(np.bincount(steps[steps >= 0] & CODE_MASK))
    item_of = np.full(len(sequences.codes), -1, np.int32)
    item_of[used] = np.arange(len(used))
    depth = steps.shape[1]
    entry_of = np.full((len(used), BLOCK), -1, np.int32)
    patient, entry = np.tile(np.arange(BLOCK, dtype=np.uint32), (depth + 1, 1)), np.empty(BLOCK, np.uint32)
    for begin in range(0, len(sequences), BLOCK):
        rows = slice(begin, min(begin + BLOCK, len(sequences)))
        maps = bitmaps(sequences, item_of, rows)
        size = np.full(depth + 1, rows.stop - begin)
        found = np.zeros((len(steps), (size[0] + 63) // 64), np.uint64)
        _match(maps, steps, item_of, entry_of, patient, entry, size, *no_matches(maps, depth), found)
        yield rows, found


def match(sequences: Sequences, patterns: Patterns) -> Words:
    """Patterns x words, in which bit i is patient i."""
    found = np.empty((len(patterns), (len(sequences) + 63) // 64), np.uint64)
    for rows, block in match_blocks(sequences, patterns):
        found[:, rows.start // 64 : (rows.stop + 63) // 64] = block
    return found


def total_weight(
    sequences: Sequences, patterns: Patterns, weights: NDArray[np.floating]
) -> NDArray[np.float64]:
    """For each patient, the sum of the weights of the patterns that they have."""
    totals, weights = np.zeros(len(sequences)), np.array(weights, np.float64)
    for rows, block in match_blocks(sequences, patterns):
        _add(block, weights, totals[rows])
    return totals


@njit(cache=True, error_model="numpy")
def _match(
    maps: Bitmaps,
    steps: NDArray[np.int32],
    item_of: NDArray[np.int32],
    entry_of: NDArray[np.int32],
    patient: NDArray[np.uint32],
    entry: NDArray[np.uint32],
    size: NDArray[np.int64],
    ends: Words,
    first: NDArray[np.int32],
    found: Words,
) -> None:
    """`patient[depth, :size[depth]]` are those who have the first `depth` items of the pattern in hand."""
    start, item, last = maps.start, maps.item, maps.last
    for one in range(size[0]):
        for index in range(start[one], start[one + 1]):
            entry_of[item[index], one] = index
    ready = 0
    for row in range(len(steps)):
        depth = np.int64(0)
        while depth < ready and steps[row, depth] == steps[row - 1, depth]:
            depth += 1
        ready = depth
        while depth < steps.shape[1] and steps[row, depth] >= 0:
            step = steps[row, depth]
            wanted = np.uint32(item_of[step & CODE_MASK])
            joins = depth > 0 and step >> CODE_BITS == steps[row, depth - 1] >> CODE_BITS
            below, holders = depth + 1, 0
            for index in range(size[depth]):
                one = patient[depth, index]
                held = entry_of[wanted, one]
                patient[below, np.uint32(holders)], entry[np.uint32(holders)] = one, held
                holders += (held >= 0) & (last[np.uint32(max(held, 0))] + joins > first[depth, one])
            size[below] = holders
            # An item that opens the last element needs only to come later, and no bitset is read.
            if joins or (below < steps.shape[1] and steps[row, below] >= 0):
                narrow(maps, patient[below, :holders], entry[:holders], joins, ends, first, below)
                size[below], ready = 0, below
                for index in range(holders):
                    patient[below, size[below]] = one = patient[below, index]
                    size[below] += first[below, one] != NEVER
            depth = below
        for index in range(size[depth]):
            one = patient[depth, index]
            found[row, np.uint32(one >> 6)] |= ONE << np.uint64(one & 63)
    for one in range(size[0]):
        for index in range(start[one], start[one + 1]):
            entry_of[item[index], one] = -1


@njit(cache=True)
def _add(found: Words, weights: NDArray[np.float64], totals: NDArray[np.float64]) -> None:
    for row in range(len(found)):
        for part in range(found.shape[1]):
            word = found[row, part]
            while word:
                totals[np.uint64(64 * part + lowest_bit(word))] += weights[row]
                word &= word - ONE
