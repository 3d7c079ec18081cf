"""A network with its weights: its logits, and each event's share of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..visits import VisitBatch, Visits
from .graph import Array, Graph, Weights
from .paths import Paths

SCORING_BATCH = 128
TABLE_ROWS = 50


class Shares(NamedTuple):
    """A patient's logit is the sum of their events' shares and the rest."""

    batch: VisitBatch
    events: Array  # the batch's events x targets
    rest: Array  # its patients x targets: from the visits' times, age, sex and the bias


@dataclass(frozen=True, eq=False)
class Network:
    graph: Graph
    paths: Paths
    weights: Weights  # the graph's, and a table for each path

    def logits(self, visits: Visits) -> Array:
        logits = np.empty((len(visits), self.weights["static"].shape[1]), np.float32)
        for batch in visits.batches(SCORING_BATCH):
            logits[batch.rows] = self._outputs(batch)["logits"] + self.offsets(self.paths.by_patient(batch))
        return logits

    def offsets(self, rows: dict[str, sparse.csr_array]) -> Array:
        return rows["direct"] @ self.weights["direct"] + rows["static"] @ self.weights["static"]

    def shares(self, visits: Visits) -> Iterator[Shares]:
        kernel = self.graph.output_kernel(self.weights)
        for batch in visits.batches(SCORING_BATCH):
            outputs, rows = self._outputs(batch), self.paths.by_event(batch)
            attended = rows["codes"] @ self.weights["codes"] * outputs["attention"][batch.cell]
            static = self.paths.by_patient(batch)["static"] @ self.weights["static"]
            yield Shares(
                batch, attended @ kernel + rows["direct"] @ self.weights["direct"], outputs["times"] + static
            )

    def shares_table(self, visits: Visits, targets: list[str]) -> dict[str, Any]:
        """The codes whose events move these patients' logits most, and their mean share for one who has them."""
        codes = visits.events.codes
        totals, patients = np.zeros((len(codes), len(targets))), np.zeros(len(codes), int)
        for batch, events, _ in self.shares(visits):
            np.add.at(totals, batch.code, events)
            np.add.at(patients, np.unique(batch.patient << 32 | batch.code) & 0xFFFFFFFF, 1)
        top = np.argsort(-np.abs(totals), axis=None, kind="stable")[
            : min(TABLE_ROWS, np.count_nonzero(totals))
        ]
        code, target = np.divmod(top, len(targets))
        return {
            **({"target": [targets[one] for one in target]} if len(targets) > 1 else {}),
            "code": [codes[one] for one in code],
            "patients": patients[code],
            "mean_share": totals[code, target] / patients[code],
        }

    def _outputs(self, batch: VisitBatch) -> dict[str, Array]:
        return self.graph.outputs(self.weights, self.paths.by_visit(batch) @ self.weights["codes"], batch)
