"""A network in PyTorch, on the batches that the built-in networks use. Install torch yourself."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from harness import (
    EarlyStopping,
    FitReport,
    Histories,
    Labelled,
    Method,
    State,
    TimedVisits,
    VisitBatch,
    Visits,
    hookimpl,
    log_odds,
)

BATCH_SIZE = 32


def network(codes: int, targets: int, width: int):
    import torch  # late, so that other commands stay quick
    from torch import nn

    class Network(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.code, self.value = (nn.Parameter(0.05 * torch.randn(codes, width)) for _ in range(2))
            self.time = nn.Linear(1, width, bias=False)
            self.lstm = nn.LSTM(width, width, batch_first=True)
            self.output = nn.Linear(width + 2, targets)

        def forward(self, batch: VisitBatch):
            cell, batch = torch.tensor(batch.cell), VisitBatch(*map(torch.tensor, batch))
            events = self.code[batch.code] + batch.value[:, None] * self.value[batch.code]
            visits = torch.zeros(batch.mask.numel(), width).index_add(0, cell, events)
            visits = visits.view(*batch.mask.shape, width) + self.time(
                batch.days_before.log1p()[..., None] / 8
            )
            states = self.lstm(visits)[0].masked_fill(~batch.mask[..., None], -1)
            return self.output(torch.cat([states.amax(dim=1), 4 * (batch.static - 0.5)], dim=1))

    return Network()


class Lstm:
    def __init__(self, seed: int, width: int, epochs: int) -> None:
        import torch

        self.torch, self.seed, self.width, self.epochs, self.visits = (
            torch,
            seed,
            width,
            epochs,
            TimedVisits(),
        )

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        torch, rng = self.torch, np.random.default_rng(self.seed)
        torch.manual_seed(self.seed)
        self.visits.fit(train.histories)
        visits, tuning_visits = (
            self.visits.transform(train.histories),
            self.visits.transform(tuning.histories),
        )
        self.network = network(len(self.visits.vocabulary), len(train.targets), self.width)
        self.network.output.bias.data = torch.tensor(log_odds(train.prevalence), dtype=torch.float32)
        optimiser = torch.optim.Adam(self.network.parameters(), lr=0.005)
        stopping = EarlyStopping(tuning, self.epochs, patience=4)
        while stopping.goes_on:
            total = 0.0
            for batch in visits.batches(BATCH_SIZE, rng):
                labels, at_risk = (
                    torch.tensor(one[batch.rows]).float() for one in (train.labels, train.at_risk)
                )
                loss = torch.nn.BCEWithLogitsLoss(at_risk, reduction="sum")(self.network(batch), labels)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                total += loss.item()
            if stopping.improved(total / train.at_risk.sum(), self._logits(tuning_visits)):
                best = self.state()
        self.restore(best)
        return FitReport(tables=stopping.tables)

    def predict(self, histories: Histories) -> NDArray[np.float32]:
        return self._logits(self.visits.transform(histories))

    def state(self) -> State:
        weights = {name: tensor.numpy().copy() for name, tensor in self.network.state_dict().items()}
        return {"visits": self.visits.state(), "weights": weights}

    def restore(self, state: State) -> None:
        self.visits.restore(state["visits"])
        self.network = network(len(self.visits.vocabulary), len(state["weights"]["output.bias"]), self.width)
        self.network.load_state_dict(
            {name: self.torch.tensor(array) for name, array in state["weights"].items()}
        )

    def _logits(self, visits: Visits) -> NDArray[np.float32]:
        logits = np.empty((len(visits), self.network.output.out_features), np.float32)
        with self.torch.no_grad():
            for batch in visits.batches(BATCH_SIZE):
                logits[batch.rows] = self.network(batch).numpy()
        return logits


def build(
    seed: int,
    width: Annotated[int, Field(ge=1, le=1024)] = 32,
    epochs: Annotated[int, Field(ge=1, le=1000)] = 20,
) -> Lstm:
    """An LSTM in PyTorch over the days with events."""
    return Lstm(seed, width, epochs)


@hookimpl
def harness_methods() -> list[Method]:
    return [Method("lstm", build, grid={"width": [32, 64]}, reusable=True, scores="log-odds")]
