"""A simulated cohort, with each patient's true risk."""

from typing import Annotated

import numpy as np
from pydantic import Field

from ..core.cohort import Cohort, Question, Sampling
from ..core.declarations import converted, validated
from ..core.errors import BadInput
from ..core.histories import Labelled
from .codebook import codebook
from .events import as_histories
from .onset import episode_events, routine_events
from .people import draw_people, expit, logit
from .progression import draw_course
from .scenario import Scenario

Seed = Annotated[int, Field(ge=0)]
Population = Annotated[int, Field(ge=2, le=10**10)]  # as records, which are written a batch at a time


def simulate(scenario: Scenario, seed: int, patients: int, signal: float = 1, controls: float = 1) -> Cohort:
    """`signal` multiplies every log odds ratio; `controls` is per case, where there is one outcome."""
    patients, signal, controls = checked_settings(
        scenario, seed, patients, signal, controls, Scenario.Patients
    )
    rng, outcome, window = np.random.default_rng(seed), scenario.outcome, scenario.window
    if isinstance(outcome, Scenario.Onset):
        cases = max(round(patients / (1 + controls)), 1)
        if cases == patients:
            raise BadInput(f"{scenario.name} would have no control. Raise its patients or its controls.")
        case = rng.permutation(patients) < cases
        people = draw_people(scenario, rng, case, signal)
        days = np.full(patients, window.history_days or 1095)
        routine, conditions = routine_events(scenario, outcome, rng, people, case, signal, days)
        episodic, episodes = episode_events(scenario, outcome, rng, case, signal, days, np.zeros_like(days))
        events, labels, at_risk = routine + episodic, case[:, None], np.ones((patients, 1), bool)
        risk = expit(logit(cases / patients) + people.log_ratio + conditions + episodes)[:, None]
        targets = {outcome.name: outcome.codes.split()}
    else:
        people = draw_people(scenario, rng, np.zeros(patients, bool), signal)
        course = draw_course(scenario, outcome, rng, people, signal)
        events, labels, at_risk, risk = course.events, course.new, ~course.known, course.risk
        targets = {disease.name: [disease.code] for disease in outcome.diseases}

    histories = as_histories(events, codebook(scenario), people, rng)
    first, last = period(scenario)
    first, last = first + (window.history_days or 0), last - window.gap_days - (window.horizon_days or 0)
    return Cohort(
        Labelled(histories, labels, at_risk, list(targets), list(targets.values())),
        np.array([f"{scenario.name}-{seed}-{number:06}" for number in range(patients)]),
        cutoff=rng.integers(first, last, patients, endpoint=True).astype("datetime64[D]"),
        sampling=Sampling(on_outcome=isinstance(outcome, Scenario.Onset)),
        window=window,
        true_risk=risk,
        simulated=True,
        question=_question(scenario),
    )


def _question(scenario: Scenario) -> Question:
    outcome, gap = scenario.outcome, scenario.window.gap_days
    if isinstance(outcome, Scenario.Onset):
        when = f"{gap + 1:,} days later" if gap else "on the next day"
        asked = (
            f"a first diagnosis of {outcome.name}",
            when,
            "simulated cases and controls",
            "the end of each history",
        )
        return Question(f"{outcome.name.capitalize()}, simulated", *asked)
    asked = (
        f"which of {len(outcome.diseases)} chronic diseases are new",
        "at the last stay",
        "simulated patients",
        "the day before it",
    )
    return Question("The next chronic disease, simulated", *asked)


def checked_settings(
    scenario: Scenario,
    seed: int,
    patients: object,
    signal: object,
    controls: object,
    size: object = Population,
) -> tuple[int, float, float]:
    """The patients, signal and controls, each within its limits. `size` declares those of the patients."""
    validated("seed", Seed, seed)
    return (
        converted(f"{scenario.name}.patients", size, patients),
        converted(f"{scenario.name}.signal", Scenario.Signal, signal),
        converted(f"{scenario.name}.controls", Scenario.Controls, controls),
    )


def period(scenario: Scenario) -> tuple[int, int]:
    """The first and last days of the scenario's years, counted from 1970."""
    first, last = np.array([f"{scenario.years[0]}-01-01", f"{scenario.years[1]}-12-31"], "datetime64[D]")
    return int(first.astype(int)), int(last.astype(int))
