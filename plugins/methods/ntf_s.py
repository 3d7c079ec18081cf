"""NTF-S: non-negative factors of the patient x disease x (history, new) tensor."""

from harness import Method, ProgressionTensor

from .limits import Positive, Rank, Starts
from .ntf import Loss, Ntf


def build(
    seed: int, rank: Rank = 2, loss: Loss = "kl", starts: Starts = 5, outcome_weight: Positive | None = None
) -> Ntf:
    """Tensor factorisation of patients, diseases and their order: the history, then what is new."""
    return Ntf("ntf-s", ProgressionTensor(), seed, rank, loss, starts, outcome_weight)


METHOD = Method("ntf-s", build, grid={"rank": [2, 4, 8, 16]}, reusable=True)
