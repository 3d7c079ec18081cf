"""A simulated cohort, with each patient's true risk."""

import numpy as np

from ..core.cohort import Cohort, Sampling
from ..core.errors import BadInput
from ..core.histories import Labelled
from .codebook import codebook
from .events import as_histories
from .onset import episode_events, routine_events
from .people import draw_people, expit, logit
from .progression import draw_course
from .scenario import Scenario

MOST_PATIENTS = 500_000
MOST_SIGNAL = 3


def simulate(scenario: Scenario, seed: int, patients: int, signal: float = 1, controls: float = 1) -> Cohort:
    """`signal` multiplies every log odds ratio; `controls` is per case, where there is one outcome."""
    if patients > MOST_PATIENTS:
        raise BadInput(
            f"{scenario.name}.patients is {patients:,}; the most is {MOST_PATIENTS:,}. "
            "For more, write records with harness synth."
        )
    check_settings(scenario, seed, patients, signal, controls)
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
    first, last = first + (window.history_days or 0), last - window.gap_days - window.horizon_days
    return Cohort(
        Labelled(histories, labels, at_risk, list(targets), list(targets.values())),
        np.array([f"{scenario.name}-{seed}-{number:06}" for number in range(patients)]),
        cutoff=rng.integers(first, last, patients, endpoint=True).astype("datetime64[D]"),
        sampling=Sampling(on_outcome=isinstance(outcome, Scenario.Onset)),
        window=window,
        true_risk=risk,
        simulated=True,
    )


def check_settings(scenario: Scenario, seed: int, patients: int, signal: float, controls: float) -> None:
    if seed < 0:
        raise BadInput(f"The seed is {seed}. Give 0 or more.")
    if patients < 2:
        raise BadInput(f"{scenario.name}.patients is {patients}. Give 2 or more.")
    if not 0 <= signal <= MOST_SIGNAL:
        raise BadInput(f"{scenario.name}.signal is {signal}. Give a number from 0 to {MOST_SIGNAL}.")
    if not 0 < controls < np.inf:
        raise BadInput(f"{scenario.name}.controls is {controls}. Give the controls per case, above 0.")


def period(scenario: Scenario) -> tuple[int, int]:
    """The first and last days of the scenario's years, counted from 1970."""
    first, last = np.array([f"{scenario.years[0]}-01-01", f"{scenario.years[1]}-12-31"], "datetime64[D]")
    return int(first.astype(int)), int(last.astype(int))
