"""One row of numbers a patient."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.histories import Histories
from ..core.model import State
from .vocabulary import Vocabulary, count_matrix


class Features(Protocol):
    """Learns from training histories, then turns any histories into rows that an index array selects."""

    def fit(self, histories: Histories) -> Any: ...
    def transform(self, histories: Histories) -> Any: ...
    def state(self) -> State: ...
    def restore(self, state: State) -> None: ...


@dataclass
class CodeMatrix:
    """A sparse patients x codes matrix in float32, with a column for each code that training saw."""

    values: Literal["binary", "count", "log"] = "binary"  # log: log(1 + count)
    within_days: int | None = None  # look back this far only
    min_patients: int = 1  # leave out rarer codes
    vocabulary: Vocabulary = Vocabulary()

    def fit(self, histories: Histories) -> None:
        self.vocabulary = Vocabulary.of(self._recent(histories), self.min_patients)

    def transform(self, histories: Histories) -> sparse.csr_array:
        matrix = count_matrix(self.vocabulary.align(self._recent(histories)))
        if self.values == "binary":
            matrix.data[:] = 1
        elif self.values == "log":
            np.log1p(matrix.data, out=matrix.data)
        return matrix

    def state(self) -> State:
        return {"codes": list(self.vocabulary.codes)}

    def restore(self, state: State) -> None:
        self.vocabulary = Vocabulary(state["codes"])

    def _recent(self, histories: Histories) -> Histories:
        if self.within_days is None:
            return histories
        return histories.where(histories.days_before < self.within_days)


@dataclass
class Demographics:
    """Two columns: age in centuries, and sex as 0 female, 1 male. Unknown: the training mean, and 0.5."""

    mean_age: float = 0.0

    def fit(self, histories: Histories) -> None:
        known = histories.age[np.isfinite(histories.age)]
        self.mean_age = float(known.mean(dtype=np.float64)) if len(known) else 0.0

    def transform(self, histories: Histories) -> NDArray[np.float32]:
        age = np.where(np.isfinite(histories.age), histories.age, self.mean_age)
        sex = np.where(histories.sex < 0, 0.5, histories.sex)
        return np.column_stack([age / 100, sex]).astype(np.float32)

    def state(self) -> State:
        return {"mean_age": self.mean_age}

    def restore(self, state: State) -> None:
        self.mean_age = state["mean_age"]


class Stacked:
    """Several matrices side by side, as one sparse matrix."""

    def __init__(self, *parts: Features) -> None:
        self.parts = parts

    def fit(self, histories: Histories) -> None:
        for part in self.parts:
            part.fit(histories)

    def transform(self, histories: Histories) -> sparse.csr_array:
        return sparse.hstack([sparse.csr_array(part.transform(histories)) for part in self.parts], "csr")

    def state(self) -> State:
        return {"parts": [part.state() for part in self.parts]}

    def restore(self, state: State) -> None:
        for part, saved in zip(self.parts, state["parts"], strict=True):
            part.restore(saved)
