"""Depth-first search for frequent patterns, counted by class.

A pattern grows by an item that opens a later element or joins the last. One pass over the bitmaps of the
patients who have it counts every extension at once, and a second hands those patients on to the frequent ones.
Where nobody has two visits, the counts come from intersecting bitsets of patients instead.
"""

from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from harness import Sequences

from ..compilation import cached_njit
from .bitmaps import Bitmaps, bitmaps, narrow, no_matches
from .bits import Words, kernel, u
from .columns import Columns, are_sets, columns, count_shared, intersect
from .pattern import CODE_BITS, Patterns

Ints = NDArray[np.int32]
Indices = NDArray[np.uint32]


class Shape(NamedTuple):
    items: int  # in all
    elements: int
    width: int  # items in one element


class _Stack(NamedTuple):
    """A row for each depth. Extension `item` opens an element, and extension `item + items` joins one."""

    step: Ints  # the last item, as `element << CODE_BITS | code`
    width: Ints  # of the last element
    frequent: Ints  # the frequent extensions, ascending
    size: Ints  # how many there are
    pending: Ints  # how many are still to be grown
    bound: NDArray[np.int64]  # the i-th owns bound[i]:bound[i + 1] of the next two
    patient: Indices
    entry: Indices
    ends: Words
    first: Ints


def mine(
    sequences: Sequences,
    labels: NDArray[np.integer],
    min_counts: NDArray[np.integer],
    shape: Shape,
    cap: int,
    needed: NDArray[np.integer] | None = None,
    grow_pure: bool = True,
) -> Patterns | None:
    """The patterns that `min_counts[c]` patients of some class c have. None if over `cap` are kept or grown.

    With `needed`, a pattern that p patients have is kept only if `needed[p, c]` of them are of that class.
    Without `grow_pure`, one whose patients are all of one class is not grown.
    """
    classes, everybody = len(min_counts), np.arange(len(sequences) + 1)
    needed = np.maximum(min_counts, np.zeros((len(everybody), 1), int) if needed is None else needed)
    least = np.where(needed <= everybody[:, None], needed, len(everybody)).min(axis=0)

    # Rarest first: an element then grows by commoner items only, of which there are few.
    visits = np.bincount(sequences.visits.indices, minlength=len(sequences.codes))
    code_of = np.argsort(visits, kind="stable")[np.count_nonzero(visits < least.min()) :].astype(np.int32)
    item_of = np.full(len(visits), -1, np.int32)
    item_of[code_of] = np.arange(len(code_of))
    # The patients go in one of two layouts, and the other stays empty.
    if are_sets(sequences):
        shape, maps = shape._replace(elements=1), bitmaps(sequences[:0], item_of)
        packed = columns(sequences, item_of, labels, classes, shape.items)
    else:
        maps = bitmaps(sequences, item_of)
        packed = columns(sequences[:0], item_of, labels[:0], classes, shape.items)

    depth, extensions, room = shape.items, 2 * len(code_of), max(2 * maps.start[-1], len(sequences))
    stack = _Stack(
        np.full(depth, -1, np.int32),
        np.zeros(depth, np.int32),
        np.empty((depth + 1, extensions), np.int32),
        np.zeros(depth + 1, np.int32),
        np.zeros(depth + 1, np.int32),
        np.zeros((depth + 1, extensions + 1), np.int64),
        np.empty((depth, room), np.uint32),
        np.empty((depth, room), np.uint32),
        *no_matches(maps, depth, len(sequences)),
    )
    stack.patient[0, : len(sequences)] = everybody[:-1]
    steps, counts = np.empty((cap, depth), np.int32), np.empty((cap, classes), np.int32)
    tally, cursor = np.zeros((classes, extensions), np.int64), np.full((1, extensions), -1)
    selection = labels.astype(np.uint32), least, np.ascontiguousarray(needed, np.int64), grow_pure
    found = _search(maps, packed, stack, code_of, shape, *selection, tally, cursor, steps, counts)
    return None if found < 0 else Patterns(steps[:found].copy(), counts[:found].copy())


