"""eDRAM: non-negative factors of the patient x code matrix, classified by an RBF support vector machine.

"eDRAM: Effective early disease risk assessment with matrix factorization on a large-scale medical database".
The paper factorises each whole data set before it splits it. Here the codes' factors come from the training
patients alone, and every patient is projected onto them in the same way.
"""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import CodeMatrix, FitReport, Histories, Labelled, Method, State, log_odds

from . import kernels
from .factors import fitting_rank, top_loadings
from .limits import Positive, Rank

LEAST_RANGE = 1e-3  # a factor that varies less is constant but for rounding


@dataclass
class NmfSvm:
    seed: int
    rank: int
    solver: Literal["hals", "mu"]
    cost: float
    gamma: float
    exact_up_to: int
    matrix: CodeMatrix = field(default_factory=CodeMatrix)
    basis: NDArray[np.float32] = field(init=False)  # codes x factors
    scale: NDArray[np.float32] = field(init=False)
    machine: "kernels.rbf_svm.Machine" = field(init=False)
    priors: NDArray[np.float64] = field(init=False)

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        nmf, svm = kernels.nmf, kernels.rbf_svm
        self.matrix.fit(train.histories)
        v = self.matrix.transform(train.histories)
        rank, notes = fitting_rank(self.rank, *v.shape)
        # A multiplicative update cannot leave zero, so it needs a positive start.
        start = nmf.random_start(v, rank, self.seed) if self.solver == "mu" else nmf.commonest_start(v, rank)
        _, self.basis = nmf.factorise(v, *start, self.solver)

        x = nmf.project(v, self.basis)
        ranges = np.ptp(x, axis=0)
        self.scale = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > LEAST_RANGE)
        x *= self.scale
        bounds = svm.balanced_bounds(train.labels, train.at_risk, self.cost)
        if len(train) <= self.exact_up_to:
            self.machine = svm.fit_exact(x, bounds, self.gamma)
        else:
            self.machine = svm.fit_nystroem(x, bounds, self.gamma, self.seed)
            notes.append("the kernel is approximated (Nystroem), as training is larger than exact_up_to")
        if not bounds.any(axis=0).all():
            notes.append("a target with one class in training gets a constant score")

        # Balanced classes hide how common a target is, which matters when targets are ranked together.
        self.priors = log_odds(train.prevalence) * (len(train.targets) > 1)
        return FitReport(notes, {"factors": top_loadings(self.matrix.vocabulary.codes, self.basis)})

    def predict(self, histories: Histories) -> NDArray[np.float64]:
        x = kernels.nmf.project(self.matrix.transform(histories), self.basis)
        x *= self.scale
        return self.machine.decision(x) + self.priors

    def state(self) -> State:
        learnt = {"basis": self.basis, "scale": self.scale, "priors": self.priors}
        return {"matrix": self.matrix.state(), "machine": asdict(self.machine), **learnt}

    def restore(self, state: State) -> None:
        self.matrix.restore(state["matrix"])
        self.basis, self.scale, self.priors = state["basis"], state["scale"], state["priors"]
        self.machine = kernels.rbf_svm.Machine(**state["machine"])


def build(
    seed: int,
    rank: Rank = 200,
    solver: Literal["hals", "mu"] = "hals",
    C: Positive = 2.0,
    gamma: Positive = 0.03125,
    exact_up_to: Annotated[int, Field(ge=1, le=200_000)] = 15_000,
) -> NmfSvm:
    """eDRAM: non-negative matrix factorisation, then an RBF support vector machine."""
    return NmfSvm(seed, rank, solver, C, gamma, exact_up_to)


METHOD = Method(
    "nmf-svm", build, grid={"rank": [200, 50], "C": [2.0, 0.5], "gamma": [0.03125, 0.125]}, reusable=True
)
