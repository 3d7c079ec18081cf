"""The minimum support, and what happens when it lets through too many patterns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness import BadInput

Found = TypeVar("Found")

MAX_PATTERNS = 1_000_000


def min_count(support: float, patients: ArrayLike) -> NDArray[np.int64]:
    """Inclusive: 7 of 25 reach 0.28, though 0.28 * 25 is just above 7 in floating point."""
    return np.maximum(np.ceil(support * np.asarray(patients) - 1e-9), 1).astype(np.int64)


@dataclass(frozen=True)
class Support:
    """A support that the user chose is kept to. The default gives way until the patterns fit the cap."""

    method: str
    chosen: float | None
    default: float
    max_items: int

    def search(
        self, mine: Callable[[NDArray[np.int64], int], Found | None], patients: NDArray[np.integer], cap: int
    ) -> tuple[Found, list[str]]:
        """The first answer of `mine(min_counts, max_items)`, and notes. Each class's count is of `patients`."""
        support = asked = self.chosen or self.default
        max_items = self.max_items
        while (patterns := mine(counts := min_count(support, patients), max_items)) is None:
            if self.chosen is not None or (max_items == 1 and support == 1):
                raise BadInput(
                    f"{self.method} finds more than its cap of {cap:,} patterns at min_support {support:g}. "
                    f"Raise {self.method}.min_support, leave it unset, or lower {self.method}.max_items."
                )
            while support < 1 and np.array_equal(min_count(support, patients), counts):
                support = min(2 * support, 1)
            if support == 1 and max_items > 1:
                support, max_items = asked, max_items - 1
        notes = (
            [f"patterns have at most {max_items} codes"] if max_items > 1 else ["patterns are single codes"]
        )
        if max_items < self.max_items:
            notes = [f"max_items lowered to {max_items} to stay within the cap on patterns"]
        if support > asked:
            notes.append(f"min_support raised to {support:g} to stay within the cap on patterns")
        return patterns, notes
