"""Routine care. Each person has a repertoire of codes, and returns to the first few again and again."""

import numpy as np
from numpy.typing import NDArray

from ..core.events import EventKeys, once_each
from .events import KEYS, YEAR, owners
from .people import People

REPERTOIRE = 128
VARIETY = 3.0  # gives about 35 different codes in 160 records, as in the eDRAM paper's Table 1


def draw_visits(rng: np.random.Generator, people: People, days: NDArray[np.int64]) -> EventKeys:
    """At least one for each person, spread evenly over their days, in order."""
    per_day = -np.log1p(-people.visits / YEAR)  # makes up for visits that fall on one day
    person = owners(np.maximum(rng.poisson(per_day * days), 1))
    return once_each(KEYS.pack(person, rng.random(len(person)) * days[person]))[0]


def draw_repertoires(rng: np.random.Generator, urn: NDArray[np.int16], people: int) -> NDArray[np.int16]:
    return urn[rng.integers(len(urn), size=(people, REPERTOIRE), dtype=np.int32)]


def record(
    rng: np.random.Generator, visits: EventKeys, counts: NDArray[np.int64], repertoires: NDArray[np.int16]
) -> EventKeys:
    """Each visit records `counts` neighbours in the person's repertoire, from a heavy-tailed position."""
    position = (VARIETY / (1 - rng.random(len(visits), np.float32)) - VARIETY).astype(np.int64)
    events = np.repeat(visits, counts)
    slot = np.repeat(position - (np.cumsum(counts) - counts), counts) + np.arange(len(events))
    return events | repertoires.ravel()[(events >> KEYS.row_shift) * REPERTOIRE + (slot & REPERTOIRE - 1)]
