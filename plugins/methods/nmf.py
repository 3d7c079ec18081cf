"""The NTF paper's NMF baseline: a patient's risk is her reconstructed entry in the outcome's column."""

from scipy import sparse

from harness import Method

from . import kernels
from .limits import Rank
from .reconstruction import Matrix, Reconstruction


def build(seed: int, rank: Rank = 2) -> Reconstruction:
    """Outcomes reconstructed by a non-negative factorisation of codes and outcomes."""

    def factorise(v: sparse.csr_array, rank: int) -> Matrix:
        return kernels.nmf.factorise(v, *kernels.nmf.commonest_start(v, rank), tolerance=1e-6)[1]

    return Reconstruction(rank, factorise, kernels.nmf.project)


METHOD = Method("nmf", build, grid={"rank": [2, 5, 10, 20]}, reusable=True)
