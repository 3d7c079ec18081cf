"""What the factorisations share: a rank that fits the data, and a table of what was learnt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

TABLE_ROWS = 600
MOST_A_FACTOR = 10


def fitting_rank(rank: int, patients: int, codes: int) -> tuple[int, list[str]]:
    """The rank to use, and a note if it is lower. The note gives no number, which might count patients."""
    if rank <= min(patients, codes):
        return rank, []
    limit = "training patients" if patients < codes else "codes"
    return min(patients, codes), [f"rank lowered from {rank} to the number of {limit}"]


def top_loadings(
    names: Sequence[str], loadings: NDArray[np.floating], column: str = "code"
) -> dict[str, Any]:
    """For each factor (a column of `loadings`), the names with the largest weights."""
    rank = loadings.shape[1]
    each = min(len(names), MOST_A_FACTOR, max(TABLE_ROWS // max(rank, 1), 1))
    size = np.abs(loadings.T)
    top = np.argpartition(-size, each - 1, axis=1)[:, :each].ravel() if each else np.zeros(0, int)
    factor = np.repeat(np.arange(rank), each)
    order = np.lexsort((-size[factor, top], factor))
    order = order[size[factor, top][order] > 1e-9]
    return {
        "factor": (factor[order] + 1).tolist(),
        column: [names[index] for index in top[order]],
        "weight": loadings[top[order], factor[order]].tolist(),
    }
