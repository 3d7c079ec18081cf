"""The values of measurements and attributes, on a scale that is learnt from the training rows."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.histories import Histories
from ..core.model import State
from .columns import Column
from .removals import changes_within
from .vocabulary import Vocabulary, by_code

FENCE = 3  # a value counts as at most this many times the span of the middle 80 % beyond that span


@dataclass
class ValueScale:
    """Each event's value in standard deviations from its code's training mean. An absurd one is clipped first."""

    min_patients: int = 1  # leave out codes for which fewer have a value
    vocabulary: Vocabulary = Vocabulary()  # the codes that had values in training
    scales: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 4)))  # low, high, mean, sd

    def fit(self, histories: Histories) -> None:
        measured = _measured(histories)
        self.vocabulary = Vocabulary.of(measured, self.min_patients)
        measured = self.vocabulary.align(measured)
        values = by_code(measured, measured.value)
        scales = [_scale(values.data[start:stop]) for start, stop in pairwise(values.indptr)]
        self.scales = np.reshape(scales, (-1, 4))

    def transform(self, histories: Histories) -> NDArray[np.float32]:
        """One number an event: NaN where it has no value, or its code had none in training."""
        own = np.vstack([self.scales, np.full(4, np.nan)])[self.vocabulary.find(histories.codes)]
        low, high, mean, sd = own.T
        scaled = np.clip(histories.value, low[histories.code], high[histories.code])
        scaled -= mean[histories.code]
        scaled /= sd[histories.code]
        return scaled.astype(np.float32)

    def state(self) -> State:
        return {"codes": list(self.vocabulary.codes), "scales": self.scales}

    def restore(self, state: State) -> None:
        self.vocabulary, self.scales = Vocabulary(state["codes"]), state["scales"]


class Values:
    """A sparse matrix in float32 of the codes that had values in training, scaled as by `ValueScale`.

    Each has a column that is 1 where the patient has a value and 0 where it is missing, and one for the last
    value. A code that some training patient had twice also has the mean, the lowest and the highest. A missing
    value counts as the training mean, which is 0. Without values there are no columns.
    """

    def __init__(self, min_patients: int = 1) -> None:
        self.scale = ValueScale(min_patients)
        self.repeated = np.zeros(0, np.int64)  # places in the scale's vocabulary

    def fit(self, histories: Histories) -> None:
        self.scale.fit(histories)
        values, first = self._by_code(histories)
        self.repeated = np.flatnonzero(
            np.diff(np.searchsorted(first, values.indptr)) < np.diff(values.indptr)
        )

    def transform(self, histories: Histories) -> sparse.csr_array:
        if not len(self.scale.vocabulary):
            return sparse.csr_array((len(histories), 0), dtype=np.float32)
        values, first = self._by_code(histories)
        counts, rows = np.diff(first, append=values.nnz), values.indices[first]
        indptr = np.searchsorted(first, values.indptr).astype(rows.dtype)

        def block(cells: NDArray) -> sparse.csc_array:
            return sparse.csc_array((cells.astype(np.float32), rows, indptr), shape=values.shape)

        total, lowest, highest = (
            how.reduceat(values.data, first) for how in (np.add, np.minimum, np.maximum)
        )
        blocks = [block(np.ones(len(first))), block(values.data[first + counts - 1])]
        blocks += [block(cells)[:, self.repeated] for cells in (total / counts, lowest, highest)]
        return sparse.hstack(blocks, "csc").tocsr()

    def changes(self, histories: Histories) -> sparse.csr_array:
        return changes_within(self.transform, histories)

    def columns(self) -> list[Column]:
        codes, scales = self.scale.vocabulary.codes, self.scale.scales.tolist()

        def column(place: int, summary: str) -> Column:
            low, high, mean, sd = scales[place]
            return Column(codes[place], f"{summary} value", mean, sd, mean, low, high)

        return [
            *(Column(code, "1 if it has a value") for code in codes),
            *(column(place, "last") for place in range(len(codes))),
            *(
                column(place, one)
                for one in ("mean", "lowest", "highest")
                for place in self.repeated.tolist()
            ),
        ]

    def state(self) -> State:
        return {"scale": self.scale.state(), "repeated": self.repeated}

    def restore(self, state: State) -> None:
        self.scale.restore(state["scale"])
        self.repeated = state["repeated"]

    def _by_code(self, histories: Histories) -> tuple[sparse.csc_array, NDArray[np.int64]]:
        """The scaled values, and where each patient's first one of each code is among them."""
        measured = self.scale.vocabulary.align(_measured(histories))
        values = by_code(measured, self.scale.transform(measured))
        opens = np.append(np.diff(values.indices, prepend=-1) != 0, False)
        opens[values.indptr] = True
        return values, np.flatnonzero(opens[:-1])


def _measured(histories: Histories) -> Histories:
    return histories.where(~np.isnan(histories.value)) if histories.has_values else _no_events(histories)


def _no_events(histories: Histories) -> Histories:
    return Histories((), np.zeros_like(histories.indptr), histories.code[:0], histories.days_before[:0])


def _scale(unordered: NDArray[np.float32]) -> tuple[float, float, float, float]:
    """The limits are round numbers that hold the training values, but for those beyond the fences."""
    values = np.sort(unordered).astype(np.float64)
    tenth = min(-(-len(values) // 10), (len(values) - 1) // 2)
    lower, upper = values[tenth], values[-1 - tenth]
    others = np.abs(values[values != lower] - lower)
    if not len(others):
        return lower, lower, lower, 1.0
    span = upper - lower or np.quantile(others, 0.5, method="lower")  # most may be alike, as under a limit
    digits = -int(np.floor(np.log10(span)))
    step = 10.0**-digits
    low = round(np.floor(max(values[0], lower - FENCE * span) / step) * step, digits)
    high = round(np.ceil(min(values[-1], upper + FENCE * span) / step) * step, digits)
    clipped = values.clip(low, high)
    return low, high, clipped.mean(), clipped.std()
