"""The records of people who will, or will not, get one disease.

The label shapes a person's traits, conditions and number of episodes, and the records follow from
those alone. Their likelihood ratio therefore holds all that the records can say about the label.
"""

import numpy as np
from numpy.typing import NDArray

from ..core.events import EventKeys
from ..core.kinds import kind_of
from .care import draw_repertoires, draw_visits, record
from .codebook import codebook
from .events import KEYS, YEAR, owners
from .people import Floats, People, expit, logit
from .scenario import Scenario

HABITUAL = 10  # a condition's codes go among this many at the front of a repertoire
RECORDED = 0.8  # the chance that each of them does
APART = (14, 92)  # days between the visits of an episode


def routine_events(
    scenario: Scenario,
    outcome: Scenario.Onset,
    rng: np.random.Generator,
    people: People,
    case: NDArray[np.bool_],
    signal: float,
    days: NDArray[np.int64],
) -> tuple[list[EventKeys], Floats]:
    """The visits of each person's last `days`, and the log likelihood ratio of their conditions."""
    book = codebook(scenario)
    urns = {"diagnosis": book.diagnoses, "drug": book.drugs}
    repertoires = {kind: draw_repertoires(rng, urn, len(case)) for kind, urn in urns.items() if len(urn)}
    decades = (people.age - scenario.population.age[0]) / 10
    log_ratio = np.zeros(len(case))
    for condition in outcome.conditions:
        in_controls = logit(condition.share) + np.log(condition.per_decade) * decades
        effect = signal * np.log(condition.odds_ratio)
        has = rng.random(len(case)) < expit(in_controls + effect * case)
        log_ratio += effect * has + np.logaddexp(0, in_controls) - np.logaddexp(0, in_controls + effect)
        for code in book.indices(condition.codes):
            if (repertoire := repertoires.get(kind_of(book.names[code]))) is not None:
                person = np.flatnonzero(has)
                person = person[rng.random(len(person)) < RECORDED]
                repertoire[person, rng.integers(HABITUAL, size=len(person))] = code

    visits = draw_visits(rng, people, days)
    person = visits >> KEYS.row_shift
    events = [record(rng, visits, 1 + rng.poisson(people.more_diagnoses[person]), repertoires["diagnosis"])]
    if "drug" in repertoires:
        events.append(record(rng, visits, rng.poisson(people.drugs[person]), repertoires["drug"]))
    if outcome.among:
        first = np.diff(person, prepend=-1) != 0
        events.append(visits[first] | book.names.index(outcome.among))
    return events, log_ratio


def episode_events(
    scenario: Scenario,
    outcome: Scenario.Onset,
    rng: np.random.Generator,
    case: NDArray[np.bool_],
    signal: float,
    days: NDArray[np.int64],
    cutoff: NDArray[np.int64],
) -> tuple[list[EventKeys], Floats]:
    """Episodes and their log likelihood ratio. `cutoff` counts back from each person's last day.

    Each kind is a Poisson process whose rate changes only before a case's cut-off, so with no signal
    nothing marks that day.
    """
    book = codebook(scenario)
    events, log_ratio = [], np.zeros(len(case))
    for episode in outcome.episodes:
        rate, ratio = episode.per_year / YEAR, episode.rate_ratio**signal
        within = episode.within_days or scenario.window.history_days or int(days.max())
        close = rng.poisson(rate * within * np.where(case, ratio, 1))
        log_ratio += close * np.log(ratio) - rate * within * (ratio - 1)

        ahead = APART[1] * (len(episode.visits) - 1)  # one that ends later may have begun already
        others = owners(rng.poisson(rate * (days + ahead)))
        other_ends = rng.integers(-ahead, days[others])
        far = (other_ends < cutoff[others]) | (other_ends >= cutoff[others] + within)
        near = owners(close)
        person = np.concatenate([near, others[far]])
        day = np.concatenate([cutoff[near] + rng.integers(within, size=len(near)), other_ends[far]])
        for codes in reversed(episode.visits):
            seen = (day >= 0) & (day < days[person])
            events += [KEYS.pack(person[seen], day[seen]) | code for code in book.indices(codes)]
            day = day + rng.integers(*APART, size=len(day))
    return events, log_ratio
