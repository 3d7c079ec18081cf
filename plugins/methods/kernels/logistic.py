"""Ridge logistic regression by Newton's method with conjugate gradients, choosing its own penalty.

Four problems are solved side by side in each pass over the data: three folds of a cross-validation, and the
fit on everybody. So the search for the penalty costs little more than one path of fits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .compilation import cached_njit

Floats = NDArray[np.float64]

FOLDS = 3
LANES = FOLDS + 1  # lane k leaves out fold k; the last lane leaves out nobody
PATIENCE = 2  # penalties in a row that do not improve the held-out loss
FREE_PENALTY = 1e-2  # enough to keep an unpenalised weight finite when its column separates the classes


@dataclass(frozen=True)
class Fit:
    weights: Floats
    intercept: float
    penalty: float
    held_out: float  # the cross-validated loss


def fit(
    x: sparse.csr_array,
    y: NDArray,
    penalties: Sequence[float],
    factors: Floats | None = None,
    groups: NDArray | None = None,
) -> Fit:
    """Minimises log loss + penalty / 2 * |weights|^2, trying `penalties` from the strongest down.

    Each column's penalty is multiplied by its factor, and 0 leaves it all but unpenalised. The rows must be in
    random order. Those with the same number in `groups` stay in one fold.
    """
    problem = _Problem(x, np.asarray(y, np.float64), groups)
    weights = np.zeros((x.shape[1] + 1, LANES))  # the last row is the intercept
    weights[-1] = np.log(y.mean() / (1 - y.mean()))
    factors = np.ones(x.shape[1]) if factors is None else factors
    tried = []
    for penalty in sorted(penalties, reverse=True):
        ridge = np.append(np.where(factors > 0, penalty * factors, FREE_PENALTY), 1e-9)[:, None]
        weights, held_out = problem.minimise(weights, ridge, tolerance=1e-2)
        tried.append((held_out, -penalty, weights, ridge))
        best = min(range(len(tried)), key=lambda place: tried[place][:2])
        if len(tried) - best > PATIENCE:
            break
    _, negated, weights, ridge = tried[best]
    weights, held_out = problem.minimise(weights, ridge, tolerance=1e-4)
    return Fit(weights[:-1, -1].copy(), float(weights[-1, -1]), -negated, held_out)


class _Problem:
    def __init__(self, x: sparse.csr_array, y: Floats, groups: NDArray | None) -> None:
        self.rows = x.indptr.astype(np.int64), x.indices.astype(np.int32, copy=False).view(np.uint32)
        self.values, self.y = x.data.astype(np.float32, copy=False), y
        _, first, group = np.unique(
            np.arange(len(y)) if groups is None else groups, return_index=True, return_inverse=True
        )
        dealt = np.lexsort((first, np.bincount(group, y) > 0))  # class by class
        self.fold = np.argsort(dealt)[group] % FOLDS

    def minimise(self, weights: Floats, ridge: Floats, tolerance: float) -> tuple[Floats, float]:
        """Stops when Newton's step promises less than `tolerance` in loss. Also gives the held-out loss."""
        loss, held_out, gradient, diagonal, curvature = self._evaluate(weights, ridge)
        for _ in range(50):
            step = _newton_step(*self.rows, self.values, curvature, ridge, gradient, diagonal)
            promised = (step * gradient).sum(axis=0) / 2
            for _ in range(30):
                trial = self._evaluate(weights - step, ridge)
                if not (worse := trial[0] > loss * (1 + 1e-12)).any():
                    break
                step[:, worse] /= 2
            weights = weights - step
            loss, held_out, gradient, diagonal, curvature = trial
            if promised.max() < tolerance * max(1, loss.max() / 100):
                break
        return weights, held_out

    def _evaluate(self, weights: Floats, ridge: Floats) -> tuple[Floats, float, Floats, Floats, Floats]:
        loss, held_out, gradient, diagonal, curvature = _derivatives(
            *self.rows, self.values, self.y, self.fold, weights
        )
        loss += (ridge * weights**2).sum(axis=0) / 2
        return loss, held_out, gradient + ridge * weights, diagonal + ridge, curvature


