"""Each patient as days with events, in batches that any framework's network can take."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.histories import Histories
from ..core.model import State
from .matrix import Demographics
from .values import ValueScale
from .vocabulary import Vocabulary

POOL = 8  # batches' worth of patients that are sorted by length together
MEAN_VISITS, MEAN_PADDING = 128, 8  # the most in a full batch, for each patient; else it has fewer patients
MAX_VISITS = 512


class VisitBatch(NamedTuple):
    """Visits are padded on the right, so a patient's oldest comes first. Events are not padded."""

    rows: NDArray[np.int64]  # patients: their places in the histories
    static: NDArray[np.float32]  # patients x 2: age and sex, as from Demographics
    mask: NDArray[np.bool_]  # patients x visits: False for padding
    days_before: NDArray[np.float32]  # patients x visits
    patient: NDArray[np.int64]  # events: its place in the batch
    visit: NDArray[np.int64]  # events: its place among its patient's visits
    code: NDArray[np.int32]  # events: its place in the vocabulary
    value: NDArray[np.float32]  # events: as from ValueScale, and 0 where it has none

    @property
    def cell(self) -> NDArray[np.int64]:
        """For each event, its visit's place in `mask.ravel()`."""
        return self.patient * self.mask.shape[1] + self.visit


@dataclass(frozen=True, eq=False)
class Visits:
    events: Histories  # those that are seen, with codes that index the vocabulary
    visit: NDArray[np.int32]  # for each of them, as in a batch
    value: NDArray[np.float32]
    lengths: NDArray[np.int64]  # patients: how many visits
    static: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.lengths)

    def batches(self, size: int, rng: np.random.Generator | None = None) -> Iterator[VisitBatch]:
        """Every patient once, among others of like length. Give `rng` in training.

        Length goes with the label, so with `rng` patients are sorted only within shuffled pools.
        """
        pools = [np.arange(len(self))]
        if rng is not None:
            pools = np.array_split(rng.permutation(len(self)), max(round(len(self) / (POOL * size)), 1))
        groups = [rows for pool in pools for rows in self._by_length(pool, size)]
        for group in range(len(groups)) if rng is None else rng.permutation(len(groups)):
            yield self.batch(groups[group])

    def batch(self, rows: NDArray[np.int64]) -> VisitBatch:
        """These patients. One with no event gets one empty visit, on the cut-off day."""
        starts = self.events.indptr[rows]
        counts = self.events.indptr[rows + 1] - starts
        patient = np.repeat(np.arange(len(rows)), counts)
        events = np.arange(len(patient)) + (starts - np.cumsum(counts) + counts)[patient]
        visit, lengths = self.visit[events].astype(np.int64), np.maximum(self.lengths[rows], 1)
        mask = np.arange(lengths.max()) < lengths[:, np.newaxis]
        days_before = np.zeros(mask.shape, np.float32)
        days_before[patient, visit] = self.events.days_before[events]
        code, value = self.events.code[events], self.value[events]
        return VisitBatch(rows, self.static[rows], mask, days_before, patient, visit, code, value)

    def _by_length(self, rows: NDArray[np.int64], size: int) -> Iterator[NDArray[np.int64]]:
        """The longest first. A few long histories do not pad many short ones."""
        rows = rows[np.argsort(-self.lengths[rows], kind="stable")]
        while len(rows):
            lengths = self.lengths[rows[:size]]
            padded = lengths[0] * np.arange(1, len(lengths) + 1)
            fits = (padded <= size * MEAN_VISITS) & (padded - np.cumsum(lengths) <= size * MEAN_PADDING)
            count = max(int(fits.sum()), 1)
            yield rows[:count]
            rows = rows[count:]


@dataclass
class TimedVisits:
    """`Visits` over the codes that training saw. Here a visit is any day with such a code, of any kind."""

    max_visits: int = MAX_VISITS  # older ones are left out
    vocabulary: Vocabulary = Vocabulary()
    values: ValueScale = field(default_factory=ValueScale)
    demographics: Demographics = field(default_factory=Demographics)

    def fit(self, histories: Histories) -> None:
        self.vocabulary = Vocabulary.of(histories)
        self.values.fit(histories)
        self.demographics.fit(histories)

    def transform(self, histories: Histories) -> Visits:
        events = self.vocabulary.align(histories)
        visit, lengths = _numbered(events)
        if lengths.max(initial=0) > self.max_visits:
            events = events.where(visit >= (lengths - self.max_visits)[events.row])
            visit, lengths = _numbered(events)
        value = np.broadcast_to(np.float32(0), len(visit))
        if events.has_values:
            value = np.nan_to_num(self.values.transform(events), copy=False)
        return Visits(events, visit, value, lengths, self.demographics.transform(histories))

    def state(self) -> State:
        return {
            "codes": list(self.vocabulary.codes),
            "values": self.values.state(),
            "demographics": self.demographics.state(),
        }

    def restore(self, state: State) -> None:
        self.vocabulary = Vocabulary(state["codes"])
        self.values.restore(state["values"])
        self.demographics.restore(state["demographics"])


def _numbered(histories: Histories) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Each event's visit, and each patient's number of them."""
    opens = np.append(np.diff(histories.days_before, prepend=np.int32(-1)) != 0, True)
    opens[histories.indptr] = True
    number = np.cumsum(opens, dtype=np.int32)
    first = number[histories.indptr]
    return number[:-1] - np.repeat(first[:-1], np.diff(histories.indptr)), np.diff(first).astype(np.int64)