@kernel
def _search(
    maps: Bitmaps,
    packed: Columns,
    stack: _Stack,
    code_of: Ints,
    shape: Shape,
    labels: Indices,
    least: NDArray[np.int64],
    needed: NDArray[np.int64],
    grow_pure: bool,
    tally: NDArray[np.int64],
    cursor: NDArray[np.int64],
    steps: Ints,
    counts: Ints,
) -> int:
    step, width, frequent, size, pending, bound, patient, entry, ends, first = stack
    items, classes, as_sets = len(code_of), len(least), packed.bits.shape[1] > 0
    found = grown = depth = begin = int64(0)  # a literal would compile what it is passed to twice
    end, extension, item = len(labels), -1, items
    while True:
        # The pattern step[:depth] is had by patient[depth, begin:end]. Its extensions go in row depth + 1.
        patients, below = patient[depth, begin:end], depth + 1
        element = step[depth - 1] >> CODE_BITS if depth else -1
        opens, joins = element + 1 < shape.elements, depth > 0 and width[depth] < shape.width

        # An extension can be frequent only if it was for the parent.
        candidates = 0
        for index in range(size[depth] if depth else items):
            other = frequent[depth, index] if depth else index
            if opens and other < items:
                frequent[below, candidates] = other
                candidates += 1
        for index in range(size[depth] if joins else 0):
            other = frequent[depth, index]
            if other > extension and (other < items or extension >= items):
                frequent[below, candidates] = other if other >= items else other + items
                candidates += 1
        if as_sets:
            count_shared(packed, frequent[below, :candidates], depth, tally)
        elif candidates:
            for label in range(classes):
                for index in range(candidates):
                    tally[label, u(frequent[below, index])] = 0
            _extend(maps, stack, patients, depth, item, opens, joins, labels, tally, np.bool_(False))

        kept = 0
        for index in range(candidates):
            other = frequent[below, index]
            total, is_frequent = 0, False
            for label in range(classes):
                total += tally[label, u(other)]
                is_frequent |= tally[label, u(other)] >= least[label]
            if not is_frequent:
                continue
            wanted, grows = False, below < shape.items
            for label in range(classes):
                wanted |= tally[label, other] >= needed[total, label]
                grows &= grow_pure or tally[label, other] < total
            frequent[below, kept] = other
            bound[below, kept + 1] = bound[below, kept] + total * grows
            cursor[0, other] = bound[below, kept] if grows else -1
            kept += 1
            if wanted:
                if found == len(steps):
                    return -1
                step[depth] = _step(other, element, code_of)
                _write(steps, found, step, below)
                for label in range(classes):
                    counts[found, label] = tally[label, other]
                found += 1
        size[below] = kept
        pending[below] = kept if bound[below, kept] else 0
        if pending[below] and not as_sets:
            _extend(maps, stack, patients, depth, item, opens, joins, labels, cursor, np.bool_(True))
            for index in range(kept):
                cursor[0, frequent[below, index]] = -1

        # Commonest first, so that a search that will pass the cap does so early.
        depth, begin, end = below, 0, 0
        while begin == end:
            while not pending[depth]:
                depth -= 1
                if not depth:
                    return found
            pending[depth] -= 1
            begin, end = bound[depth, pending[depth]], bound[depth, pending[depth] + 1]
        grown += 1
        if grown > len(steps):
            return -1
        extension = frequent[depth, pending[depth]]
        joined = extension >= items
        item = extension - items * joined
        step[depth - 1] = _step(extension, step[depth - 2] >> CODE_BITS if depth > 1 else -1, code_of)
        width[depth] = width[depth - 1] + 1 if joined else 1
        if as_sets:
            intersect(packed, item, depth)
        else:
            narrow(maps, patient[depth, begin:end], entry[depth, begin:end], joined, ends, first, depth)


@cached_njit(inline="always")
def _step(extension: int, element: int, code_of: Ints) -> int:
    opens = extension < len(code_of)
    return (element + opens) << CODE_BITS | code_of[extension if opens else extension - len(code_of)]


@cached_njit(inline="always")
def _write(steps: Ints, row: int, step: Ints, length: int) -> None:
    """Sorted, since the search takes the items of an element in its own order."""
    for index in range(length):
        place = index
        while place and steps[row, place - 1] > step[index]:
            steps[row, place] = steps[row, place - 1]
            place -= 1
        steps[row, place] = step[index]
    for index in range(length, len(step)):
        steps[row, index] = -1


@kernel
def _extend(
    maps: Bitmaps,
    stack: _Stack,
    patients: Indices,
    depth: int,
    last_item: int,
    opens: bool,
    joins: bool,
    labels: Indices,
    slots: NDArray[np.int64],
    deliver: bool,
) -> None:
    """For each extension that each patient has: count it in `slots[class]`, or `deliver` the patient to the
    place in the next row of the stack that `slots[0]` points to, unless that is -1.
    """
    start, item, last, word, offset, bits = maps
    ends, first, to_patient, to_entry = stack.ends, stack.first, stack.patient, stack.entry
    items = u(slots.shape[1] // 2)

    def note(patient: int, label: int, entry: int, extension: int) -> None:
        if not deliver:
            slots[label, extension] += 1
        elif slots[0, extension] >= 0:
            place = u(slots[0, extension])
            to_patient[depth + 1, place], to_entry[depth + 1, place] = patient, entry
            slots[0, extension] += 1

    for patient in patients:
        label, earliest = labels[patient], first[depth, patient]
        begin, end = u(start[patient]), u(start[patient + u(1)])
        entry = begin
        while entry < end and last[entry] > earliest:
            if opens:
                note(patient, label, entry, u(item[entry]))
            entry += u(1)
        if not joins:
            continue
        here, words = word[patient], word[patient + u(1)] - word[patient]
        for later in range(begin, entry):
            source = offset[patient] + np.int64(later) * words
            shared = bits[u(source)] & ends[depth, u(here)]
            for part in range(1, words):
                shared |= bits[u(source + part)] & ends[depth, u(here + part)]
            if shared and item[later] > last_item:
                note(patient, label, later, items + item[later])
        while entry < end and last[entry] == earliest and item[entry] > last_item:
            note(patient, label, entry, items + item[entry])
            entry += u(1)
