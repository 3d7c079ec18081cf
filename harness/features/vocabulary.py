"""The codes that training saw. Matching by name lets a model score records with other codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.histories import Histories


def count_matrix(histories: Histories) -> sparse.csr_array:
    """Patients x `histories.codes`: the number of events, in float32."""
    events = by_code(histories, np.ones(len(histories.code), np.float32))
    events.sum_duplicates()
    return events.tocsr()


def recency_matrix(histories: Histories) -> sparse.csr_array:
    """Patients x `histories.codes`: 1 / (1 + the days since the last event), in float32."""
    events = by_code(histories, 1 / (1 + histories.days_before.astype(np.float32)))
    last = np.diff(events.indices, append=-1) != 0
    last[events.indptr[1:][events.indptr[1:] > 0] - 1] = True
    events.data *= last
    events.eliminate_zeros()
    return events.tocsr()


def by_code(histories: Histories, values: NDArray[np.floating]) -> sparse.csc_array:
    """One entry an event. Transposing is a counting sort: it brings a patient's repeats together, oldest first."""
    indptr = histories.indptr.astype(np.int32 if len(values) < 2**31 else np.int64)
    return sparse.csr_array(
        (values, histories.code, indptr), shape=(len(histories), len(histories.codes))
    ).tocsc()


@dataclass(frozen=True)
class Vocabulary:
    codes: Sequence[str] = ()

    @classmethod
    def of(cls, histories: Histories, min_patients: int = 1) -> Self:
        """The codes that enough of these patients have, sorted."""
        holders = histories.code if min_patients <= 1 else count_matrix(histories).indices
        enough = np.bincount(holders, minlength=len(histories.codes)) >= max(min_patients, 1)
        return cls(sorted(histories.codes[index] for index in np.flatnonzero(enough).tolist()))

    def __len__(self) -> int:
        return len(self.codes)

    def find(self, names: Sequence[str]) -> NDArray[np.int32]:
        """Each name's position here, or -1."""
        position = {name: index for index, name in enumerate(self.codes)}
        return np.array([position.get(name, -1) for name in names], np.int32)

    def align(self, histories: Histories) -> Histories:
        """The same patients with `code` indexing this vocabulary. Events with other codes are left out."""
        code = self.find(histories.codes)[histories.code]
        return replace(histories, codes=self.codes, code=code).where(code >= 0)
