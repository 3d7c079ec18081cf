"""BayesFM: FeatureMine (Lesh, Zaki and Ogihara, KDD 1999) and naive Bayes, reconstructed.

Sequential patterns that are frequent in a class, distinctive of it and not redundant become the features of
Bernoulli naive Bayes. The support is the eDRAM paper's. We mine all the training patients, not a part of them,
and apply subsumption in full, so that the features do not depend on the order of the search.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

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
from .limits import ChiSquare, Items, PositiveShare

if TYPE_CHECKING:
    from .kernels.patterns import Patterns, Support

MAX_BITS = 2**34  # patterns x patients: subsumption holds who has each pattern, in up to 2 GiB


def build(
    seed: int,
    min_support: PositiveShare | None = None,
    min_chi_square: ChiSquare = 3.841459,
    max_items: Items = 3,
    max_length: Annotated[int, Field(ge=1, le=1000)] = 3,
    max_width: Annotated[int, Field(ge=1, le=1000)] = 2,
    drop_subsumed: bool = True,
) -> Model:
    """Naive Bayes on distinctive sequential patterns (FeatureMine, reconstructed; support 0.006)."""
    support = kernels.patterns.Support("bayesfm", min_support, 0.006, max_items)
    classifier = partial(BayesFm, support, min_chi_square, max_length, max_width, drop_subsumed)
    # Its features overlap, so its log-odds are on a scale of their own for each target.
    return per_target(VisitSequences(), classifier, balanced=True)


@dataclass
class BayesFm:
    support: "Support"
    min_chi_square: float
    max_length: int
    max_width: int
    drop_subsumed: bool
    patterns: "Patterns" = field(init=False)
    weights: NDArray[np.float64] = field(init=False)
    intercept: float = field(init=False)
    report: FitReport = field(init=False)

    def fit(self, x: Sequences, y: NDArray[np.integer]) -> None:
        sizes = np.bincount(y)
        self.patterns, notes = self._select(x, y)
        theta = (self.patterns.counts + 1) / (sizes + 2)
        present, absent = np.log(theta) @ [-1, 1], np.log1p(-theta) @ [-1, 1]
        self.weights, self.intercept = present - absent, float(np.log(sizes[1] / sizes[0]) + absent.sum())
        if not len(self.patterns):
            notes.append("a target with no distinctive pattern gets a constant score")
        chi_square = kernels.rules.chi_square(
            self.patterns.counts[:, 1], self.patterns.patients, sizes[1], len(y)
        )
        table = self.patterns.table(x.codes, chi_square, chi_square=chi_square, log_odds_ratio=self.weights)
        self.report = FitReport(notes, {"patterns": table})

    def decision_function(self, x: Sequences) -> NDArray[np.float64]:
        """Log-odds, since probabilities reach 0 and 1 with thousands of features."""
        return kernels.patterns.total_weight(x, self.patterns, self.weights) + self.intercept

    def describe(self, columns: Sequence[Column]) -> Description:
        return self.patterns.describe(columns, self.weights, self.intercept)

    def state(self) -> State:
        return {"patterns": vars(self.patterns), "weights": self.weights, "intercept": self.intercept}

    def restore(self, state: State) -> None:
        self.patterns = kernels.patterns.Patterns(**state["patterns"])
        self.weights, self.intercept = state["weights"], state["intercept"]

    def _select(self, x: Sequences, y: NDArray[np.integer]) -> tuple["Patterns", list[str]]:
        sizes, cap = np.bincount(y), kernels.patterns.MAX_PATTERNS
        if self.drop_subsumed:
            cap = min(cap, MAX_BITS // len(y))
        needed = kernels.rules.significant_counts(sizes, len(y), self.min_chi_square)

        def mine(min_counts: NDArray[np.int64], items: int) -> "Patterns | None":
            shape = kernels.patterns.Shape(items, min(self.max_length, items), min(self.max_width, items))
            return kernels.patterns.mine(x, y, min_counts, shape, cap, needed, grow_pure=False)

        patterns, notes = self.support.search(mine, sizes, cap)
        if self.drop_subsumed:
            favours = patterns.counts @ (sizes[::-1] * [-1, 1]) > 0
            kept = np.zeros(len(patterns), bool)
            for label in range(2):
                own = favours == label
                kept[own] = kernels.rules.unsubsumed(patterns[own], x, y, label)
            patterns = patterns[kept]
        return patterns, notes


METHOD = Method(
    "bayesfm", build, grid={"max_items": [1, 2, 3], "min_chi_square": [3.841459, 10.827566]}, reusable=True
)
