"""One row of numbers a patient."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.histories import Histories
from ..core.model import State
from .columns import Column
from .removals import changes, changes_within, touched
from .vocabulary import Vocabulary, count_matrix, recency_matrix

COUNTED = {
    "binary": "1 if recorded",
    "count": "number of records",
    "log": "ln(1 + number of records)",
    "recency": "1 / (1 + days since the last record), or 0",
}


class Features(Protocol):
    """Learns from training histories, then turns any histories into rows that an index array selects.

    For a model's equation to be shown, they also have `columns() -> list[Column]`. For quick reasons,
    they have `changes(histories)`, as in `removals`.
    """

    def fit(self, histories: Histories) -> Any: ...
    def transform(self, histories: Histories) -> Any: ...
    def state(self) -> State: ...
    def restore(self, state: State) -> None: ...


@dataclass
class CodeMatrix:
    """A sparse patients x codes matrix in float32, with a column for each code that training saw."""

    values: Literal["binary", "count", "log", "recency"] = "binary"
    within_days: int | None = None  # look back this far only
    min_patients: int = 1  # leave out rarer codes
    group: Callable[[str], str] | None = None  # a column for each group of codes, such as a roll-up
    vocabulary: Vocabulary = Vocabulary()

    def fit(self, histories: Histories) -> None:
        self.vocabulary = Vocabulary.of(self._seen(histories), self.min_patients)

    def transform(self, histories: Histories) -> sparse.csr_array:
        """The value "log" is log(1 + count), and "recency" is 1 / (1 + the days since the code's last event)."""
        histories = self.vocabulary.align(self._seen(histories))
        if self.values == "recency":
            return recency_matrix(histories)
        matrix = count_matrix(histories)
        if self.values == "binary":
            matrix.data[:] = 1
        elif self.values == "log":
            np.log1p(matrix.data, out=matrix.data)
        return matrix

    def changes(self, histories: Histories) -> sparse.csr_array:
        if not self.group or self.values == "count":
            return changes_within(self.transform, histories)
        groups = np.unique(np.array(list(map(self.group, histories.codes)), str), return_inverse=True)[1]
        return changes_within(self.transform, histories, groups)

    def columns(self) -> list[Column]:
        within = "" if self.within_days is None else f" in the last {self.within_days} days"
        measure = COUNTED[self.values] + within + (", over its group" if self.group else "")
        return [Column(code, measure) for code in self.vocabulary.codes]

    def state(self) -> State:
        return {"codes": list(self.vocabulary.codes)}

    def restore(self, state: State) -> None:
        self.vocabulary = Vocabulary(state["codes"])

    def _seen(self, histories: Histories) -> Histories:
        if self.within_days is not None:
            histories = histories.where(histories.days_before < self.within_days)
        return histories.renamed(self.group) if self.group else histories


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

    def changes(self, histories: Histories) -> sparse.csr_array:
        return sparse.csr_array((len(touched(histories, histories.code)[0]), 2), dtype=np.float32)

    def columns(self) -> list[Column]:
        return [
            Column("age", "years", scale=100, missing=self.mean_age),
            Column("sex", "1 if male", missing=0.5),
        ]

    def state(self) -> State:
        return {"mean_age": self.mean_age}

    def restore(self, state: State) -> None:
        self.mean_age = state["mean_age"]


class Measures:
    """A column for each function from histories to one number a patient. Nothing is learnt."""

    def __init__(self, *measures: Callable[[Histories], NDArray]) -> None:
        self.measures = measures

    def fit(self, histories: Histories) -> None:
        pass

    def transform(self, histories: Histories) -> NDArray[np.float32]:
        return np.column_stack([measure(histories) for measure in self.measures]).astype(np.float32)

    def columns(self) -> list[Column]:
        """A function's docstring says what it measures, or else its name does."""
        named = [one.__doc__ or getattr(one, "__name__", "a measure") for one in self.measures]
        return [Column("history", name.strip().splitlines()[0].rstrip(".")) for name in named]

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass


class Stacked:
    """Several matrices side by side, as one sparse matrix."""

    def __init__(self, *parts: Features) -> None:
        self.parts = parts

    def fit(self, histories: Histories) -> None:
        for part in self.parts:
            part.fit(histories)

    def transform(self, histories: Histories) -> sparse.csr_array:
        return sparse.hstack([sparse.csr_array(part.transform(histories)) for part in self.parts], "csr")

    def changes(self, histories: Histories) -> sparse.csr_array:
        return sparse.hstack([changes(part, histories) for part in self.parts], "csr")

    def columns(self) -> list[Column]:
        """None at all if a part does not say what its own are."""
        known = [part.columns() for part in self.parts if hasattr(part, "columns")]
        return [column for own in known for column in own] if len(known) == len(self.parts) else []

    def state(self) -> State:
        return {"parts": [part.state() for part in self.parts]}

    def restore(self, state: State) -> None:
        """Parts that were added at the end since it was saved stay unfitted, and so without columns."""
        for part, saved in zip(self.parts[: len(state["parts"])], state["parts"], strict=True):
            part.restore(saved)
