"""Age, sex and use of care, drawn so that each person's likelihood ratio is known exactly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .scenario import Scenario

Floats = NDArray[np.float64]

VISITS = np.geomspace(0.1, 200, 200)  # a year
PER_VISIT = np.geomspace(1e-4, 12, 200)
PER_VISIT_SPREAD = 0.7  # SD over mean, between people; no paper gives it


@dataclass(frozen=True, eq=False)
class People:
    age: Floats
    sex: Floats
    visits: Floats  # expected in a year
    more_diagnoses: Floats  # expected at a visit, beyond the first
    drugs: Floats  # expected at a visit
    log_ratio: Floats  # how much likelier all this is in a case than in a control


def draw_people(
    scenario: Scenario, rng: np.random.Generator, case: NDArray[np.bool_], signal: float
) -> People:
    """Each trait of a case is drawn from `controls ** (1 - signal) * cases ** signal`, normalised."""
    outcome = scenario.outcome
    cases = outcome.cases if isinstance(outcome, Scenario.Onset) else scenario.population
    traits, log_ratio = [], np.zeros(len(case))
    for (values, in_controls), (_, in_cases) in zip(
        _traits(scenario.population, scenario.ages), _traits(cases, scenario.ages), strict=True
    ):
        control_log = _normalised(in_controls)
        case_log = _normalised((1 - signal) * in_controls + signal * in_cases)
        chance = rng.random(len(case))
        drawn = np.where(case, _quantile(case_log, chance), _quantile(control_log, chance))
        traits.append(values[drawn])
        log_ratio += (case_log - control_log)[drawn]
    age, sex, visits, more_diagnoses, drugs = traits
    return People(age, sex, visits, more_diagnoses, drugs, log_ratio)


def logit(chance: float | Floats) -> Floats:
    return np.log(chance) - np.log1p(-chance)


def expit(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


def _traits(group: Scenario.Group, ages: tuple[int, int]) -> list[tuple[Floats, Floats]]:
    """For each trait, its values and the logarithms of their weights."""
    per_visit = [group.diagnoses / group.visits[0] - 1, group.drugs / group.visits[0]]
    return [
        _beta(*ages, *group.age),
        (np.array([0.0, 1.0]), np.log([group.female, 1 - group.female])),
        _lognormal(VISITS, group.visits[0], group.visits[1] / group.visits[0]),
        *(_lognormal(PER_VISIT, max(mean, 1e-3), PER_VISIT_SPREAD) for mean in per_visit),
    ]


def _beta(low: int, high: int, mean: float, sd: float) -> tuple[Floats, Floats]:
    values = np.arange(low + 0.05, high, 0.1)
    share, centre = (values - low) / (high - low), (mean - low) / (high - low)
    size = (mean - low) * (high - mean) / sd**2 - 1
    return values, (centre * size - 1) * np.log(share) + ((1 - centre) * size - 1) * np.log1p(-share)


def _lognormal(values: Floats, mean: float, spread: float) -> tuple[Floats, Floats]:
    """`values` are evenly spaced in their logarithms."""
    variance = np.log1p(spread**2)
    return values, -((np.log(values / mean) + variance / 2) ** 2) / (2 * variance)


def _normalised(log_weights: Floats) -> Floats:
    return log_weights - np.logaddexp.reduce(log_weights)


def _quantile(log_chances: Floats, chance: Floats) -> NDArray[np.intp]:
    return np.searchsorted(np.exp(log_chances).cumsum()[:-1], chance)
