"""Each patient as visits in date order, and each visit as a set of codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.histories import Histories, RowSelector
from ..core.model import State
from .columns import Column
from .vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Sequences:
    """`sequences[rows]` selects patients."""

    codes: Sequence[str]
    indptr: NDArray[np.int64]  # patient i owns rows indptr[i]:indptr[i + 1] of `visits`, oldest first
    visits: sparse.csr_array  # visits x codes, Boolean

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def __getitem__(self, rows: RowSelector) -> Self:
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        counts = self.indptr[chosen + 1] - self.indptr[chosen]
        indptr = np.append(0, np.cumsum(counts))
        visits = np.repeat(self.indptr[chosen] - indptr[:-1], counts) + np.arange(indptr[-1])
        return replace(self, indptr=indptr, visits=self.visits[visits])

    def tolist(self) -> list[list[list[str]]]:
        """For each patient, for each visit, the names of its codes."""
        names = [self.codes[index] for index in self.visits.indices.tolist()]
        visits = [names[start:stop] for start, stop in pairwise(self.visits.indptr.tolist())]
        return [visits[start:stop] for start, stop in pairwise(self.indptr.tolist())]


@dataclass
class VisitSequences:
    """`Sequences` over the codes that training saw. Here a visit is any day with such a code, of any kind."""

    ordered: bool = True  # False merges a patient's visits into one: the set of codes
    vocabulary: Vocabulary = Vocabulary()

    def fit(self, histories: Histories) -> None:
        self.vocabulary = Vocabulary.of(histories)

    def transform(self, histories: Histories) -> Sequences:
        known = self.vocabulary.align(histories)
        events = len(known.code)
        opens_visit = np.zeros(events + 1, bool)
        opens_visit[known.indptr] = True
        if self.ordered:
            opens_visit[1:events] |= known.days_before[1:] != known.days_before[:-1]
        bounds = np.flatnonzero(opens_visit)
        index = sparse.get_index_dtype(maxval=events)
        visits = sparse.csr_array(
            (np.ones(events, bool), known.code.astype(index), bounds.astype(index)),
            shape=(len(bounds) - 1, len(known.codes)),
        )
        visits.sum_duplicates()
        return Sequences(known.codes, np.searchsorted(bounds, known.indptr), visits)

    def columns(self) -> list[Column]:
        return [Column(code, "1 if recorded") for code in self.vocabulary.codes]

    def state(self) -> State:
        return {"codes": list(self.vocabulary.codes)}

    def restore(self, state: State) -> None:
        self.vocabulary = Vocabulary(state["codes"])
