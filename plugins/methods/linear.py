"""The ridge logistic classifier behind `logistic-regression` and the floors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from harness import FitReport, State

from . import kernels


@dataclass
class RidgeLogistic:
    penalties: Sequence[float]  # chosen among by cross-validation within the training rows
    free: int = 0  # how many of the last columns go unpenalised
    names: Sequence[str] = ()  # of the columns, for the table of weights
    weights: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    intercept: float = 0.0
    report: FitReport | None = None

    def fit(self, x: Any, y: NDArray) -> None:
        fit = kernels.logistic.fit(sparse.csr_array(x), y, self.penalties, self.free)
        self.weights, self.intercept = fit.weights, fit.intercept
        if self.names:
            top = np.argsort(-np.abs(fit.weights), kind="stable")[:50]
            table = {"column": [self.names[index] for index in top], "weight": fit.weights[top]}
            self.report = FitReport(tables={"largest weights": table | {"penalty": [fit.penalty] * len(top)}})

    def decision_function(self, x: Any) -> NDArray[np.float64]:
        return sparse.csr_array(x) @ self.weights + self.intercept

    def state(self) -> State:
        return {"weights": self.weights, "intercept": self.intercept}

    def restore(self, state: State) -> None:
        self.weights, self.intercept = state["weights"], state["intercept"]
