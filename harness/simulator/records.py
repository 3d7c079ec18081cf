"""Dated records of a whole population, from which a study can draw its own cohort."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.events import EventKeys
from ..core.histories import Histories
from .codebook import Codebook, codebook
from .cohorts import period
from .events import DAY, KEYS, YEAR, as_histories, owners
from .onset import episode_events, routine_events
from .people import draw_people
from .progression import draw_course
from .scenario import Scenario

BATCH_EVENTS = 3_000_000
BATCH_PEOPLE = 50_000
CUT_SHORT = 0.35  # the share who enrol late, and the share who leave early
AT_MOST = 0.45  # by this share of the period
FOLLOW_UP = (30, 90)  # days between a patient's records of the outcome
FOLLOW_UPS = 12


@dataclass(frozen=True, eq=False)
class SimulatedRecords:
    """A batch of people. Their events count back from `end`, and include the outcome's."""

    birth: NDArray[np.int64]  # days from 1970, as are start and end
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    histories: Histories


def draw_records(
    scenario: Scenario, seed: int, people: int, signal: float, controls: float
) -> Iterator[SimulatedRecords]:
    """`controls` people never get the outcome for each one who does."""
    outcome, batch = scenario.outcome, min(BATCH_EVENTS // typical_events(scenario), BATCH_PEOPLE)
    for done in range(0, people, batch):
        rng, size = np.random.default_rng([seed, done]), min(batch, people - done)
        if isinstance(outcome, Scenario.Onset):
            yield _enrolled(scenario, outcome, rng, rng.random(size) < 1 / (1 + controls), signal)
        else:
            yield _admitted(scenario, outcome, rng, size, signal)


def typical_events(scenario: Scenario) -> int:
    """Roughly how many a person has."""
    years = scenario.years[1] - scenario.years[0]
    return max(round(years * (scenario.population.diagnoses + scenario.population.drugs)), 1)


def _enrolled(
    scenario: Scenario,
    outcome: Scenario.Onset,
    rng: np.random.Generator,
    case: NDArray[np.bool_],
    signal: float,
) -> SimulatedRecords:
    """Onset is drawn apart from birth and enrolment, so with no signal neither says anything about it."""
    book, people = codebook(scenario), draw_people(scenario, rng, case, signal)
    first, last = period(scenario)
    birth = (first + last) // 2 - (people.age * YEAR).astype(np.int64)
    shape = (2, len(case))
    late, early = rng.integers(int(AT_MOST * (last - first)), size=shape) * (rng.random(shape) < CUT_SHORT)
    start, end = np.maximum(first + late, birth), last - early
    days = end - start + 1
    onset = end - rng.integers(first, last, len(case), endpoint=True)  # counted back, as events are

    routine, _ = routine_events(scenario, outcome, rng, people, case, signal, days)
    cutoff = onset + scenario.window.gap_days + 1
    episodic, _ = episode_events(scenario, outcome, rng, case, signal, days, cutoff)
    events = [*routine, *episodic, _outcome_events(book, outcome, rng, case, onset, days)]
    return SimulatedRecords(birth, start, end, as_histories(events, book, people, rng))


def _outcome_events(
    book: Codebook,
    outcome: Scenario.Onset,
    rng: np.random.Generator,
    case: NDArray[np.bool_],
    onset: NDArray[np.int64],
    days: NDArray[np.int64],
) -> EventKeys:
    cases = np.flatnonzero(case)
    apart = rng.integers(*FOLLOW_UP, size=(len(cases), FOLLOW_UPS))
    person = cases[owners(np.full(len(cases), FOLLOW_UPS))]
    day = onset[person] - (apart.cumsum(axis=1) - apart).ravel()
    code = rng.choice(book.indices(outcome.codes), len(case))[person]
    seen = (day >= 0) & (day < days[person])
    return KEYS.pack(person[seen], day[seen]) | code[seen]


def _admitted(
    scenario: Scenario, outcome: Scenario.Progression, rng: np.random.Generator, size: int, signal: float
) -> SimulatedRecords:
    book, people = codebook(scenario), draw_people(scenario, rng, np.zeros(size, bool), signal)
    course = draw_course(scenario, outcome, rng, people, signal)
    end = rng.integers(*period(scenario), size, endpoint=True)
    last_stay = KEYS.pack(np.arange(size), 0)
    person, disease = np.nonzero(course.new)
    codes = np.array(book.indices(" ".join(disease.code for disease in outcome.diseases)))
    events = [
        *(earlier - DAY for earlier in course.events),
        last_stay | rng.choice(book.diagnoses, size),
        last_stay[person] | codes[disease],
    ]
    birth = end - 1 - (people.age * YEAR).astype(np.int64)
    return SimulatedRecords(birth, end - 1 - course.days, end, as_histories(events, book, people, rng))
