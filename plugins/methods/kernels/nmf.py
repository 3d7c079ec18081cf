"""Non-negative matrix factorisation of a sparse matrix: V ~ W H^T under squared error, in float32."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from .compilation import cached_njit

Factor = NDArray[np.float32]
Solver = Literal["hals", "mu"]

SPARE_COLUMNS = 100
INNER_SWEEPS = 3  # over a row, for each Gram matrix
INNER_TOLERANCE = 0.05
PROJECTION_SWEEPS = 500
PROJECTION_TOLERANCE = 1e-4
TINY = np.float32(1e-12)  # keeps multiplicative updates clear of zero and of denormal numbers


def factorise(
    v: sparse.csr_array,
    w: Factor,
    h: Factor,
    solver: Solver = "hals",
    tolerance: float = 1e-4,
    iterations: int = 200,
) -> tuple[Factor, Factor]:
    """W and H from this start, once an iteration gains less than `tolerance` of the squared error.

    H's columns come back with unit length, or zero for a component that died.
    """
    update: Callable[[sparse.csr_array, Factor, Factor], float] = _hals if solver == "hals" else _multiply
    v = v.astype(np.float32, copy=False)
    transposed = v.T.tocsr()
    w, h = np.array(w, np.float32, order="C"), np.array(h, np.float32, order="C")
    total = np.square(v.data).sum(dtype=np.float64)
    error = np.inf
    for _ in range(iterations):
        update(v, w, h)
        previous, error = error, total - update(transposed, h, w)
        if previous - error <= tolerance * error or error <= 1e-6 * total:
            break
    length = np.linalg.norm(h, axis=0)
    return w * length, h / np.maximum(length, TINY)


def random_start(v: sparse.csr_array, rank: int, seed: int) -> tuple[Factor, Factor]:
    """Positive factors whose product has about the mean of V."""
    rng = np.random.default_rng(seed)
    scale = np.float32(2 * np.sqrt(v.sum() / max(v.shape[0] * v.shape[1] * rank, 1)))
    w, h = (scale * (1 - rng.random((size, rank), np.float32)) for size in v.shape)
    return w, h


def commonest_start(v: sparse.csr_array, rank: int) -> tuple[Factor, Factor]:
    """One component for each of the heaviest columns, which is near the optimum when the rank is high.

    Cholesky's pivoting passes over a column that those already chosen explain.
    """
    h = np.zeros((v.shape[1], rank), np.float32)
    if rank:
        heaviest = np.argsort(-v.sum(axis=0), kind="stable")[: rank + SPARE_COLUMNS]
        pivots = lapack.dpstrf((v[:, heaviest].T @ v[:, heaviest]).toarray())[1] - 1
        h[heaviest[pivots[:rank]], np.arange(rank)] = 1
    return np.zeros((v.shape[0], rank), np.float32), h


def project(v: sparse.csr_array, h: NDArray[np.floating]) -> Factor:
    """The non-negative W nearest to V given H. Each row is solved alone, so its batch cannot change it."""
    w = np.zeros((v.shape[0], h.shape[1]), np.float32)
    _hals(v, w, np.array(h, np.float32, order="C"), PROJECTION_SWEEPS, PROJECTION_TOLERANCE)
    return w


def _multiply(v: sparse.csr_array, w: Factor, h: Factor) -> float:
    """Lee and Seung's update of W, in place. Returns |V|^2 less the squared error."""
    product, gram = v @ h, h.T @ h
    np.maximum(w * product / (w @ gram + TINY), TINY, out=w)
    return float(2 * (w * product).sum(dtype=np.float64) - (w.T @ w * gram).sum(dtype=np.float64))


def _hals(
    v: sparse.csr_array, w: Factor, h: Factor, sweeps: int = INNER_SWEEPS, tolerance: float = INNER_TOLERANCE
) -> float:
    """Coordinate descent on W, in place. Returns |V|^2 less the squared error."""
    rows = v.indptr.astype(np.int64), v.indices.astype(np.int32), v.data.astype(np.float32)
    return _descend(*rows, w, h, h.T @ h, sweeps, tolerance)


@cached_njit(fastmath=True, error_model="numpy")
def _descend(
    indptr: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: Factor,
    w: Factor,
    h: Factor,
    gram: Factor,
    sweeps: int,
    tolerance: float,
) -> float:
    """Each row keeps its gradient up to date, so a coordinate that stays at zero costs one comparison."""
    rank, zero = len(gram), np.float32(0)
    product, slope, step = np.empty(rank, np.float32), np.empty(rank, np.float32), np.empty(rank, np.float32)
    for k in range(rank):
        step[k] = 1 / gram[k, k] if gram[k, k] > TINY else 0
    explained = 0.0
    for i in range(len(w)):
        product[:] = 0
        for entry in range(indptr[i], indptr[i + 1]):
            _add(product, values[entry], h, columns[entry])
        for k in range(rank):
            slope[k] = product[k]
        for k in range(rank):
            if w[i, k] > 0:
                _add(slope, -w[i, k], gram, k)
        first = zero
        for _ in range(sweeps):
            moved = zero
            for k in range(rank):
                if w[i, k] > 0 or slope[k] > 0:
                    change = max(slope[k] * step[k], -w[i, k])
                    w[i, k] += change
                    _add(slope, -change, gram, k)
                    moved += change * change * gram[k, k]
            first = max(first, moved)
            if moved <= tolerance * tolerance * first:
                break
        row = zero
        for k in range(rank):
            row += w[i, k] * (product[k] + slope[k])
        explained += float(row)
    return explained


@cached_njit(inline="always")
def _add(total: Factor, weight: np.float32, matrix: Factor, row: int) -> None:
    for k in range(len(total)):
        total[k] += weight * matrix[np.uint64(row), k]
