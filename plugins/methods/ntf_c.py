"""NTF-C: non-negative factors of the patient x disease x clinical attribute tensor."""

from harness import AttributeTensor, Method

from .limits import Positive, Rank, Starts
from .ntf import Loss, Ntf


def build(
    seed: int, rank: Rank = 2, loss: Loss = "kl", starts: Starts = 5, outcome_weight: Positive | None = None
) -> Ntf:
    """Tensor factorisation of patients, diseases and clinical attributes."""
    return Ntf("ntf-c", AttributeTensor(), seed, rank, loss, starts, outcome_weight)


METHOD = Method("ntf-c", build, grid={"rank": [2, 4, 8, 16]}, reusable=True)
