"""Trains a network an epoch at a time."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import BadInput
from ...core.histories import Labelled
from ...store.allowance import memory
from ..visits import VisitBatch, Visits
from .descent import Adam, SparseAdagrad
from .graph import Architecture, Weights, graph_of
from .network import Network
from .paths import STATIC_COLUMNS, Paths

RATES = {"codes": 10, "direct": 10, "static": 200}  # of the tables, as multiples of the layers' learning rate
COPIES = 8  # of a table: itself, its optimiser's two, and the means of this epoch, of all, and of the best


@dataclass(frozen=True)
class Training:
    learning_rate: float
    batch_size: int | None
    epochs: int
    patience: int
    direct: bool


class Trainer:
    def __init__(
        self,
        architecture: Architecture,
        plan: Training,
        paths: Paths,
        train: Labelled,
        visits: Visits,
        seed: int,
    ) -> None:
        self.train, self.visits, self.dropout = train, visits, architecture.dropout
        self.size = plan.batch_size or int(np.clip(2.5 * len(train) ** 0.5, 16, 256))
        self.rng = np.random.default_rng(seed)
        targets = len(train.targets)
        weights = self._tables(paths, architecture.width) | architecture.initial_weights(targets, seed)
        self.network = Network(graph_of(architecture, targets), paths, weights)
        rates = RATES | ({} if plan.direct else {"direct": 0})
        self.tables = {
            path: SparseAdagrad(weights[path], rate * plan.learning_rate) for path, rate in rates.items()
        }
        self.layers = Adam(weights["layers"], plan.learning_rate)
        self.mean: Weights = {}

    def epoch(self) -> tuple[float, Network]:
        """Its mean loss, and the network of the mean weights so far, in which each earlier epoch counts half."""
        loss = sum(map(self._step, self.visits.batches(self.size, self.rng)))
        moving = {path: one.averaged for path, one in self.tables.items()} | {"layers": self.layers.averaged}
        latest = {name: weights.take_mean() for name, weights in moving.items()}
        self.mean = {name: (mean + self.mean.get(name, mean)) / 2 for name, mean in latest.items()}
        return loss / max(self.train.at_risk.sum(), 1), replace(
            self.network, weights=self.network.weights | self.mean
        )

    def _step(self, batch: VisitBatch) -> float:
        network, weights = self.network, self.network.weights
        kept = (self.rng.random(len(batch.code)) >= self.dropout) / (1 - self.dropout)
        codes, rows = network.paths.by_visit(batch, kept), network.paths.by_patient(batch)
        goal = self.train.labels[batch.rows], self.train.at_risk[batch.rows]
        loss, weights["others"], gradients = network.graph.gradients(
            weights, codes @ weights["codes"], batch, network.offsets(rows), *goal
        )
        self.layers.descend(gradients["layers"])
        self.tables["codes"].descend(codes, gradients["codes"])
        for path, own in rows.items():
            self.tables[path].descend(own, gradients["offsets"])
        return loss

    def _tables(self, paths: Paths, width: int) -> Weights:
        shapes = {
            "codes": (paths.size("codes"), width),
            "direct": (paths.size("direct"), len(self.train.targets)),
        }
        needed, free = 4 * COPIES * sum(rows * columns for rows, columns in shapes.values()), memory()
        if needed > free:
            raise BadInput(
                f"the codes' weights need about {needed / 1e9:,.1f} GB to train, and {free / 1e9:,.1f} GB is free. "
                "Lower width, or roll the codes up."
            )
        static, cases = (
            np.zeros((STATIC_COLUMNS, len(self.train.targets)), np.float32),
            self.train.cases.sum(axis=0),
        )
        static[0] = np.log((cases + 0.5) / (self.train.at_risk.sum(axis=0) - cases + 0.5))
        codes = 0.02 * self.rng.standard_normal(shapes["codes"], np.float32)
        codes[len(paths.scales) :] *= (
            10  # the values' rows: from a faint start, only a straight line is learnt
        )
        return {"codes": codes, "direct": np.zeros(shapes["direct"], np.float32), "static": static}
