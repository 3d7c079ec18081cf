"""A batch as sparse rows, each of which multiplies a table of weights.

"codes" leads into the layers; "direct" and "static" lead straight to the logits. The first two are sums over events,
so each event's part in them is known.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...codes.roll_ups import roll_up
from ..visits import TimedVisits, VisitBatch, Visits
from ..vocabulary import count_matrix

RECENT_DAYS = 120  # an event this old counts as 1 / e of a recent one
AGE_SCALE = 0.2  # centuries
STATIC_COLUMNS = 4


@dataclass(frozen=True, eq=False)
class Paths:
    groups: NDArray[np.int32]  # codes x 4: the rows of the code, its category, its chapter and its system
    scales: NDArray[
        np.float32
    ]  # for each such row: keeps a large group's count from swamping the direct path
    measured: NDArray[np.int32]  # the codes that have values
    mean_age: float

    @classmethod
    def of(cls, builder: TimedVisits, train: Visits) -> Self:
        names = [
            (code, roll_up(code, "category"), roll_up(code, "chapter"), code.partition(":")[0])
            for code in builder.vocabulary.codes
        ]
        groups = np.unique(np.array(names, str), return_inverse=True)[1].reshape(-1, 4).astype(np.int32)
        counts = count_matrix(train.events).log1p() @ _members(groups)
        scales = 1 / np.sqrt(
            np.maximum(counts.power(2).sum(axis=0) / np.maximum((counts > 0).sum(axis=0), 1), 1)
        )
        measured = builder.vocabulary.find(builder.values.vocabulary.codes)
        return cls(groups, scales.astype(np.float32), measured, builder.demographics.mean_age)

    def size(self, path: str) -> int:
        """The rows of its table."""
        return self._spreads[path].shape[1]

    def by_visit(self, batch: VisitBatch, kept: NDArray[np.floating] | float = 1) -> sparse.csr_array:
        """The path "codes". `kept` is dropout's factor for each event."""
        amounts = (_presence_and_value(batch).T * kept).T
        return self._rows("codes", batch, amounts, batch.cell, batch.mask.size)

    def by_patient(self, batch: VisitBatch) -> dict[str, sparse.csr_array]:
        age, sex = (batch.static[:, 0] - self.mean_age / 100) / AGE_SCALE, batch.static[:, 1]
        return {
            "direct": self._rows("direct", batch, _summaries(batch), batch.patient, len(batch.rows)),
            "static": sparse.csr_array(np.column_stack([np.ones_like(age), age, age**2 / 2, 2 * sex - 1])),
        }

    def by_event(self, batch: VisitBatch) -> dict[str, sparse.csr_array]:
        events = np.arange(len(batch.code))
        amounts: dict[str, NDArray] = {"codes": _presence_and_value(batch), "direct": _summaries(batch)}
        return {path: self._rows(path, batch, own, events, len(events)) for path, own in amounts.items()}

    @cached_property
    def _spreads(self) -> dict[str, sparse.csr_array]:
        """From a column for each amount of each code to the rows of a table."""
        members = _members(self.groups)
        scaled = members @ sparse.diags_array(self.scales)
        values = sparse.eye_array(len(self.groups), dtype=np.float32, format="csc")[:, self.measured]
        blocks = {"codes": [members, values], "direct": [scaled, scaled, values, values]}
        return {path: sparse.block_diag(own, "csr") for path, own in blocks.items()}

    def _rows(
        self, path: str, batch: VisitBatch, amounts: NDArray, owner: NDArray, rows: int
    ) -> sparse.csr_array:
        kinds, codes = amounts.shape[1], len(self.groups)
        columns = batch.code[:, np.newaxis] + codes * np.arange(kinds, dtype=np.int32)
        indptr = (kinds * np.searchsorted(owner, np.arange(rows + 1))).astype(np.int32)
        cells = amounts.astype(np.float32).ravel(), columns.ravel(), indptr
        return sparse.csr_array(cells, (rows, codes * kinds)) @ self._spreads[path]


def _members(groups: NDArray[np.int32]) -> sparse.csr_array:
    """Codes x groups. A code that is its own category is in it once."""
    cells = np.ones(groups.size, bool), (np.repeat(np.arange(len(groups)), 4), groups.ravel())
    return sparse.csr_array(cells, (len(groups), groups.max(initial=-1) + 1)).astype(np.float32)


def _presence_and_value(batch: VisitBatch) -> NDArray[np.float32]:
    return np.column_stack([np.ones_like(batch.value), batch.value])


def _summaries(batch: VisitBatch) -> NDArray[np.float64]:
    """Each event's part in its code's log(1 + count), log(1 + recent count), mean value and last value."""
    _, pair, counts = np.unique(batch.patient << 32 | batch.code, return_inverse=True, return_counts=True)
    recent = np.exp(batch.days_before[batch.patient, batch.visit] / -RECENT_DAYS)
    count, recent_count = counts[pair], np.bincount(pair, recent)[pair] + 1e-30
    last = np.zeros(len(counts), np.int64)
    np.maximum.at(last, pair, np.arange(len(pair)))
    return np.column_stack(
        [
            np.log1p(count) / count,
            np.log1p(recent_count) * recent / recent_count,
            batch.value / count,
            batch.value * (last[pair] == np.arange(len(pair))),
        ]
    )
