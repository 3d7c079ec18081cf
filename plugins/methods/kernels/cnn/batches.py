"""Lays patients' grids out as the little work that they need, in the few shapes that get compiled.

No kernel spans rows, and up to the second activation a pair of rows is the sum of its two rows. So each
distinct row in a batch is convolved once, whichever patients and codes it belongs to.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

CHUNKS = (16, 64, 256)  # rows convolved in one call: the largest still fits the processor's cache
SLOTS = 8  # patients in a tile


@dataclass(frozen=True)
class Inputs:
    """Patients' grids, with each distinct row kept once."""

    rows: sparse.csr_array  # distinct rows x weeks, the shortest first; row 0 is the empty one
    held: sparse.csr_array  # patients x codes: which of `rows` is there
    static: NDArray[np.float32]  # patients x 2: age and sex

    @classmethod
    def of(cls, grids: sparse.csr_array, weeks: int, static: NDArray[np.float32]) -> Self:
        """From `WeeklyGrid`'s matrix."""
        codes = grids.shape[1] // weeks
        code, week = np.divmod(grids.indices, weeks)
        patient = np.repeat(np.arange(len(static)), np.diff(grids.indptr))
        starts = np.flatnonzero(np.diff(patient * codes + code, prepend=-1))
        every = sparse.csr_array((grids.data, week, np.append(starts, len(week))), (len(starts), weeks))
        examples, number = _distinct(every)
        rows = sparse.vstack([sparse.csr_array((1, weeks), dtype=np.float32), every[examples]], "csr")
        held = (number + 1, code[starts], np.searchsorted(starts, grids.indptr))
        return cls(rows, sparse.csr_array(held, (len(static), codes)), static)

    def __len__(self) -> int:
        return len(self.static)


class Tiles(NamedTuple):
    """A batch's non-empty pairs of rows. Those in a tile have the same codes, so the same dense weights."""

    pair: NDArray[np.int32]  # tiles: its place in the grid
    patient: NDArray[np.int32]  # tiles x slots; a spare slot has the one after the last
    rows: NDArray[np.int32]  # 2 x tiles x slots: among the batch's rows
    static: NDArray[np.float32]


class Batch(NamedTuple):
    chunks: list[NDArray[np.float32]]  # the distinct rows, the empty one first
    tiles: Tiles


def batch(inputs: Inputs, patients: NDArray[np.integer], size: int, min_tiles: int = 0) -> Batch:
    """These patients, padded to `size` with empty ones."""
    held = inputs.held[patients].tocoo()
    used, row = np.unique(np.append(0, held.data), return_inverse=True)
    keys, entry = np.unique(held.col.astype(np.int64) // 2 * size + held.row, return_inverse=True)
    pair, patient = np.divmod(keys, size)
    slot = (np.arange(len(pair)) - np.searchsorted(pair, pair)) % SLOTS
    tile = np.cumsum(slot == 0) - 1

    count = max(bucket(int(tile.max(initial=0)) + 1), min_tiles)
    tiles = Tiles(
        np.zeros(count, np.int32),
        np.full((count, SLOTS), size, np.int32),
        np.zeros((2, count, SLOTS), np.int32),
        padded(inputs.static[patients], size),
    )
    tiles.pair[tile] = pair
    tiles.patient[tile, slot] = patient
    tiles.rows[held.col % 2, tile[entry], slot[entry]] = row[1:]
    return Batch(_chunks(inputs.rows[used].toarray()), tiles)


def bucket(count: int) -> int:
    """The next of 256, 384, 512, 768, ..."""
    count = max(count, 256)
    step = 2 ** (count - 1).bit_length() // 4
    return -(-count // step) * step


def padded(array: NDArray, length: int) -> NDArray:
    """`array` with rows of zeros after it."""
    return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])


def _chunks(rows: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    chunks = []
    while len(rows):
        size = next((size for size in CHUNKS if len(rows) <= 2 * size), CHUNKS[-1])
        chunks.append(padded(rows[:size], size))
        rows = rows[size:]
    return chunks


def _distinct(rows: sparse.csr_array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """One example of each distinct row, the shortest first, and for every row the place of its example."""
    cells = rows.indices.astype(np.int64) << 32 | rows.data.view(np.uint32)
    lengths = np.diff(rows.indptr)
    examples, number = np.zeros(0, np.int64), np.zeros(len(lengths), np.int64)
    for length in np.unique(lengths):
        group = np.flatnonzero(lengths == length)
        whole = cells[rows.indptr[group, None] + np.arange(length)].view(f"V{8 * length}").ravel()
        _, first, inverse = np.unique(whole, return_index=True, return_inverse=True)
        number[group] = len(examples) + inverse
        examples = np.append(examples, group[first])
    return examples, number
