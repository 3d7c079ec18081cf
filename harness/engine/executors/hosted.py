"""A model that stays in its worker, for commands that call on it again and again."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...analysis.reasons import Reasons
from ...core.errors import BadInput, MethodFailed
from ...core.histories import Histories, Labelled
from ...core.model import State
from ...features.description import Description
from ...store import allowance
from ..jobs import Fit, JobRunner, Parameters
from ..registry import PluginRef
from .calls import Failure
from .workers import ProcessWorker, Worker

Value = TypeVar("Value")


class JobFailed(MethodFailed):
    def __init__(self, message: str, failure: Failure) -> None:
        super().__init__(message)
        self.failure = failure


class JobRefused(BadInput):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.cause)
        self.failure = failure


@dataclass(frozen=True)
class HostedModel:
    method: PluginRef
    parameters: Parameters
    seed: int
    worker: Worker
    timeout: float = math.inf

    @classmethod
    def of(cls, method: PluginRef, parameters: Parameters, seed: int) -> Self:
        """On every core, since no other job runs beside it."""
        return cls(method, parameters, seed, ProcessWorker(partial(JobRunner, method), allowance.cores()))

    def build(self) -> None:
        self.call(JobRunner.build, self.parameters, self.seed)

    def fit(self, train: Labelled, tuning: Labelled) -> Fit:
        return self.call(JobRunner.fit, self.parameters, self.seed, train, tuning)

    def predict(self, histories: Histories) -> NDArray[np.float64]:
        return self.call(JobRunner.predict, histories, self.seed, doing="cannot score these patients")

    def reasons(self, histories: Histories, scores: NDArray[np.float64], count: int) -> Reasons:
        return self.call(JobRunner.reasons, histories, scores, count, self.seed, doing="cannot give reasons")

    def describe(self) -> list[Description | None]:
        return self.call(JobRunner.describe, doing="cannot be described")

    def uses_tuning(self) -> bool:
        return self.call(JobRunner.uses_tuning)

    def can_be_saved(self) -> bool:
        return self.call(JobRunner.can_be_saved)

    def state(self) -> State:
        return self.call(JobRunner.state, doing="cannot be saved")

    def restore(self, state: State, targets: int) -> None:
        self.call(JobRunner.restore, self.parameters, self.seed, state, targets)

    def call(self, function: Callable[..., Value], *arguments: Any, doing: str = "failed") -> Value:
        answer = self.worker.call(function, *arguments, timeout=self.timeout)
        if isinstance(answer, Failure):
            raise (
                JobRefused(answer)
                if answer.refused
                else JobFailed(f"{self.method.name} {doing}: {answer.cause}", answer)
            )
        return answer

    def close(self) -> None:
        self.worker.close()
