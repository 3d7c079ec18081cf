"""All that a method sees of its patients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .events import KeyLayout, drop_unused, mean_values, once_each
from .kinds import Kind, kind_of

RowSelector = int | slice | Sequence[int] | NDArray[np.integer] | NDArray[np.bool_]

ABSENT: Any = None  # an optional column, until the constructor fills it in
NO_VALUE = np.full(1, np.nan, np.float32)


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
    amount: NDArray[np.float32] = ABSENT  # 1 for a diagnosis, days supplied for a drug
    age: NDArray[np.float32] = ABSENT  # years at the cut-off; NaN if unknown
    sex: NDArray[np.int8] = ABSENT  # 0 female, 1 male, -1 unknown
    value: NDArray[np.float32] = ABSENT  # the result of a measurement; NaN where an event has none

    def __post_init__(self) -> None:
        object.__setattr__(self, "codes", tuple(self.codes))
        events, rows = len(self.code), len(self.indptr) - 1
        for name, size, default in (("amount", events, 1), ("age", rows, np.nan), ("sex", rows, -1)):
            if getattr(self, name) is None:
                object.__setattr__(self, name, np.full(size, default, np.float32))
        freeze(self, indptr=np.int64, code=np.int32, days_before=np.int32, amount=np.float32)
        freeze(self, age=np.float32, sex=np.int8)
        if self.value is None or np.may_share_memory(self.value, NO_VALUE) or np.isnan(self.value).all():
            object.__setattr__(self, "value", np.broadcast_to(NO_VALUE, events))  # which takes no memory
        else:
            freeze(self, value=np.float32)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), tuple((vars(self) | ({} if self.has_values else {"value": None})).values())

    @classmethod
    def from_events(
        cls,
        codes: Sequence[str],
        row: ArrayLike,
        code: ArrayLike,
        days_before: ArrayLike,
        amount: ArrayLike | None = None,
        age: ArrayLike | None = None,
        sex: ArrayLike | None = None,
        value: ArrayLike | None = None,
    ) -> Self:
        """Histories from events in any order; `row` is each event's index into `age` and `sex`.

        The same code twice on one day is one event, with the larger amount and the mean value. Codes come
        out sorted, without the unused ones, so the result does not depend on the order of the input.
        """
        names = sorted(set(codes))
        position = {name: index for index, name in enumerate(names)}
        renumbered = np.array([position[name] for name in codes], np.int64)
        row, code, days = (np.asarray(column, np.int64) for column in (row, code, days_before))
        rows = next((np.size(one) for one in (age, sex) if one is not None), int(row.max(initial=-1)) + 1)
        if any((column < 0).any() for column in (row, code, days)) or (row >= rows).any():
            raise ValueError("row must index age, code must index codes, and days_before cannot be negative")
        layout = KeyLayout.fitting(int(days.max(initial=0)), len(names))
        packed = layout.pack(row, days) | renumbered[code]
        keys, amounts = once_each(packed, 1 if amount is None else amount)
        index, indptr = layout.code(keys), layout.indptr(keys, 0, rows)
        optional: list[Any] = [age, sex, None if value is None else mean_values(keys, packed, value)]
        return cls(drop_unused(names, index), indptr, index, layout.days_before(keys), amounts, *optional)

    def __len__(self) -> int:
        return len(self.age)

    def __getitem__(self, rows: RowSelector) -> Self:
        chosen = _positions(rows, len(self))
        counts = self.indptr[chosen + 1] - self.indptr[chosen]
        indptr = np.append(0, np.cumsum(counts))
        events = np.repeat(self.indptr[chosen] - indptr[:-1], counts)
        events += np.arange(len(events))
        return replace(
            self, indptr=indptr, age=self.age[chosen], sex=self.sex[chosen], **self._events(events)
        )

    def _events(self, chosen: NDArray[np.integer]) -> dict[str, Any]:
        columns = ("code", "days_before", "amount", *["value"] * self.has_values)
        return {name: getattr(self, name)[chosen] for name in columns}

    @property
    def has_values(self) -> bool:
        """Whether any event has one."""
        return bool(np.size(self.value)) and not np.may_share_memory(self.value, NO_VALUE)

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
        return replace(self, indptr=np.searchsorted(kept, self.indptr), **self._events(kept))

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
    groups: NDArray[np.int64] | None = None  # a patient's rows share a number; None where each has one row

    def __post_init__(self) -> None:
        freeze(self, labels=np.bool_, at_risk=np.bool_)
        object.__setattr__(self, "targets", tuple(self.targets))
        object.__setattr__(self, "target_codes", tuple(map(tuple, self.target_codes)))

    def __len__(self) -> int:
        return len(self.histories)

    def __getitem__(self, rows: RowSelector) -> Self:
        chosen = _positions(rows, len(self))
        columns = ("histories", "labels", "at_risk", *["groups"] * (self.groups is not None))
        return replace(self, **{name: getattr(self, name)[chosen] for name in columns})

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
