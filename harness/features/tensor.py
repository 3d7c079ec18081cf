"""Sparse patient x disease x slice tensors of counts, whose last rows on the disease axis are the targets.

Both builders are used alike. `fit` learns the axes, and `transform` fills in the histories, and the outcomes
when it is given them. Two masks over (row, slice) describe the cells: `history_cells` are known of every
patient, and `outcome_cells` only in training. A cell in neither cannot occur.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.histories import Histories, Labelled
from ..core.kinds import kind_of
from ..core.model import State
from .vocabulary import Vocabulary, count_matrix

Mask = NDArray[np.bool_]

AGE_BANDS = (*(f"age {age}-{age + 9}" for age in range(0, 90, 10)), "age 90+")
SEXES = ("female", "male")
DEMOGRAPHY = ("everybody", *AGE_BANDS, *SEXES)


@dataclass
class AttributeTensor:
    """Each of a patient's counts, repeated in the slices of her age band, her sex and her `attr:` codes.

    One more slice holds everybody, and age and sex count half each. Otherwise a low rank would be spent on
    telling women from men, and a patient with no known attribute would be empty.
    """

    codes: Vocabulary = Vocabulary()
    attributes: Vocabulary = Vocabulary()
    targets: Sequence[str] = ()

    def fit(self, train: Labelled) -> None:
        seen = Vocabulary.of(train.histories).codes
        self.codes = Vocabulary([code for code in seen if kind_of(code) != "attribute"])
        present = [DEMOGRAPHY[group] for group in np.flatnonzero(_demography(train.histories).any(axis=0))]
        self.attributes = Vocabulary(present + [code for code in seen if kind_of(code) == "attribute"])
        self.targets = train.targets

    def transform(self, histories: Histories, outcomes: NDArray | None = None) -> sparse.coo_array:
        outcomes = sparse.csr_array((len(histories), len(self.targets)) if outcomes is None else outcomes)
        counts = sparse.hstack([count_matrix(self.codes.align(histories)), outcomes], "csr", np.float32)
        members = self._members(histories).tocoo()
        copies = counts[members.row].tocoo()
        index = members.row[copies.row], copies.col, members.col[copies.row]
        shape = len(histories), len(self.rows), len(self.slices)
        return sparse.coo_array((copies.data * members.data[copies.row], index), shape)

    @property
    def rows(self) -> list[str]:
        return [*self.codes.codes, *self.targets]

    @property
    def slices(self) -> list[str]:
        return list(self.attributes.codes)

    @property
    def history_cells(self) -> Mask:
        return np.outer(np.arange(len(self.rows)) < len(self.codes), np.ones(len(self.slices), bool))

    @property
    def outcome_cells(self) -> Mask:
        return ~self.history_cells

    def state(self) -> State:
        return {"codes": list(self.codes.codes), "attributes": self.slices, "targets": list(self.targets)}

    def restore(self, state: State) -> None:
        self.codes, self.attributes = Vocabulary(state["codes"]), Vocabulary(state["attributes"])
        self.targets = state["targets"]

    def _members(self, histories: Histories) -> sparse.csr_array:
        """Patients x slices: each patient's weight in the slices that she belongs to."""
        members = count_matrix(self.attributes.align(histories))
        members.data[:] = 1
        weights, columns = _demography(histories), self.attributes.find(DEMOGRAPHY)
        patient, group = np.nonzero(weights * (columns >= 0))
        return members + sparse.csr_array((weights[patient, group], (patient, columns[group])), members.shape)


def _demography(histories: Histories) -> NDArray[np.float32]:
    """Patients x DEMOGRAPHY. An unknown age or sex is in no group."""
    bands = np.clip(np.floor(histories.age / 10), 0, 9)[:, np.newaxis] == np.arange(len(AGE_BANDS))
    sexes = histories.sex[:, np.newaxis] == np.arange(len(SEXES))
    return np.column_stack([np.ones(len(histories)), bands / 2, sexes / 2]).astype(np.float32)


@dataclass
class ProgressionTensor:
    """Two slices on one disease axis: the history, and what is new after it.

    A history code that means a target is counted on that target's row.
    """

    codes: Vocabulary = Vocabulary()  # those that mean no target
    targets: Sequence[str] = ()
    target_codes: Sequence[Sequence[str]] = ()
    held: Sequence[bool] = ()  # for each target, whether some training history has it

    def fit(self, train: Labelled) -> None:
        seen = set(Vocabulary.of(train.histories).codes)
        self.codes = Vocabulary(sorted(seen.difference(*train.target_codes)))
        self.targets, self.target_codes = train.targets, train.target_codes
        self.held = [not seen.isdisjoint(codes) for codes in train.target_codes]

    def transform(self, histories: Histories, outcomes: NDArray | None = None) -> sparse.coo_array:
        past = (count_matrix(histories) @ self._rows_of(histories.codes)).tocoo()
        new = sparse.coo_array((len(histories), len(self.targets)) if outcomes is None else outcomes)
        index = (
            np.concatenate([past.row, new.row]),
            np.concatenate([past.col, len(self.codes) + new.col]),
            np.repeat(np.arange(2, dtype=np.int32), [past.nnz, new.nnz]),
        )
        values = np.concatenate([past.data, new.data], dtype=np.float32)
        return sparse.coo_array((values, index), (len(histories), len(self.rows), 2))

    @property
    def rows(self) -> list[str]:
        return [*self.codes.codes, *self.targets]

    @property
    def slices(self) -> list[str]:
        return ["history", "new"]

    @property
    def history_cells(self) -> Mask:
        return np.outer([True] * len(self.codes) + list(self.held), [True, False])

    @property
    def outcome_cells(self) -> Mask:
        return np.outer(np.arange(len(self.rows)) >= len(self.codes), [False, True])

    def state(self) -> State:
        return {
            "codes": list(self.codes.codes),
            "targets": list(self.targets),
            "target_codes": [list(codes) for codes in self.target_codes],
            "held": list(self.held),
        }

    def restore(self, state: State) -> None:
        self.codes, self.targets = Vocabulary(state["codes"]), state["targets"]
        self.target_codes, self.held = state["target_codes"], state["held"]

    def _rows_of(self, names: Sequence[str]) -> sparse.csr_array:
        """Names x rows: one where a code counts on a row. A code may mean several targets."""
        meanings = [(code, row) for row, code in enumerate(self.codes.codes)]
        for target in np.flatnonzero(self.held).tolist():
            meanings += [(code, len(self.codes) + target) for code in set(self.target_codes[target])]
        name = Vocabulary(names).find([code for code, _ in meanings])
        row = np.array([row for _, row in meanings], np.int32)[name >= 0]
        ones = np.ones(len(row), np.float32)
        return sparse.csr_array((ones, (name[name >= 0], row)), shape=(len(names), len(self.rows)))
