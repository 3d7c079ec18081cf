"""For each patient, the codes that move the score most: by how much it would differ without their records."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.histories import Histories
from ..features.removals import settled, touched

MOST_CELLS = 2_000_000  # events x targets of the patients who are dealt with at once


@dataclass(frozen=True, eq=False)
class Reasons:
    """Each is patients x targets x places, with the largest effect first."""

    code: NDArray[np.int32]  # index into the histories' codes; -1 where no more codes move the score
    effect: NDArray[np.float64]  # the score, minus the score without the code
    value: NDArray[np.float32]  # the code's last value, or NaN


def reasons(
    without: Callable[[Histories], NDArray[np.float64]], histories: Histories, scores: NDArray, count: int
) -> Reasons:
    """`without` gives the scores of each pair of a code and a patient, as `rescored` does."""
    shape = (*scores.shape, count)
    found = Reasons(np.full(shape, -1, np.int32), np.full(shape, np.nan), np.full(shape, np.nan, np.float32))
    batch_of = histories.indptr[1:] * scores.shape[1] // MOST_CELLS
    for batch in np.split(np.arange(len(histories)), np.flatnonzero(np.diff(batch_of)) + 1):
        own = histories[batch]
        (codes, rows), after = touched(own, own.code), without(own)
        before, last = scores[batch][rows], last_values(own)
        for target, effect in enumerate((before - settled(after, before)).T):
            order = np.lexsort((-np.abs(effect), rows))
            place = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
            kept = (place < count) & (effect[order] != 0)
            cells, chosen = (batch[rows[order[kept]]], target, place[kept]), order[kept]
            found.code[cells], found.effect[cells], found.value[cells] = (
                codes[chosen],
                effect[chosen],
                last[chosen],
            )
    return found


def last_values(histories: Histories) -> NDArray[np.float32]:
    """For each pair of a code and a patient who has it, or NaN."""
    codes, rows = touched(histories, histories.code)
    measured, last = histories.where(~np.isnan(histories.value)), np.full(len(rows), np.nan, np.float32)
    keys = measured.code.astype(np.int64) * len(histories) + measured.row
    last[np.searchsorted(codes * len(histories) + rows, keys)] = measured.value  # the newest is assigned last
    return last
