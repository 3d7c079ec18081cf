"""Outcomes as columns of a low-rank matrix: present for training patients, and reconstructed for new ones."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from harness import CodeMatrix, FitReport, Histories, Labelled, State

from .factors import fitting_rank, top_loadings

Matrix = NDArray[np.floating]


@dataclass
class Reconstruction:
    rank: int
    factorise: Callable[[sparse.csr_array, int], Matrix]  # (matrix, rank) -> columns x factors
    fold_in: Callable[
        [sparse.csr_array, Matrix], Matrix
    ]  # (histories, codes x factors) -> patients x factors
    matrix: CodeMatrix = field(default_factory=CodeMatrix)
    basis: Matrix = field(init=False)  # the codes' rows, then the targets'
    prevalence: Matrix = field(init=False)

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        self.matrix.fit(train.histories)
        history = self.matrix.transform(train.histories)
        rank, notes = fitting_rank(self.rank, *history.shape)
        whole = sparse.hstack([history, sparse.csr_array(train.cases)], "csr", np.float32)
        self.basis = self.factorise(whole, rank) if rank else np.zeros((whole.shape[1], 0))
        self.prevalence = train.prevalence
        names = [*self.matrix.vocabulary.codes, *(f"outcome: {target}" for target in train.targets)]
        return FitReport(notes, {"factors": top_loadings(names, self.basis)})

    def predict(self, histories: Histories) -> Matrix:
        history = self.matrix.transform(histories)
        codes, outcomes = np.split(self.basis, [history.shape[1]])
        scores = self.fold_in(history, codes) @ outcomes.T.astype(np.float64)
        scores[np.diff(history.indptr) == 0] = self.prevalence
        return scores

    def state(self) -> State:
        return {"matrix": self.matrix.state(), "basis": self.basis, "prevalence": self.prevalence}

    def restore(self, state: State) -> None:
        self.matrix.restore(state["matrix"])
        self.basis, self.prevalence = state["basis"], state["prevalence"]
