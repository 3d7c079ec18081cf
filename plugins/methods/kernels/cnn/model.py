"""The method: histories to grids, epochs with early stopping, and pruning."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from harness import (
    Demographics,
    EarlyStopping,
    FitReport,
    Histories,
    Labelled,
    State,
    WeeklyGrid,
    roll_up,
)

from .batches import Inputs
from .layers import Layers, Weights, initial_weights
from .memory import refuse_too_large

if TYPE_CHECKING:
    from .network import Network


@dataclass(frozen=True)
class Training:
    epochs: int
    patience: int  # stop after this many epochs without a lower tuning loss
    batch_size: int
    learning_rate: float
    dropout: float
    prune: float = 0


@dataclass
class GridModel:
    seed: int
    grid: WeeklyGrid
    layers: Layers
    training: Training
    demographics: Demographics = field(default_factory=Demographics)
    weights: Weights = field(default_factory=dict)

    def __post_init__(self) -> None:
        refuse_too_large(self.layers, self.training.batch_size)

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        self.grid.fit(categories(train.histories))
        self.demographics.fit(train.histories)
        stopping = EarlyStopping(tuning, self.training.epochs, self.training.patience)
        restarted = self._train(train, stopping)
        self.weights = pruned(self.weights, self.training.prune)
        return FitReport(self._notes(train.histories, restarted), stopping.tables)

    def predict(self, histories: Histories) -> NDArray[np.float32]:
        return self._network(self.weights).logits(self._inputs(histories))

    def state(self) -> State:
        return {"grid": self.grid.state(), "demographics": self.demographics.state(), "weights": self.weights}

    def restore(self, state: State) -> None:
        self.grid.restore(state["grid"])
        self.demographics.restore(state["demographics"])
        self.weights = state["weights"]

    def _network(self, weights: Weights) -> "Network":
        from .network import Network  # Keras takes seconds to load

        return Network(self.layers, weights)

    def _inputs(self, histories: Histories) -> Inputs:
        grids = self.grid.transform(categories(histories))
        return Inputs.of(grids, self.grid.weeks, self.demographics.transform(histories))

    def _start(self, train: Labelled, rng: np.random.Generator) -> "Network":
        weights = initial_weights(self.layers, len(self.grid.vocabulary), len(train.targets), rng)
        cases = train.cases.sum(axis=0)
        weights["output_bias"][:] = np.log((cases + 0.5) / (train.at_risk.sum(axis=0) - cases + 0.5))
        return self._network(weights)

    def _train(self, train: Labelled, stopping: EarlyStopping) -> bool:
        """Leaves the best epoch's weights. Returns whether it started again."""
        rng = np.random.default_rng(self.seed)
        inputs, tuning_inputs = self._inputs(train.histories), self._inputs(stopping.tuning.histories)
        size = self.training.batch_size
        batch_rows = inputs.held.nnz * size // max(len(train), size)
        refuse_too_large(self.layers, size, len(self.grid.vocabulary), batch_rows)
        network, restarted = self._start(train, rng), False
        while stopping.goes_on:
            training_loss, alive = self._epoch(network, inputs, train, rng)
            if stopping.improved(training_loss, network.logits(tuning_inputs)):
                self.weights = network.arrays(network.weights)
            if not alive and len(self.grid.vocabulary):
                network, restarted, stopping.waited = self._start(train, rng), True, 0
        return restarted

    def _epoch(
        self, network: "Network", inputs: Inputs, train: Labelled, rng: np.random.Generator
    ) -> tuple[float, bool]:
        """Its mean loss, and whether any gradient reached the convolutions: dead ReLUs never recover."""
        plan, size = self.training, self.training.batch_size
        total, alive = 0.0, False
        for patients in np.split(rng.permutation(len(train)), range(size, len(train), size)):
            kept = rng.random((size, self.layers.units)) >= plan.dropout
            keep = (kept / (1 - plan.dropout)).astype(np.float32)
            loss, gradients = network.gradients(inputs, patients, train.labels, train.at_risk, keep)
            network.descend(gradients, plan.learning_rate)
            total += loss * train.at_risk[patients].sum()
            alive |= bool(np.asarray(gradients["second_bias"]).any())
        return float(total / max(train.at_risk.sum(), 1)), alive

    def _notes(self, histories: Histories, restarted: bool) -> list[str]:
        notes = ["its ReLUs died, so training started again from new weights"] if restarted else []
        if (histories.days_before >= 7 * self.grid.weeks).any():
            notes.append(f"sees the last {self.grid.weeks} weeks only")
        if len(self.grid.vocabulary) == self.grid.max_codes:
            notes.append(f"sees the {self.grid.max_codes} commonest codes only (max_codes)")
        if not len(self.grid.vocabulary):
            notes.append(f"found no {' or '.join(self.grid.kinds)} code, so sees age and sex only")
        return notes


def categories(histories: Histories) -> Histories:
    """The papers' roll-up: three characters of an ICD code, five of an ATC code."""
    return histories.renamed(partial(roll_up, level="category"))


def pruned(weights: Weights, share: float) -> Weights:
    """With this share of the dense layer's weights on the grid, the smallest, set to zero.

    They are nearly all of the network. The other layers are too small to save anything.
    """
    if not share:
        return weights
    size = np.abs(weights["grid"])
    return {**weights, "grid": np.where(size <= np.quantile(size, share), 0, weights["grid"])}
