"""Simulated events, and the histories that they make."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.events import EventKeys, KeyLayout, drop_unused, once_each
from ..core.histories import Histories
from ..core.kinds import kind_of
from .codebook import Codebook
from .people import People

KEYS = KeyLayout(oldest=0xFFFF, code_bits=16)  # days count back from each person's last
DAY = 1 << KEYS.code_bits  # added to an event, moves it a day later
YEAR = 365.25
DAYS_SUPPLIED = np.array([3, 3, 7, 7, 14, 28], np.float32)  # Deep-KOA's Table 1 implies a mean of 10 to 11


def owners(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """0 as many times as `counts[0]`, then 1, and so on."""
    return np.repeat(np.arange(len(counts)), counts)


def as_histories(
    events: Sequence[EventKeys], book: Codebook, people: People, rng: np.random.Generator
) -> Histories:
    keys, amount = once_each(np.concatenate(events))
    code = KEYS.code(keys)
    names = drop_unused(book.names, code)
    drug = np.array([kind_of(name) == "drug" for name in names], bool)[code]
    amount[drug] = rng.choice(DAYS_SUPPLIED, np.count_nonzero(drug))
    indptr = KEYS.indptr(keys, 0, len(people.age))
    age, sex = people.age.astype(np.float32), people.sex.astype(np.int8)
    return Histories(names, indptr, code, KEYS.days_before(keys), amount, age, sex)
