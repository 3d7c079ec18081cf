"""A sequence model written directly on `Histories`."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy import sparse

from harness import FitReport, Histories, Labelled, Method, State, Vocabulary, hookimpl


class Markov:
    """Scores each step from one code to the next by how much more often cases take it than controls."""

    def __init__(self, smoothing: float, min_patients: int) -> None:
        self.smoothing, self.min_patients = smoothing, min_patients

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        self.vocabulary = Vocabulary.of(train.histories, self.min_patients)
        steps = self._steps(train.histories)
        controls = train.at_risk & ~train.labels
        self.prior = np.log((train.cases.sum(axis=0) + 1) / (controls.sum(axis=0) + 1))
        # Steps x targets. A step that nobody took gets the prior, and so a weight of 0.
        by_cases = steps.T @ train.cases.astype(float) + self.smoothing * np.exp(self.prior)
        by_controls = steps.T @ controls.astype(float) + self.smoothing
        self.weights = np.log(by_cases / by_controls) - self.prior
        return FitReport(notes=[f"codes of fewer than {self.min_patients} patients are left out"])

    def predict(self, histories: Histories) -> NDArray[np.float64]:
        steps = self._steps(histories)
        return self.prior + steps @ self.weights / np.sqrt(1 + steps.sum(axis=1))[:, None]

    def state(self) -> State:
        return {"codes": list(self.vocabulary.codes), "prior": self.prior, "weights": self.weights}

    def restore(self, state: State) -> None:
        self.vocabulary, self.prior, self.weights = (
            Vocabulary(state["codes"]),
            state["prior"],
            state["weights"],
        )

    def _steps(self, histories: Histories) -> sparse.csr_array:
        """Patients x (code, next code): how often the patient took that step."""
        histories = self.vocabulary.align(histories)  # matches codes by name, and drops new ones
        row, code, codes = histories.row, histories.code.astype(np.int64), len(self.vocabulary)
        same_patient = row[1:] == row[:-1]
        cells = row[1:][same_patient], (code[:-1] * codes + code[1:])[same_patient]
        return sparse.csr_array((np.ones(same_patient.sum()), cells), shape=(len(histories), codes**2))


def build(
    seed: int,
    smoothing: Annotated[float, Field(gt=0, le=1000)] = 5.0,
    min_patients: Annotated[int, Field(ge=1, le=1_000_000)] = 10,
) -> Markov:
    """A first-order Markov chain of codes, for cases against controls."""
    return Markov(smoothing, min_patients)


@hookimpl
def harness_methods() -> list[Method]:
    return [Method("markov", build, grid={"smoothing": [1.0, 5.0, 25.0]}, reusable=True)]
