"""Floors: how much can be told without reading a single code.

Each is a logistic regression on one or two facts, so its direction is learnt and its scores are log-odds.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from harness import Demographics, Description, Histories, Labelled, Measures, Method, Model, State, per_target

from .care import log_days_since_last, log_visits
from .linear import RidgeLogistic

ALL_BUT_NONE = [0.01]  # a penalty


def age_sex(seed: int) -> Model:
    """Floor: age and sex alone."""
    return per_target(Demographics(), RidgeLogistic(ALL_BUT_NONE))


def visit_count(seed: int) -> Model:
    """Floor: the number of visits alone."""
    return per_target(Measures(log_visits), RidgeLogistic(ALL_BUT_NONE))


def recency(seed: int) -> Model:
    """Floor: the days since the last event alone."""
    return per_target(Measures(log_days_since_last), RidgeLogistic(ALL_BUT_NONE))


def prevalence(seed: int) -> Model:
    """Floor: how common each target is, the same for every patient."""
    return Prevalence()


@dataclass
class Prevalence:
    shares: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    def fit(self, train: Labelled, tuning: Labelled) -> None:
        self.shares = train.prevalence

    def predict(self, histories: Histories) -> NDArray[np.float64]:
        return np.tile(self.shares, (len(histories), 1))

    def describe(self) -> list[Description]:
        return [Description(share) for share in self.shares]

    def state(self) -> State:
        return {"shares": self.shares}

    def restore(self, state: State) -> None:
        self.shares = state["shares"]


AGE_SEX = Method("age-sex", age_sex, floor=True, reusable=True, scores="log-odds")
VISIT_COUNT = Method("visit-count", visit_count, floor=True, reusable=True, scores="log-odds")
RECENCY = Method("recency", recency, floor=True, reusable=True, scores="log-odds")
PREVALENCE = Method("prevalence", prevalence, floor=True, reusable=True)
