"""Deep-KOA, reconstructed: a convolutional network on three years of weeks, with a branch for age and sex.

The paper on knee osteoarthritis gives the input and the kinds of layer, but no sizes. These are TPM-CNN's,
so this is not the paper's 442 MB model. docs/methods/cnn.md lists the other departures.
"""

from typing import Annotated, Literal

from pydantic import Field

from harness import Method, Model, WeeklyGrid

from . import kernels
from .limits import BatchSize, Codes, Epochs, Filters, PositiveShare, ShareBelowOne, Units, Weeks


def build(
    seed: int,
    inputs: Literal["both", "diagnoses", "drugs"] = "both",
    prune: ShareBelowOne = 0,
    weeks: Weeks = 157,
    filters: Filters = 32,
    second_filters: Filters = 2,
    units: Units = 128,
    branch_units: Annotated[int, Field(ge=0, le=16_384)] = 16,
    dropout: ShareBelowOne = 0.3,
    learning_rate: PositiveShare = 0.001,
    batch_size: BatchSize = 64,
    epochs: Epochs = 20,
    patience: Epochs = 3,
    max_codes: Codes = 4000,
) -> Model:
    """Convolutional network on codes by weeks, with a branch for age and sex (Deep-KOA, reconstructed)."""
    grid = WeeklyGrid(weeks, max_codes=max_codes)
    if inputs != "both":
        grid.kinds = ("drug",) if inputs == "drugs" else ("diagnosis",)
    return kernels.cnn.GridModel(
        seed,
        grid,
        kernels.cnn.Layers(weeks, filters, second_filters, units, branch_units, kernels.cnn.LEAK),
        kernels.cnn.Training(epochs, patience, batch_size, learning_rate, dropout, prune),
    )


METHOD = Method(
    "deep-koa",
    build,
    grid={"learning_rate": [0.001, 0.0003], "dropout": [0.3, 0.5]},
    reusable=True,
    gpu=True,
    scores="log-odds",
)
