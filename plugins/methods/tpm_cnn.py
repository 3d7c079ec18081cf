"""TPM-CNN: a convolutional network on a patient's temporal phenomic map, a grid of codes by weeks.

The layers and the training are those of the paper on psoriatic arthritis in patients with psoriasis. It
trains for 20 epochs; this stops early and keeps the best. docs/methods/cnn.md lists the other departures.
"""

from harness import Method, Model, WeeklyGrid

from . import kernels
from .limits import BatchSize, Codes, Epochs, Filters, PositiveShare, ShareBelowOne, Units, Weeks


def build(
    seed: int,
    weeks: Weeks = 131,
    filters: Filters = 32,
    second_filters: Filters = 2,
    units: Units = 128,
    dropout: ShareBelowOne = 0.3,
    learning_rate: PositiveShare = 0.001,
    batch_size: BatchSize = 64,
    epochs: Epochs = 20,
    patience: Epochs = 3,
    max_codes: Codes = 4000,
) -> Model:
    """Convolutional network on a grid of codes by weeks (TPM-CNN)."""
    return kernels.cnn.GridModel(
        seed,
        WeeklyGrid(weeks, full_count=1, max_codes=max_codes),  # on fainter cells the ReLUs often die
        kernels.cnn.Layers(weeks, filters, second_filters, units),
        kernels.cnn.Training(epochs, patience, batch_size, learning_rate, dropout),
    )


METHOD = Method(
    "tpm-cnn",
    build,
    grid={"learning_rate": [0.001, 0.0003], "dropout": [0.3, 0.5]},
    reusable=True,
    gpu=True,
    scores="log-odds",
)
