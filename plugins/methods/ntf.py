"""Outcomes as cells of a low-rank tensor: present for training patients, and masked for new ones.

"Tensor factorization-based prediction with an application to estimating the risk of chronic diseases".
The paper does not say how a test patient enters the tensor. Here she is folded in from her history alone.
"""

from dataclasses import dataclass, field
from math import prod
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from harness import AttributeTensor, BadInput, FitReport, Histories, Labelled, ProgressionTensor, State

from . import kernels
from .factors import fitting_rank, top_loadings

Matrix = NDArray[np.float64]
Loss = Literal["kl", "least-squares"]

LONE_OUTCOME_WEIGHT = (
    10.0  # counted once, a single outcome is too light beside a history to shape the factors
)
TRIAL_TOLERANCE = 1e-4  # each start runs this far, and the best goes on
MOST_DENSE_TERMS = 100_000_000  # cells x rank, which tensorly holds at once
LEAST_HISTORY_SHARE = 1e-3  # a component with less of its mass in the history cannot be estimated from it


@dataclass
class Ntf:
    name: str
    tensor: AttributeTensor | ProgressionTensor
    seed: int
    rank: int
    loss: Loss
    starts: int
    outcome_weight: float | None
    weight: float = field(init=False)  # of an outcome, as used
    rows: Matrix = field(init=False)  # B
    slices: Matrix = field(init=False)  # C
    mean_patient: Matrix = field(init=False)  # the mean row of A
    prevalence: Matrix = field(init=False)

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        self.tensor.fit(train)
        history, outcome = self.tensor.history_cells, self.tensor.outcome_cells
        rank, notes = fitting_rank(self.rank, len(train), int(history.any(axis=1).sum()))
        self.weight = self.outcome_weight or (LONE_OUTCOME_WEIGHT if len(train.targets) == 1 else 1.0)
        x = self.tensor.transform(train.histories, train.cases * self.weight)
        factorise = self._kl if self.loss == "kl" else self._least_squares
        a, b, c = factorise(x, history | outcome, rank) if rank else (np.zeros((n, 0)) for n in x.shape)
        row_sums, slice_sums = (np.maximum(factor.sum(axis=0), 1e-300) for factor in (b, c))
        self.rows, self.slices = b / row_sums, c / slice_sums
        self.mean_patient, self.prevalence = a.mean(axis=0) * row_sums * slice_sums, train.prevalence
        tables = {
            "factors": top_loadings(self.tensor.rows, self.rows),
            "slices": top_loadings(self.tensor.slices, self.slices, "slice"),
        }
        return FitReport(notes, tables)

    def predict(self, histories: Histories) -> Matrix:
        x = self.tensor.transform(histories)
        past = (self.tensor.history_cells @ self.slices * self.rows).sum(axis=0)
        future = (self.tensor.outcome_cells @ self.slices * self.rows)[-len(self.prevalence) :]
        estimable = past > LEAST_HISTORY_SHARE * (past + future.sum(axis=0))
        a = np.tile(self.mean_patient, (len(histories), 1))
        a[:, estimable] = self._fold_in(x, self.rows[:, estimable], self.slices[:, estimable])
        scores = a @ future.T / self.weight
        scores[np.bincount(x.coords[0], minlength=len(histories)) == 0] = self.prevalence
        return scores

    def state(self) -> State:
        factors = {"rows": self.rows, "slices": self.slices, "mean_patient": self.mean_patient}
        return {
            "tensor": self.tensor.state(),
            "prevalence": self.prevalence,
            "weight": self.weight,
            **factors,
        }

    def restore(self, state: State) -> None:
        self.tensor.restore(state["tensor"])
        self.rows, self.slices, self.weight = state["rows"], state["slices"], state["weight"]
        self.mean_patient, self.prevalence = state["mean_patient"], state["prevalence"]

    def _kl(self, x: sparse.coo_array, mask: NDArray[np.bool_], rank: int) -> tuple[Matrix, ...]:
        cp, rng = kernels.poisson_cp, np.random.default_rng(self.seed)
        counts = cp.Counts.of(x, mask)
        starts = (cp.random_start(counts, rank, rng) for _ in range(self.starts))
        best, _ = min((cp.fit(counts, start, TRIAL_TOLERANCE) for start in starts), key=lambda fit: fit[1])
        return cp.fit(counts, best)[0]

    def _least_squares(self, x: sparse.coo_array, mask: NDArray[np.bool_], rank: int) -> tuple[Matrix, ...]:
        if prod(x.shape) * rank > MOST_DENSE_TERMS:
            raise BadInput(
                f'loss="least-squares" makes the tensor dense, and its cells times its rank are over the '
                f"limit of {MOST_DENSE_TERMS:,}. Use --set {self.name}.loss=kl, or a lower rank."
            )
        from tensorly.decomposition import non_negative_parafac

        known = None if mask.all() else np.broadcast_to(mask, x.shape).astype(np.float64)
        dense = x.astype(np.float64).toarray()
        _, factors = non_negative_parafac(dense, rank, init="random", random_state=self.seed, mask=known)
        return tuple(factors)

    def _fold_in(self, x: sparse.coo_array, b: Matrix, c: Matrix) -> NDArray[np.floating]:
        known = self.tensor.history_cells
        if self.loss == "kl":
            return kernels.poisson_cp.fold_in(kernels.poisson_cp.Counts.of(x, known), b, c)
        cells = (b[:, np.newaxis] * c * known[..., np.newaxis]).reshape(known.size, b.shape[1])
        return kernels.nmf.project(x.reshape((x.shape[0], known.size)).tocsr(), cells)
