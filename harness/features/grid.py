"""A patient as an image: a row for each code, a column for each week."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ..core.histories import Histories
from ..core.kinds import Kind, kind_of
from ..core.model import State
from .vocabulary import Vocabulary, count_matrix


@dataclass
class WeeklyGrid:
    """Sparse grids in float32, one flattened in each row: `matrix[[i]].reshape(-1, weeks)` is patient i's.

    The grid's rows are the codes that training saw, kind by kind and sorted within a kind. Column 0 is the
    week that ends on the cut-off day. A cell holds that week's days of supply over `full_supply` for a drug,
    its number of records over `full_count` for any other code, and at most 1. A drug whose amount is 1
    came with no days of supply, and counts as a record.
    """

    weeks: int
    kinds: tuple[Kind, ...] = ("diagnosis", "drug")
    full_count: float = 7
    full_supply: float = 28
    max_codes: int | None = None  # beyond this many, keep those that most patients have
    vocabulary: Vocabulary = Vocabulary()
    bare_drugs_count: bool = field(default=True, init=False)  # False in models saved by 0.1.0

    def fit(self, histories: Histories) -> None:
        shown = histories.where(histories.is_kind(*self.kinds) & (histories.days_before < 7 * self.weeks))
        seen = Vocabulary.of(shown)
        holders = np.bincount(count_matrix(seen.align(shown)).indices, minlength=len(seen))
        kept = [seen.codes[index] for index in np.argsort(-holders, kind="stable")[: self.max_codes]]
        self.vocabulary = Vocabulary(sorted(kept, key=lambda code: (self.kinds.index(kind_of(code)), code)))

    def transform(self, histories: Histories) -> sparse.csr_array:
        shown = self.vocabulary.align(histories.where(histories.days_before < 7 * self.weeks))
        supplied = shown.is_kind("drug") & ~((shown.amount == 1) & self.bare_drugs_count)
        values = np.where(supplied, shown.amount / self.full_supply, 1 / self.full_count)
        cells = shown.code.astype(np.int64) * self.weeks + shown.days_before // 7
        matrix = sparse.csr_array(
            (values.astype(np.float32), cells, shown.indptr.copy()),
            shape=(len(shown), len(self.vocabulary) * self.weeks),
        )
        matrix.sum_duplicates()
        np.clip(matrix.data, 0, 1, out=matrix.data)
        return matrix

    def state(self) -> State:
        return {"codes": list(self.vocabulary.codes), "bare_drugs_count": self.bare_drugs_count}

    def restore(self, state: State) -> None:
        self.vocabulary = Vocabulary(state["codes"])
        self.bare_drugs_count = state.get("bare_drugs_count", False)
