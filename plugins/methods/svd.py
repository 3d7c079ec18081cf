"""The NTF paper's SVD baseline: a patient's risk is her reconstructed entry in the outcome's column."""

from functools import partial

import numpy as np
from scipy import sparse

from harness import Method

from .limits import Rank
from .reconstruction import Matrix, Reconstruction


def right_vectors(v: sparse.csr_array, rank: int, seed: int) -> Matrix:
    """The leading right singular vectors as columns, each with a positive sum."""
    from scipy.sparse.linalg import svds

    v = v.astype(np.float64)
    if 2 * rank < min(v.shape):
        _, values, vectors = svds(v, rank, rng=seed, return_singular_vectors="vh")
    else:  # ARPACK cannot find them all, and one side is short
        _, values, vectors = np.linalg.svd(v.toarray(), full_matrices=False)
    order = np.argsort(-values)[:rank]
    vectors = vectors[order[values[order] > 1e-6 * values.max()]].T  # the rest are arbitrary
    return vectors * np.where(vectors.sum(axis=0) < 0, -1, 1)


def least_squares(v: sparse.csr_array, basis: Matrix) -> Matrix:
    return v @ np.linalg.pinv(basis, rtol=1e-6).T


def build(seed: int, rank: Rank = 2) -> Reconstruction:
    """Outcomes reconstructed by a truncated SVD of codes and outcomes."""
    return Reconstruction(rank, partial(right_vectors, seed=seed), least_squares)


METHOD = Method("svd", build, grid={"rank": [2, 5, 10, 20]}, reusable=True)
