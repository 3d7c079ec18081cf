"""The adapter: a model from a function that applies Keras layers."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from ...core.errors import BadInput
from ...core.histories import Histories, Labelled
from ...core.model import FitReport, State
from ..stopping import EarlyStopping
from ..visits import MAX_VISITS, TimedVisits
from .backend import Tensor, load_keras
from .graph import Architecture, Array, graph_of
from .network import Network, Shares
from .paths import Paths
from .training import Trainer, Training

TABLE_PATIENTS = 1000


def keras_model(
    layers: Callable[..., Tensor],
    seed: int,
    *,
    width: int = 32,
    dropout: float = 0.25,
    learning_rate: float = 0.003,
    batch_size: int | None = None,
    epochs: int = 40,
    patience: int = 4,
    direct: bool = True,
    max_visits: int = MAX_VISITS,
    attention: bool = False,
    **options: Any,
) -> "KerasModel":
    """A model of log-odds around `layers(visits, mask, **options)`, which applies Keras layers.

    `visits` is patients x visits x `width`, the oldest first, and `mask` is False for the padding after them. The
    result is patients x units, or patients x visits x units, of which each unit's highest is taken. With `attention`,
    it is instead a weight for each number in `visits`: their weighted sum is taken, and events have exact shares.

    `dropout` applies to events and to the result. `direct` adds a linear path from the codes and values to the
    logits. A process compiles once for each `layers` and `options`, so define that function at the top of a module.
    """
    load_keras()  # now, since build is not timed
    architecture = Architecture(layers, options, width, dropout, attention)
    plan = Training(learning_rate, batch_size, epochs, patience, direct)
    return KerasModel(seed, architecture, plan, TimedVisits(max_visits))


@dataclass
class KerasModel:
    seed: int
    architecture: Architecture
    plan: Training
    visits: TimedVisits
    network: Network = field(init=False, repr=False)

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        self.visits.fit(train.histories)
        visits, tuning_visits = (
            self.visits.transform(train.histories),
            self.visits.transform(tuning.histories),
        )
        trainer = Trainer(
            self.architecture, self.plan, Paths.of(self.visits, visits), train, visits, self.seed
        )
        stopping = EarlyStopping(tuning, self.plan.epochs, self.plan.patience)
        while stopping.goes_on:
            loss, network = trainer.epoch()
            if stopping.improved(loss, network.logits(tuning_visits)):
                self.network = network
        tables = stopping.tables
        if self.architecture.attention:
            some = self.visits.transform(train.histories[:TABLE_PATIENTS])
            tables["shares of the logit"] = self.network.shares_table(some, list(train.targets))
        cut = len(visits.events.code) < len(train.histories.code)
        return FitReport(
            [f"sees the last {self.visits.max_visits} days with events only (max_visits)"] * cut, tables
        )

    def predict(self, histories: Histories) -> Array:
        return self.network.logits(self.visits.transform(histories))

    def shares(self, histories: Histories) -> Iterator[Shares]:
        """Each event's exact share of its patient's logits, a batch at a time."""
        if not self.architecture.attention:
            raise BadInput("only a network with attention=True, such as retain, has exact shares")
        return self.network.shares(self.visits.transform(histories))

    def state(self) -> State:
        return {
            "visits": self.visits.state(),
            "paths": asdict(self.network.paths),
            "weights": self.network.weights,
        }

    def restore(self, state: State) -> None:
        self.visits.restore(state["visits"])
        graph = graph_of(self.architecture, state["weights"]["static"].shape[1])
        self.network = Network(graph, Paths(**state["paths"]), state["weights"])
