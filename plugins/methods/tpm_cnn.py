"""TPM-CNN: a convolutional network on a patient's temporal phenomic map, a grid of codes by weeks.

The layers and the training are those of the paper on psoriatic arthritis in patients with psoriasis. It
trains for 20 epochs; this stops early and keeps the best. docs/methods/cnn.md lists the other departures.
"""

from harness import Method, Model, WeeklyGrid

from . import kernels


def build(
    seed: int,
    weeks: int = 131,
    filters: int = 32,
    second_filters: int = 2,
    units: int = 128,
    dropout: float = 0.3,
    learning_rate: float = 0.001,
    batch_size: int = 64,
    epochs: int = 20,
    patience: int = 3,
    max_codes: int = 4000,
) -> Model:
    """Convolutional network on a grid of codes by weeks (TPM-CNN)."""
    return kernels.cnn.GridModel(
        seed,
        WeeklyGrid(weeks, full_count=1, max_codes=max_codes),  # on fainter cells the ReLUs often die
        kernels.cnn.Layers(weeks, filters, second_filters, units),
        kernels.cnn.Training(epochs, patience, batch_size, learning_rate, dropout),
    )


METHOD = Method("tpm-cnn", build, grid={"learning_rate": [0.001, 0.0003], "dropout": [0.3, 0.5]})
