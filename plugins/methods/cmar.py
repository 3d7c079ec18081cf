"""CMAR: classification by multiple association rules (Li, Han and Pei, ICDM 2001).

The support is the eDRAM paper's. Our departures: a bitmap search stands in for the FP-tree and finds the same
rules; rules have at most `max_items` codes; and training is undersampled to 1:1, as eDRAM's data was.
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
    Condition,
    Description,
    FitReport,
    Method,
    Model,
    Rule,
    Sequences,
    State,
    VisitSequences,
    per_target,
)

from . import kernels
from .limits import ChiSquare, Items, PositiveShare, Share

if TYPE_CHECKING:
    from .kernels.patterns import Support
    from .kernels.rules import Rules


def build(
    seed: int,
    min_support: PositiveShare | None = None,
    min_confidence: Share = 0.5,
    min_chi_square: ChiSquare = 3.841459,
    coverage: Annotated[int, Field(ge=1, le=1_000_000)] = 4,
    confidence_gap: Share | None = 0.2,
    max_items: Items = 3,
    undersample: bool = True,
) -> Model:
    """Association rules on sets of codes, voting by weighted chi-square (CMAR; support 0.005)."""
    support = kernels.patterns.Support("cmar", min_support, 0.005, max_items)
    classifier = partial(
        Cmar, support, min_confidence, min_chi_square, coverage, confidence_gap, undersample, seed
    )
    return per_target(VisitSequences(ordered=False), classifier, balanced=True)


@dataclass
class Cmar:
    """Takes `Sequences` of one visit, and classes numbered from 0: as many as there are."""

    support: "Support"
    min_confidence: float
    min_chi_square: float
    coverage: int
    confidence_gap: float | None
    undersample: bool
    seed: int
    rules: "Rules" = field(init=False)
    report: FitReport = field(init=False)

    def fit(self, x: Sequences, y: NDArray[np.integer]) -> None:
        if self.undersample:
            rows = _balanced_rows(y, self.seed)
            x, y = x[rows], y[rows]
        rules, notes = self._mine(x, y)
        correlated = kernels.rules.is_significant(*rules.table, self.min_chi_square)
        rules = rules[correlated & ~kernels.rules.has_general_rule(rules)]
        self.rules = rules = rules[kernels.rules.cover(rules, x, y, self.coverage)]
        if not len(rules):
            notes.append("a target with no significant rule gets a constant score")
        table = rules.patterns.table(
            x.codes,
            rules.weight,
            predicts=np.where(rules.label, "case", "control"),
            confidence=rules.confidence,
            chi_square=kernels.rules.chi_square(*rules.table),
            weight=rules.weight,
        )
        self.report = FitReport(notes, {"rules": table})

    def decision_function(self, x: Sequences) -> NDArray[np.float64]:
        weights, _ = self.vote(x)
        return weights[:, 1] - weights[:, 0]

    def predict(self, x: Sequences) -> NDArray[np.int64]:
        """The heaviest class. A tie goes to the best rule's class, and no match to the commonest."""
        weights, best = self.vote(x)
        favoured = np.append(self.rules.label, self.rules.sizes.argmax())[best]
        heaviest = weights[np.arange(len(x)), favoured] >= weights.max(axis=1) * (1 - 1e-12)
        return np.where(heaviest, favoured, weights.argmax(axis=1))

    def vote(self, x: Sequences) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        return kernels.rules.vote(self.rules, x, 1.0 if self.confidence_gap is None else self.confidence_gap)

    def describe(self, columns: Sequence[Column]) -> Description:
        rules, present = self.rules, {column.of: Condition(column, above=0) for column in columns}
        points = np.where(rules.label, rules.weight, -rules.weight)
        rows = zip(rules.patterns.tolist(list(present)), points, rules.confidence, strict=True)
        note = f"Of the rules that hold, only those within {self.confidence_gap} of the highest confidence count."
        return Description(
            rules=[Rule([present[code] for code in codes], *figures) for [codes], *figures in rows],
            note="" if self.confidence_gap is None else note,
        )

    def state(self) -> State:
        return {**vars(self.rules), "patterns": vars(self.rules.patterns)}

    def restore(self, state: State) -> None:
        patterns = kernels.patterns.Patterns(**state["patterns"])
        self.rules = kernels.rules.Rules(patterns, state["label"], state["sizes"])

    def _mine(self, x: Sequences, y: NDArray[np.integer]) -> tuple["Rules", list[str]]:
        sizes, cap = np.bincount(y), kernels.patterns.MAX_PATTERNS
        confident = kernels.patterns.min_count(self.min_confidence, np.arange(len(y) + 1))[:, None]
        # A rule that is not significant can still outrank a specific rule of a smaller class that is.
        smallest = np.full_like(sizes, sizes[sizes > 0].min())
        needed = np.maximum(
            confident, kernels.rules.significant_counts(smallest, len(y), self.min_chi_square)
        )

        def mine(min_counts: NDArray[np.int64], items: int) -> "Rules | None":
            shape = kernels.patterns.Shape(items, elements=1, width=items)
            patterns = kernels.patterns.mine(x, y, min_counts, shape, cap, needed, grow_pure=False)
            if patterns is None:
                return None
            return kernels.rules.ranked_rules(patterns, sizes, np.maximum(needed, min_counts))

        return self.support.search(mine, np.full_like(sizes, len(y)), cap)


def _balanced_rows(y: NDArray[np.integer], seed: int) -> NDArray[np.intp]:
    shuffled = np.random.default_rng(seed).permutation(len(y))
    classes = [shuffled[y[shuffled] == label] for label in np.unique(y)]
    return np.concatenate([rows[: min(map(len, classes))] for rows in classes])


METHOD = Method(
    "cmar",
    build,
    grid={"max_items": [2, 3], "coverage": [4, 16], "confidence_gap": [0.2, None]},
    reusable=True,
)
