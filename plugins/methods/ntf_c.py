"""NTF-C: non-negative factors of the patient x disease x clinical attribute tensor.

The paper has no outcome cells. Ours count tenfold: counted once, they are too light beside a history to shape
factors of rank 2.
"""

from harness import AttributeTensor, Method

from .ntf import Loss, Ntf


def build(seed: int, rank: int = 2, loss: Loss = "kl", starts: int = 5, outcome_weight: float = 10.0) -> Ntf:
    """Tensor factorisation of patients, diseases and clinical attributes."""
    return Ntf("ntf-c", AttributeTensor(), seed, rank, loss, starts, outcome_weight)


METHOD = Method("ntf-c", build, grid={"rank": [2, 4, 8], "outcome_weight": [10.0, 1.0]})
