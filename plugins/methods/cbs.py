"""Classify-by-sequence: CBS_CLASS (Tseng and Lee, 2005 and 2009), reconstructed.

The support is the eDRAM paper's. The score is our reconstruction: for each class, the share of its patterns
that a patient has, weighted by their length. Patterns have at most `max_items` codes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from harness import (
    Column,
    Description,
    FitReport,
    Method,
    Model,
    Sequences,
    State,
    VisitSequences,
    per_target,
)

from . import kernels
from .limits import Items, PositiveShare

if TYPE_CHECKING:
    from .kernels.patterns import Patterns, Support


def build(
    seed: int, min_support: PositiveShare | None = None, max_items: Items = 3, drop_shared: bool = True
) -> Model:
    """Sequential patterns mined in each class (CBS_CLASS, reconstructed; support 0.063)."""
    support = kernels.patterns.Support("cbs", min_support, 0.063, max_items)
    return per_target(VisitSequences(), partial(Cbs, support, drop_shared), balanced=True)


@dataclass
class Cbs:
    support: "Support"
    drop_shared: bool
    patterns: "Patterns" = field(init=False)
    weights: NDArray[np.float64] = field(init=False)
    report: FitReport = field(init=False)

    def fit(self, x: Sequences, y: NDArray[np.integer]) -> None:
        cap = kernels.patterns.MAX_PATTERNS

        def mine(min_counts: NDArray[np.int64], items: int) -> "tuple[Patterns, NDArray[np.bool_]] | None":
            patterns = kernels.patterns.mine(
                x, y, min_counts, kernels.patterns.Shape(items, items, items), cap
            )
            return None if patterns is None else (patterns, patterns.counts >= min_counts)

        (patterns, frequent), notes = self.support.search(mine, np.bincount(y), cap)
        if self.drop_shared:
            own = frequent[:, 0] != frequent[:, 1]
            patterns, frequent = patterns[own], frequent[own]
        controls, cases = (patterns.items * member.astype(float) for member in frequent.T)
        self.patterns, self.weights = patterns, cases / (cases.sum() or 1) - controls / (controls.sum() or 1)
        for name, lengths in {"cases": cases, "controls": controls}.items():
            if not lengths.any():
                notes.append(f"the {name} of a target have no pattern of their own")
        excess = patterns.counts @ ([-1, 1] / np.bincount(y))
        table = patterns.table(x.codes, np.abs(excess), support_difference=excess, weight=self.weights)
        self.report = FitReport(notes, {"patterns": table})

    def decision_function(self, x: Sequences) -> NDArray[np.float64]:
        return kernels.patterns.total_weight(x, self.patterns, self.weights)

    def describe(self, columns: Sequence[Column]) -> Description:
        return self.patterns.describe(columns, self.weights)

    def state(self) -> State:
        return {"patterns": vars(self.patterns), "weights": self.weights}

    def restore(self, state: State) -> None:
        self.patterns, self.weights = kernels.patterns.Patterns(**state["patterns"]), state["weights"]


METHOD = Method("cbs", build, grid={"max_items": [1, 2, 3], "drop_shared": [True, False]}, reusable=True)
