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
    index = np.int32 if len(histories.code) < 2**31 else np.int64
    matrix = sparse.csr_array(
        (
            np.ones(len(histories.code), np.float32),
            histories.code.astype(index),
            histories.indptr.astype(index),
        ),
        shape=(len(histories), len(histories.codes)),
    )
    matrix.sum_duplicates()
    return matrix


@dataclass(frozen=True)
class Vocabulary:
    codes: Sequence[str] = ()

    @classmethod
    def of(cls, histories: Histories, min_patients: int = 1) -> Self:
        """The codes that enough of these patients have, sorted."""
        holders = histories.code if min_patients <= 1 else count_matrix(histories).indices
        enough = np.bincount(holders, minlength=len(histories.codes)) >= max(min_patients, 1)
        return cls(sorted(histories.codes[index] for index in np.flatnonzero(enough)))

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
