"""How a sum of trees changes when a few cells of a row do.

Each row goes down every tree once. A change then takes it down again only those trees in which it turns another way.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .compilation import cached_njit


def differences(
    roots: Sequence[Any], x: sparse.csr_array, rows: NDArray, change: sparse.csr_array
) -> NDArray:
    """The sum for `x[rows] + change`, minus that for `x[rows]`. The trees are as LightGBM dumps them."""
    nodes, below = list(roots), []
    for node in nodes:  # which grows; a node's two children are neighbours
        below.append(len(nodes))
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    column = np.array([node.get("split_feature", -1) for node in nodes], np.int64)
    number = np.array([node.get("threshold", node.get("leaf_value")) for node in nodes], np.float64)
    trees = column, number, np.array(below, np.int64)
    return _differences(trees, len(roots), x.shape[1], _parts(x), _parts(change), rows, np.argsort(rows))


def _parts(matrix: sparse.csr_array) -> tuple[NDArray, NDArray, NDArray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(np.float32)


@cached_njit()
def _differences(
    trees: Any, count: int, width: int, x: Any, change: Any, rows: NDArray, order: NDArray
) -> NDArray:
    (column, number, below), (indptr, indices, data), (starts, changed, by) = trees, x, change
    result, leaf, redone = np.zeros(len(rows)), np.zeros(count), np.full(count, -1)
    before, after = np.zeros(width, np.float32), np.zeros(width, np.float32)
    # The nodes that the row passes, as a linked list for each column.
    first, following, tree_of = np.full(width, -1), np.zeros_like(column), np.zeros_like(column)
    row = -1
    for pair in order:
        if rows[pair] != row:
            row = rows[pair]
            before[:], after[:], first[:] = 0, 0, -1
            for entry in range(indptr[row], indptr[row + 1]):
                before[indices[entry]] = after[indices[entry]] = data[entry]
            for tree in range(count):
                node = tree
                while column[node] >= 0:
                    following[node], first[column[node]], tree_of[node] = first[column[node]], node, tree
                    node = below[node] + (before[column[node]] > number[node])
                leaf[tree] = number[node]
        for entry in range(starts[pair], starts[pair + 1]):
            after[changed[entry]] += by[entry]
        for cell in changed[starts[pair] : starts[pair + 1]]:
            passed = first[cell]
            while passed >= 0:
                node = tree = tree_of[passed]
                if (after[cell] > number[passed]) != (before[cell] > number[passed]) and redone[tree] != pair:
                    while column[node] >= 0:
                        node = below[node] + (after[column[node]] > number[node])
                    result[pair] += number[node] - leaf[tree]
                    redone[tree] = pair
                passed = following[passed]
        for cell in changed[starts[pair] : starts[pair + 1]]:
            after[cell] = before[cell]
    return result
