"""How a model's score for one target is worked out, for `harness show`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .columns import Column

PROBES, PROBE_CELLS = 8, 2**22

Branch = tuple[int, float, Any, Any]  # a column, a threshold, the node at or below it, and the node above it


@dataclass(frozen=True)
class Condition:
    """Its bounds are on the column's own scale."""

    column: Column
    above: float | None = None
    at_most: float | None = None


@dataclass(frozen=True)
class Rule:
    when: Sequence[Condition]
    points: float
    confidence: float | None = None


@dataclass(frozen=True)
class Description:
    """The score is the intercept, plus each column times its weight, plus the points of each rule that holds."""

    intercept: float = 0.0
    terms: Sequence[tuple[Column, float]] = ()
    rules: Sequence[Rule] = ()
    note: str = ""  # whatever else one must know to work it out

    def rescaled(self, scale: float, shift: float) -> Self:
        return replace(
            self,
            intercept=self.intercept * scale + shift,
            terms=[(column, weight * scale) for column, weight in self.terms],
            rules=[replace(rule, points=rule.points * scale) for rule in self.rules],
        )

    @classmethod
    def of_trees(
        cls, roots: Sequence[Any], read: Callable[[Any], Branch | float], columns: Sequence[Column]
    ) -> Self:
        """A rule for each leaf. `read` gives a node's branch, or a leaf's points."""
        rules = []
        waiting: list[tuple[Any, dict[int, Condition]]] = [(root, {}) for root in reversed(roots)]
        while waiting:
            node, path = waiting.pop()
            if not isinstance(found := read(node), tuple):
                rules.append(Rule(list(path.values()), found))
                continue
            place, threshold, below, above = found
            so_far = path.get(place, Condition(columns[place]))
            waiting.append((above, path | {place: replace(so_far, above=threshold)}))
            waiting.append((below, path | {place: replace(so_far, at_most=threshold)}))
        return cls(rules=rules)

    @classmethod
    def of_linear(
        cls, score: Callable[[sparse.csr_array], NDArray], columns: Sequence[Column]
    ) -> Self | None:
        """Read off the scores of made-up rows, so any linear classifier or pipeline will do. None for another."""
        if not is_linear(score, width := len(columns)):
            return None
        units, step = sparse.eye_array(width, format="csr"), max(PROBE_CELLS // width, 1)
        scores = np.concatenate([score(units[start : start + step]) for start in range(0, width, step)])
        [origin] = score(units[:1] * 0)
        return cls(float(origin), list(zip(columns, (scores - origin).tolist(), strict=True)))


def is_linear(score: Callable[[sparse.csr_array], NDArray], width: int) -> bool:
    """Whether the scores of made-up rows vary, and add up as the rows do."""
    first, second = 3 * np.random.default_rng(0).normal(size=(2, PROBES, width))
    with suppress(Exception):  # it takes no matrix, or not these numbers
        [origin], a, b, both = (
            score(sparse.csr_array(rows)) for rows in (first[:1] * 0, first, second, first + second)
        )
        return bool(np.abs(a + b - both - origin).max() < 1e-5 * np.ptp([a, b]))
    return False
