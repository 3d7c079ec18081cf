"""Patterns, kept in arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harness import Column, Description

CODE_BITS = 24
CODE_MASK = (1 << CODE_BITS) - 1
TABLE_ROWS = 200


@dataclass(frozen=True, eq=False)
class Patterns:
    """A pattern is a list of elements, each a set of codes. A patient has it if visits on different days,
    in this order, hold its elements. `patterns[rows]` selects some.
    """

    steps: NDArray[np.int32]  # a row a pattern: `element << CODE_BITS | code` ascending, then -1s
    counts: NDArray[np.int32]  # patterns x classes: the training patients who have it

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.steps[rows], self.counts[rows])

    @property
    def items(self) -> NDArray[np.int8]:
        return (self.steps >= 0).view(np.int8) @ np.ones(self.steps.shape[1], np.int8)

    @property
    def patients(self) -> NDArray[np.integer]:
        return self.counts @ np.ones(self.counts.shape[1], np.int64)

    def order_by(self, *keys: NDArray[Any]) -> NDArray[np.intp]:
        """Ascending by these keys, then simplest first: by items, by elements, and in sort order."""
        elements = np.maximum.reduce(list(self.steps.T)) >> CODE_BITS
        return np.lexsort((*self.steps.T[::-1], elements.astype(np.int8), self.items, *keys[::-1]))

    def tolist(self, codes: Sequence[str]) -> list[list[list[str]]]:
        """For each pattern, for each element, the names of its codes."""
        return [
            [
                [codes[step & CODE_MASK] for step in steps]
                for element, steps in groupby(row, lambda step: step >> CODE_BITS)
                if element >= 0
            ]
            for row in self.steps.tolist()
        ]

    def written(self, codes: Sequence[str]) -> list[str]:
        """As "a + b > c": a and b on one day, and c later."""
        return [" > ".join(map(" + ".join, pattern)) for pattern in self.tolist(codes)]

    def describe(self, columns: Sequence[Column], weights: NDArray[Any], intercept: float = 0) -> Description:
        """Of a score that adds up the weights of a patient's patterns."""
        names = self.written([column.of for column in columns])
        terms = [
            (Column(name, "1 if it occurs"), weight) for name, weight in zip(names, weights, strict=True)
        ]
        return Description(intercept, terms, note='"a + b > c" is a and b on one day, and c on a later one.')

    def table(self, codes: Sequence[str], priority: NDArray[Any], **columns: NDArray[Any]) -> dict[str, Any]:
        """The patterns of highest priority."""
        rows = np.argsort(-priority, kind="stable")[:TABLE_ROWS]
        top = self[rows]
        return {
            "pattern": top.written(codes),
            "cases": top.counts[:, 1],
            "controls": top.counts[:, 0],
            **{name: column[rows] for name, column in columns.items()},
        }
