"""All that a method sees of its patients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .events import KeyLayout, drop_unused, once_each
from .kinds import Kind, kind_of

RowSelector = int | slice | Sequence[int] | NDArray[np.integer] | NDArray[np.bool_]


def freeze(record: Any, **dtypes: DTypeLike) -> None:
    """Makes these fields of a frozen record read-only arrays of these types."""
    for name, dtype in dtypes.items():
        view = np.ascontiguousarray(getattr(record, name), dtype=dtype).view()
        view.flags.writeable = False
        object.__setattr__(record, name, view)


def _positions(rows: RowSelector, length: int) -> NDArray[np.int64]:
    return np.atleast_1d(np.arange(length)[rows])


@dataclass(frozen=True, eq=False)
class Histories:
    """Patients up to their cut-offs. The arrays are read-only; `histories[rows]` selects patients."""

    codes: Sequence[str]  # "icd9:714.0", "atc:M01AB", "attr:smoker"
    indptr: NDArray[np.int64]  # patient i owns events indptr[i]:indptr[i + 1], oldest first
    code: NDArray[np.int32]  # index into codes
    days_before: NDArray[np.int32]  # 0 is the cut-off day
    amount: NDArray[np.float32]  # 1 for a diagnosis, days supplied for a drug
    age: NDArray[np.float32]  # years at the cut-off; NaN if unknown
    sex: NDArray[np.int8]  # 0 female, 1 male, -1 unknown

    def __post_init__(self) -> None:
        object.__setattr__(self, "codes", tuple(self.codes))
        freeze(self, indptr=np.int64, code=np.int32, days_before=np.int32, amount=np.float32)
        freeze(self, age=np.float32, sex=np.int8)

    @classmethod
    def from_events(
        cls,
        codes: Sequence[str],
        row: ArrayLike,
        code: ArrayLike,
        days_before: ArrayLike,
        amount: ArrayLike,
        age: ArrayLike,
        sex: ArrayLike,
    ) -> Self:
        """Histories from events in any order; `row` is each event's index into `age` and `sex`.

        The same code twice on one day is one event, with the larger amount. Codes come out sorted,
        without the unused ones, so the result does not depend on the order of the input.
        """
        names = sorted(set(codes))
        position = {name: index for index, name in enumerate(names)}
        renumbered = np.array([position[name] for name in codes], np.int64)
        row, code, days = (np.asarray(column, np.int64) for column in (row, code, days_before))
        if any((column < 0).any() for column in (row, code, days)) or (row >= np.size(age)).any():
            raise ValueError("row must index age, code must index codes, and days_before cannot be negative")
        layout = KeyLayout.fitting(int(days.max(initial=0)), len(names))
        keys, amounts = once_each(layout.pack(row, days) | renumbered[code], amount)
        index, indptr = layout.code(keys), layout.indptr(keys, 0, np.size(age))
        names = drop_unused(names, index)
        return cls(names, indptr, index, layout.days_before(keys), amounts, np.asarray(age), np.asarray(sex))

    def __len__(self) -> int:
        return len(self.age)

    def __getitem__(self, rows: RowSelector) -> Self:
        chosen = _positions(rows, len(self))
        counts = self.indptr[chosen + 1] - self.indptr[chosen]
        indptr = np.append(0, np.cumsum(counts))
        events = np.repeat(self.indptr[chosen] - indptr[:-1], counts)
        events += np.arange(len(events))
        return replace(
            self,
            indptr=indptr,
            code=self.code[events],
            days_before=self.days_before[events],
            amount=self.amount[events],
            age=self.age[chosen],
            sex=self.sex[chosen],
        )

    @property
    def row(self) -> NDArray[np.int32]:
        """For each event, the patient who owns it."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.indptr))

    def is_kind(self, *kinds: Kind) -> NDArray[np.bool_]:
        """For each event, whether its code is of one of these kinds."""
        return np.array([kind_of(name) in kinds for name in self.codes], bool)[self.code]

    def where(self, events: NDArray[np.bool_]) -> Self:
        """The same patients, with only the events that are marked."""
        if events.all():
            return self
        kept = np.flatnonzero(events)
        return replace(
            self,
            indptr=np.searchsorted(kept, self.indptr),
            code=self.code[kept],
            days_before=self.days_before[kept],
            amount=self.amount[kept],
        )

    def visits(self) -> NDArray[np.int64]:
        """For each patient, the number of days with a diagnosis."""
        diagnoses = self.where(self.is_kind("diagnosis"))
        row, days = diagnoses.row, diagnoses.days_before
        opens_visit = (np.diff(row, prepend=-1) != 0) | (np.diff(days, prepend=-1) != 0)
        return np.bincount(row[opens_visit], minlength=len(self))

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """The same events under other names, such as their roll-ups. Codes may merge; events stay."""
        names, index = np.unique(np.array([rename(name) for name in self.codes], str), return_inverse=True)
        return replace(self, codes=names.tolist(), code=index.astype(np.int32)[self.code])


@dataclass(frozen=True, eq=False)
class Labelled:
    """Histories with what happened next. `labelled[rows]` selects patients."""

    histories: Histories
    labels: NDArray[np.bool_]  # patients x targets
    at_risk: NDArray[np.bool_]  # patients x targets; False where the patient already has that disease
    targets: Sequence[str]
    target_codes: Sequence[Sequence[str]]  # the history codes that mean each target

    def __post_init__(self) -> None:
        freeze(self, labels=np.bool_, at_risk=np.bool_)
        object.__setattr__(self, "targets", tuple(self.targets))
        object.__setattr__(self, "target_codes", tuple(map(tuple, self.target_codes)))

    def __len__(self) -> int:
        return len(self.histories)

    def __getitem__(self, rows: RowSelector) -> Self:
        chosen = _positions(rows, len(self))
        return replace(
            self, histories=self.histories[chosen], labels=self.labels[chosen], at_risk=self.at_risk[chosen]
        )

    @property
    def cases(self) -> NDArray[np.bool_]:
        """Patients x targets: who was at risk and then got the disease."""
        return self.labels & self.at_risk

    @property
    def prevalence(self) -> NDArray[np.float64]:
        """For each target, the share of cases among those at risk."""
        return self.prevalence_among(slice(None))

    def prevalence_among(self, rows: RowSelector) -> NDArray[np.float64]:
        at_risk = self.at_risk[rows]
        return (self.labels[rows] & at_risk).sum(axis=0) / np.maximum(at_risk.sum(axis=0), 1)