@cached_njit(fastmath=True)
def _row_products(indices: NDArray, values: NDArray, weights: Floats) -> tuple[float, float, float, float]:
    """One row times each lane's weights. Four scalars stay in registers, where an array would not."""
    last = len(weights) - 1
    a, b, c, d = weights[last, 0], weights[last, 1], weights[last, 2], weights[last, 3]
    for entry in range(len(indices)):
        column, value = indices[entry], values[entry]
        a += value * weights[column, 0]
        b += value * weights[column, 1]
        c += value * weights[column, 2]
        d += value * weights[column, 3]
    return a, b, c, d


@cached_njit(fastmath=True)
def _derivatives(
    indptr: NDArray, indices: NDArray, values: NDArray, y: Floats, fold: NDArray, weights: Floats
) -> tuple[Floats, float, Floats, Floats, Floats]:
    loss, held_out, residual = np.zeros(LANES), 0.0, np.zeros(LANES)
    gradient, diagonal, curvature = (
        np.zeros(weights.shape),
        np.zeros(weights.shape),
        np.zeros((len(y), LANES)),
    )
    for row in range(len(y)):
        start, end = indptr[row], indptr[row + 1]
        scores = _row_products(indices[start:end], values[start:end], weights)
        for lane in range(LANES):
            z = scores[lane]
            odds = np.exp(-abs(z))
            term = np.log(1 + odds) + max(z, 0.0) - y[row] * z
            residual[lane] = 0
            if lane == fold[row]:
                held_out += term
                continue
            p = (1.0 if z > 0 else odds) / (1 + odds)
            loss[lane] += term
            residual[lane], curvature[row, lane] = p - y[row], p * (1 - p)
            gradient[-1, lane] += residual[lane]
            diagonal[-1, lane] += curvature[row, lane]
        for entry in range(start, end):
            column, value = indices[entry], values[entry]
            for lane in range(LANES):
                gradient[column, lane] += value * residual[lane]
                diagonal[column, lane] += value * value * curvature[row, lane]
    return loss, held_out, gradient, diagonal, curvature


@cached_njit(fastmath=True)
def _hessian_times(
    indptr: NDArray, indices: NDArray, values: NDArray, curvature: Floats, vector: Floats
) -> Floats:
    product, last = np.zeros(vector.shape), len(vector) - 1
    for row in range(len(curvature)):
        columns, entries = indices[indptr[row] : indptr[row + 1]], values[indptr[row] : indptr[row + 1]]
        a, b, c, d = _row_products(columns, entries, vector)
        scaled = a * curvature[row, 0], b * curvature[row, 1], c * curvature[row, 2], d * curvature[row, 3]
        for lane in range(LANES):
            product[last, lane] += scaled[lane]
        for entry in range(len(columns)):
            column, value = columns[entry], entries[entry]
            for lane in range(LANES):
                product[column, lane] += value * scaled[lane]
    return product


def _newton_step(
    indptr: NDArray,
    indices: NDArray,
    values: NDArray,
    curvature: Floats,
    ridge: Floats,
    gradient: Floats,
    diagonal: Floats,
) -> Floats:
    """Solves Hessian @ step = gradient roughly, each lane by its own preconditioned conjugate gradients."""

    def dot(left: Floats, right: Floats) -> Floats:
        return np.einsum("ij,ij->j", left, right) + 1e-300

    step, residual = np.zeros_like(gradient), gradient.copy()
    direction = residual / diagonal
    size = first = dot(residual, direction)
    for _ in range(100):
        product = _hessian_times(indptr, indices, values, curvature, direction) + ridge * direction
        length = size / dot(direction, product)
        step += length * direction
        residual -= length * product
        scaled = residual / diagonal
        previous, size = size, dot(residual, scaled)
        if (size <= 0.01 * first + 1e-20).all():
            break
        direction = scaled + size / previous * direction
    return step
