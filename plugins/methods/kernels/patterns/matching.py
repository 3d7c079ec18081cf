"""Which patients have which patterns, as a bitset of patients for each pattern."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from harness import Sequences

from .bitmaps import NEVER, Bitmaps, bitmaps, narrow, no_matches
from .bits import ONE, Words, greater_bits, kernel, lowest_bit
from .columns import are_sets, pack
from .pattern import CODE_BITS, CODE_MASK, Patterns

BLOCK = 512  # patients at a time, so that memory does not grow with their number
Ints = NDArray[np.int32]


class _Block(NamedTuple):
    entry_of: NDArray[np.uint32]  # items x patients
    last: Ints  # items x patients: the last visit that holds it, or -1
    patients: NDArray[np.uint32]  # room for `narrow`'s arguments
    entries: NDArray[np.uint32]


def match_blocks(sequences: Sequences, patterns: Patterns) -> Iterator[tuple[slice, Words]]:
    """For each block of patients, their rows and patterns x words, in which bit i is the block's i-th patient."""
    steps = patterns.steps
    used = np.flatnonzero(np.bincount(steps[steps >= 0] & CODE_MASK))
    item_of = np.full(len(sequences.codes), -1, np.int32)
    item_of[used] = np.arange(len(used))
    steps = np.where(
        steps < 0, -1, steps & ~CODE_MASK | np.append(item_of, 0)[np.maximum(steps, 0) & CODE_MASK]
    )
    steps = np.ascontiguousarray(steps, np.int32)
    itemsets = steps.max(initial=0) <= CODE_MASK and are_sets(sequences)
    table = 0 if itemsets else len(used), BLOCK
    block = _Block(np.empty(table, np.uint32), np.full(table, -1, np.int32), *np.empty((2, BLOCK), np.uint32))
    for begin in range(0, len(sequences), BLOCK):
        rows = slice(begin, min(begin + BLOCK, len(sequences)))
        part = sequences[rows]
        found = np.empty((len(steps), (len(part) + 63) // 64), np.uint64)
        if itemsets:
            _match_sets(pack(part, item_of, np.arange(len(part)), found.shape[1]), steps, found)
        else:
            maps = bitmaps(part, item_of)
            _match(maps, steps, block, *no_matches(maps, steps.shape[1], BLOCK), found)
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


@kernel
def _match_sets(bits: Words, steps: Ints, found: Words) -> None:
    for row in range(len(steps)):
        for part in range(found.shape[1]):
            word = bits[steps[row, 0], part]
            for index in range(1, steps.shape[1]):
                word &= bits[steps[row, index], part]
            found[row, part] = word


@kernel
def _match(maps: Bitmaps, steps: Ints, block: _Block, ends: Words, first: Ints, found: Words) -> None:
    """Neighbouring patterns share the work on a common prefix: `ends` and `first` hold it up to depth `ready`."""
    entry_of, last, patients, entries = block
    for patient in range(len(maps.offset)):
        for entry in range(maps.start[patient], maps.start[patient + 1]):
            entry_of[maps.item[entry], patient], last[maps.item[entry], patient] = entry, maps.last[entry]
    ready = 0
    for row in range(len(steps)):
        shared = int64(0)
        while shared < ready and steps[row, shared] == steps[row - 1, shared]:
            shared += 1
        size = steps.shape[1]
        while steps[row, size - 1] < 0:
            size -= 1
        ready = min(shared, size - 1)
        for depth in range(ready, size):
            item = steps[row, depth] & CODE_MASK
            joins = depth > 0 and steps[row, depth] >> CODE_BITS == steps[row, depth - 1] >> CODE_BITS
            held, begun = last[item], first[depth]
            if joins:
                for part in range(found.shape[1]):
                    found[row, part] = ~greater_bits(begun[64 * part :], held[64 * part :])
            else:
                for part in range(found.shape[1]):
                    found[row, part] = greater_bits(held[64 * part :], begun[64 * part :])
                if depth == size - 1:
                    break  # an item that opens the last element needs only to come later
            holders = 0
            for part in range(found.shape[1]):
                word = found[row, part]
                while word:
                    patients[holders] = patient = 64 * part + lowest_bit(word)
                    entries[holders] = entry_of[item, patient]
                    holders += 1
                    word &= word - ONE
            ready = depth + 1
            for patient in range(64 * found.shape[1]):
                first[ready, patient] = NEVER
            narrow(maps, patients[:holders], entries[:holders], joins, ends, first, ready)
            for patient in patients[:holders]:
                found[row, patient >> 6] ^= np.uint64(first[ready, patient] == NEVER) << np.uint64(
                    patient & 63
                )
    for patient in range(len(maps.offset)):
        for entry in range(maps.start[patient], maps.start[patient + 1]):
            last[maps.item[entry], patient] = -1


@kernel
def _add(found: Words, weights: NDArray[np.float64], totals: NDArray[np.float64]) -> None:
    for row in range(len(found)):
        for part in range(found.shape[1]):
            word = found[row, part]
            while word:
                totals[np.uint64(64 * part + lowest_bit(word))] += weights[row]
                word &= word - ONE
