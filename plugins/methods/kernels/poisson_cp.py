"""Non-negative CP factorisation of a sparse three-way tensor under the generalised KL divergence.

The model is m_ijk = sum_r A_ir B_jr C_kr. Zeros enter only through column sums, so the tensor is never dense.
A mask over (j, k) says which cells exist; the others are missing, not zero.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .compilation import cached_njit

Matrix = NDArray[np.float64]
Factors = tuple[Matrix, Matrix, Matrix]
Index = tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.uint32]]

FLOOR = 1e-10  # of the model, where it divides
NEGLIGIBLE = 1e-60  # the least entry of a factor: products of three stay clear of denormal numbers
SWEEPS_A_CHECK = 5


@dataclass(frozen=True)
class Counts:
    """A tensor's non-zeros, with the mask of its cells."""

    index: Index
    values: Matrix
    mask: Matrix
    patients: int

    @classmethod
    def of(cls, tensor: sparse.coo_array, mask: NDArray[np.bool_] | None = None) -> Self:
        """Sums repeated coordinates, and leaves out entries that are masked."""
        patients, rows, slices = tensor.shape
        mask = np.ones((rows, slices), bool) if mask is None else mask
        i, j, k = tensor.coords
        kept = mask[j, k] & (tensor.data > 0)
        cell = (j.astype(np.int64) * slices + k)[kept]
        unfolded = sparse.csr_array((tensor.data[kept], (i[kept], cell)), shape=(patients, rows * slices))
        i = np.repeat(np.arange(patients, dtype=np.uint32), np.diff(unfolded.indptr))
        j, k = (part.astype(np.uint32) for part in np.divmod(unfolded.indices, max(slices, 1)))
        return cls((i, j, k), unfolded.data.astype(np.float64), mask.astype(np.float64), patients)


def random_start(x: Counts, rank: int, rng: np.random.Generator) -> Factors:
    a, b, c = (rng.uniform(0.1, 1, (size, rank)) for size in (x.patients, *x.mask.shape))
    return a, b, c


def fit(x: Counts, start: Factors, tolerance: float = 1e-6, sweeps: int = 1000) -> tuple[Factors, float]:
    """The factors and their loss, once a sweep gains less than `tolerance` of it."""
    factors, loss = start, np.inf
    for _ in range(0, sweeps, SWEEPS_A_CHECK):
        for _ in range(SWEEPS_A_CHECK):
            factors = sweep(x, factors)
        previous, loss = loss, divergence(x, factors)
        if previous - loss <= SWEEPS_A_CHECK * tolerance * abs(loss):
            break
    return factors, loss


def sweep(x: Counts, factors: Factors) -> Factors:
    """The multiplicative update of A, then B, then C."""
    for mode in range(3):
        factors = update(x, factors, mode)
    return factors


def update(x: Counts, factors: Factors, mode: int) -> Factors:
    a, b, c = factors
    shares = np.zeros_like(factors[mode])
    _share_out(x.index, x.values, a, b, c, x.index[mode], shares)
    if mode == 0:
        return _divide(shares, exposure(x.mask, b, c)), b, c
    if mode == 1:
        return a, _divide(shares, x.mask @ (c * _sums(a))), c
    return a, b, _divide(shares, x.mask.T @ b * _sums(a))


def divergence(x: Counts, factors: Factors) -> float:
    a, b, c = factors
    return float(
        x.values @ (np.log(_ratios(x.index, x.values, a, b, c)) - 1) + _sums(a) @ exposure(x.mask, b, c)
    )


def exposure(mask: NDArray, b: Matrix, c: Matrix) -> Matrix:
    """For each component, the sum of B_jr C_kr over the cells of the mask."""
    return _sums(mask.T @ b * c)


