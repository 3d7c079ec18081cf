"""Events packed into one integer each, so that a single sort orders them and finds the repeats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

EventKeys = NDArray[np.int64]
CHUNK = 1 << 20  # codes that are renumbered at once, which bounds the copy


@dataclass(frozen=True)
class KeyLayout:
    """From the highest bits down: the row, the days since `oldest`, and the code."""

    oldest: int  # in days before the cut-off
    code_bits: int

    @classmethod
    def fitting(cls, oldest: int, codes: int) -> Self:
        return cls(oldest, codes.bit_length())

    @property
    def row_shift(self) -> int:
        return self.oldest.bit_length() + self.code_bits

    def pack(self, row: ArrayLike, days_before: ArrayLike) -> EventKeys:
        """Keys with no code yet: `pack(...) | code` is an event."""
        since_oldest = self.oldest - np.asarray(days_before, np.int64)
        return np.asarray(row, np.int64) << self.row_shift | since_oldest << self.code_bits

    def code(self, keys: EventKeys) -> NDArray[np.int32]:
        return (keys & (1 << self.code_bits) - 1).astype(np.int32)

    def days_before(self, keys: EventKeys) -> NDArray[np.int32]:
        return self.oldest - ((keys & (1 << self.row_shift) - 1) >> self.code_bits).astype(np.int32)

    def indptr(self, keys: EventKeys, low: int, high: int) -> NDArray[np.int64]:
        """Where each of the rows `low` to `high`, both included, starts in sorted keys."""
        return np.searchsorted(keys, np.arange(low, high + 1) << self.row_shift)


def once_each(keys: EventKeys, amounts: ArrayLike = 1) -> tuple[EventKeys, NDArray[np.float32]]:
    """The distinct keys in order, each with its largest amount."""
    amounts = np.atleast_1d(np.asarray(amounts, np.float32))
    order = np.argsort(keys) if (amounts != amounts[:1]).any() else None  # several times slower than a sort
    keys = np.sort(keys) if order is None else keys[order]
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    if order is None:
        return keys[first], amounts[:1].repeat(np.count_nonzero(first))
    return keys[first], np.maximum.reduceat(np.broadcast_to(amounts, len(keys))[order], np.flatnonzero(first))


def mean_values(distinct: EventKeys, keys: EventKeys, values: ArrayLike) -> NDArray[np.float32]:
    """For each of the sorted `distinct` keys, the mean of its values that are not NaN."""
    values = np.broadcast_to(np.asarray(values, np.float32), len(keys))
    known = np.flatnonzero(~np.isnan(values))
    known = known[np.argsort(keys[known])]  # a search is far quicker in order
    event = np.searchsorted(distinct, keys[known])
    sums, counts = (np.bincount(event, weights, len(distinct)) for weights in (values[known], None))
    return np.divide(sums, counts, out=np.full(len(distinct), np.nan), where=counts > 0).astype(np.float32)


def drop_unused(codes: Sequence[str], code: NDArray[np.int32]) -> list[str]:
    """The codes that occur. `code` is changed in place, to index them."""
    used = np.zeros(len(codes), bool)
    used[code] = True
    renumbered = np.cumsum(used, dtype=np.int32) - 1
    for start in range(0, len(code), CHUNK):
        code[start : start + CHUNK] = renumbered[code[start : start + CHUNK]]
    return [codes[index] for index in np.flatnonzero(used).tolist()]
