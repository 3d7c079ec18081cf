"""Chronic diseases that accumulate from one hospital stay to the next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.events import EventKeys
from .care import draw_repertoires, record
from .codebook import codebook
from .events import KEYS, YEAR
from .people import Floats, People, expit, logit
from .scenario import Scenario

UNSEEN_STEPS = 6  # of progression before the first stay
RECENT = 1.5  # multiplies the log odds ratio of a cause that was new at the last stay
RECORDED = 0.7  # the chance that a stay repeats a known disease
OTHER_DIAGNOSES = 0.5  # expected at a stay, beyond its reason and the chronic diseases
MOST_STAYS = 20


@dataclass(frozen=True, eq=False)
class Course:
    """Days count back from the day before the last stay. The matrices are people x diseases."""

    events: list[EventKeys]
    days: NDArray[np.int64]  # to the first stay
    known: NDArray[np.bool_]
    risk: Floats
    new: NDArray[np.bool_]  # at the last stay


def draw_course(
    scenario: Scenario, outcome: Scenario.Progression, rng: np.random.Generator, people: People, signal: float
) -> Course:
    """`signal` scales the effects at the last stay only, so the histories do not depend on it."""
    book, diseases, size = codebook(scenario), outcome.diseases, len(people.age)
    disease_codes = np.array(book.indices(" ".join(disease.code for disease in diseases)))
    attribute_codes = np.array(book.indices(" ".join(outcome.attributes)), int)
    attributes = rng.random((size, len(attribute_codes))) < list(outcome.attributes.values())

    def effects(*causes: str) -> Floats:
        return np.log([[disease.causes.get(cause, 1) for disease in diseases] for cause in causes])

    base = logit(np.array([disease.per_visit for disease in diseases]))
    decades = (people.age - scenario.population.age[0]) / 10
    personal = np.outer(decades, np.log([disease.per_decade for disease in diseases]))
    personal += np.column_stack([attributes, people.sex == 0]) @ effects(*outcome.attributes, "female")
    comorbid = effects(*(disease.name for disease in diseases))
    known, recent = np.zeros((2, size, len(diseases)), bool)

    def step(rows: slice | NDArray[np.intp], scale: float) -> tuple[Floats, NDArray[np.bool_]]:
        effect = personal[rows] + (known[rows] + (RECENT - 1) * recent[rows]) @ comorbid
        risk = expit(base + scale * effect) * ~known[rows]
        return risk, rng.random(risk.shape) < risk

    for _ in range(UNSEEN_STEPS):
        known |= step(slice(None), 1)[1]

    stays = np.minimum(1 + rng.poisson(people.visits), MOST_STAYS)
    gaps = np.ceil(rng.exponential(YEAR / (1 + people.visits), (MOST_STAYS, size))).astype(np.int64)
    gaps = np.clip(gaps, 1, 3 * 365) * (np.arange(MOST_STAYS)[:, None] < stays)
    days = gaps[::-1].cumsum(axis=0)[::-1] - 1
    repertoires = draw_repertoires(rng, book.diagnoses, size)
    events = []
    for stay in range(stays.max()):
        rows = np.flatnonzero(stays > stay)
        visits = KEYS.pack(rows, days[stay, rows])
        if stay:
            recent[rows] = step(rows, 1)[1]
            known |= recent
        repeated = rng.random((len(rows), len(diseases))) < (RECORDED if stay else 1)
        recorded = known[rows] & repeated | recent[rows]
        for present, codes in ((recorded, disease_codes), (attributes[rows], attribute_codes)):
            row, column = np.nonzero(present)
            events.append(visits[row] | codes[column])
        events.append(record(rng, visits, 1 + rng.poisson(OTHER_DIAGNOSES, len(rows)), repertoires))
    return Course(events, days[0], known, *step(slice(None), signal))
