"""Events, each packed into one integer so that a single sort orders them and finds the repeats."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.histories import Histories
from ..core.kinds import kind_of
from .codebook import Codebook
from .people import People

Packed = NDArray[np.int64]  # person << 32 | (LAST - days before the person's last day) << 16 | code
LAST = 0xFFFF
DAY = 1 << 16  # added to an event, moves it a day later
YEAR = 365.25
DAYS_SUPPLIED = np.array([3, 3, 7, 7, 14, 28], np.float32)  # Deep-KOA's Table 1 implies a mean of 10 to 11


def visit(person: ArrayLike, days_before: ArrayLike) -> Packed:
    """Visits with no code yet: `visit(...) | code` is an event."""
    return np.asarray(person, np.int64) << 32 | (LAST - np.asarray(days_before, np.int64)) << 16


def owners(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """0 as many times as `counts[0]`, then 1, and so on."""
    return np.repeat(np.arange(len(counts)), counts)


def distinct(packed: Packed) -> Packed:
    ordered = np.sort(packed)
    return ordered[np.diff(ordered, prepend=-1) != 0]


def as_histories(
    events: Sequence[Packed], book: Codebook, people: People, rng: np.random.Generator
) -> Histories:
    packed = distinct(np.concatenate(events))
    code = packed & LAST
    used = np.bincount(code, minlength=len(book.names)) > 0
    names = [name for name, is_used in zip(book.names, used.tolist(), strict=True) if is_used]
    code = (np.cumsum(used, dtype=np.int32) - 1)[code]
    drug = np.array([kind_of(name) == "drug" for name in names], bool)[code]
    amount = np.ones(len(code), np.float32)
    amount[drug] = rng.choice(DAYS_SUPPLIED, np.count_nonzero(drug))
    return Histories(
        names,
        np.searchsorted(packed, np.arange(len(people.age) + 1) << 32),
        code,
        (LAST - (packed >> 16 & LAST)).astype(np.int32),
        amount,
        people.age.astype(np.float32),
        people.sex.astype(np.int8),
    )
