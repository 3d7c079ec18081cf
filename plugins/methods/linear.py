"""The ridge logistic classifier behind `logistic-regression` and the floors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from harness import Column, FitReport, State

from . import kernels


@dataclass
class RidgeLogistic:
    penalties: Sequence[float]  # chosen among by cross-validation within the training rows
    factors: Sequence[NDArray[np.float64] | None] = (
        None,
    )  # likewise; each multiplies the columns' penalties
    columns: Sequence[Column] = ()  # for the table of weights
    weights: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    intercept: float = 0.0
    report: FitReport | None = None

    def fit(self, x: Any, y: NDArray, groups: NDArray | None = None) -> None:
        fits = [
            kernels.logistic.fit(sparse.csr_array(x), y, self.penalties, one, groups) for one in self.factors
        ]
        fit = min(fits, key=lambda one: one.held_out)
        self.weights, self.intercept = fit.weights, fit.intercept
        if self.columns:
            top = np.argsort(-np.abs(fit.weights), kind="stable")[:50]
            columns = [self.columns[index] for index in top]
            table = {
                "column": [column.of for column in columns],
                "per": [column.measure for column in columns],
                "weight": fit.weights[top] / [column.scale for column in columns],
            }
            self.report = FitReport(tables={"largest weights": table | {"penalty": [fit.penalty] * len(top)}})

    def decision_function(self, x: Any) -> NDArray[np.float64]:
        return sparse.csr_array(x) @ self.weights + self.intercept

    def state(self) -> State:
        return {"weights": self.weights, "intercept": self.intercept}

    def restore(self, state: State) -> None:
        self.weights, self.intercept = state["weights"], state["intercept"]