def fold_in(x: Counts, b: Matrix, c: Matrix, tolerance: float = 1e-8, steps: int = 2000) -> Matrix:
    """The rows of A for new patients, with B and C frozen. Each patient is solved alone."""
    a = np.ones((x.patients, b.shape[1]))
    indptr = np.searchsorted(x.index[0], np.arange(x.patients + 1))
    b, c = (np.require(factor, np.float64, ["C", "W"]) for factor in (b, c))
    totals = np.maximum(exposure(x.mask, b, c), NEGLIGIBLE)
    work = np.empty((b.shape[1] + 1, np.diff(indptr).max(initial=0)))
    _fold_in(indptr, x.index, x.values, a, b, c, totals, work, tolerance, steps)
    return a


def _sums(factor: Matrix) -> Matrix:
    return np.ones(len(factor)) @ factor  # NumPy's own sum is slow down a narrow matrix


def _divide(shares: Matrix, exposures: Matrix) -> Matrix:
    shares /= np.maximum(exposures, NEGLIGIBLE)
    return np.maximum(shares, NEGLIGIBLE, out=shares)


@cached_njit(fastmath=True, error_model="numpy")
def _share_out(
    index: Index, values: Matrix, a: Matrix, b: Matrix, c: Matrix, owner: NDArray[np.uint32], shares: Matrix
) -> None:
    """Splits each count among the components in proportion to their terms, and credits the entry's owner."""
    rank = a.shape[1]
    if rank == 2:  # the usual rank: with no inner loops it is several times quicker
        for entry in range(len(values)):
            i, j, k = index[0][entry], index[1][entry], index[2][entry]
            first, second = a[i, 0] * b[j, 0] * c[k, 0], a[i, 1] * b[j, 1] * c[k, 1]
            ratio = values[entry] / max(first + second, FLOOR)
            shares[owner[entry], 0] += ratio * first
            shares[owner[entry], 1] += ratio * second
        return
    for entry in range(len(values)):
        i, j, k = index[0][entry], index[1][entry], index[2][entry]
        ratio = values[entry] / _model(a, b, c, i, j, k)
        for r in range(rank):
            shares[owner[entry], r] += ratio * a[i, r] * b[j, r] * c[k, r]


@cached_njit(error_model="numpy")
def _ratios(index: Index, values: Matrix, a: Matrix, b: Matrix, c: Matrix) -> Matrix:
    ratios = np.empty(len(values))
    for entry in range(len(values)):
        ratios[entry] = values[entry] / _model(a, b, c, index[0][entry], index[1][entry], index[2][entry])
    return ratios


@cached_njit(inline="always")
def _model(a: Matrix, b: Matrix, c: Matrix, i: int, j: int, k: int) -> float:
    total = 0.0
    for r in range(a.shape[1]):
        total += a[i, r] * b[j, r] * c[k, r]
    return max(total, FLOOR)


@cached_njit(fastmath=True, error_model="numpy")
def _fold_in(
    indptr: NDArray[np.int64],
    index: Index,
    values: Matrix,
    a: Matrix,
    b: Matrix,
    c: Matrix,
    exposures: Matrix,
    work: Matrix,
    tolerance: float,
    steps: int,
) -> None:
    """`work` holds one patient's B_jr C_kr, a component to a row, and below them the model."""
    rank = a.shape[1]
    for i in range(len(a)):
        counts = values[indptr[i] : indptr[i + 1]]
        for r in range(rank):
            for t in range(len(counts)):
                work[r, t] = b[index[1][indptr[i] + t], r] * c[index[2][indptr[i] + t], r]
        for _ in range(steps):
            for t in range(len(counts)):
                work[rank, t] = 0
            for r in range(rank):
                weight = a[i, r]
                for t in range(len(counts)):
                    work[rank, t] += weight * work[r, t]
            moved = mass = 0.0
            for r in range(rank):
                total = 0.0
                for t in range(len(counts)):
                    total += counts[t] * work[r, t] / max(work[rank, t], FLOOR)
                moved += a[i, r] * abs(total - exposures[r])
                mass += a[i, r] * total
                a[i, r] = max(a[i, r] * total / exposures[r], NEGLIGIBLE)
            if moved <= tolerance * mass:
                break
