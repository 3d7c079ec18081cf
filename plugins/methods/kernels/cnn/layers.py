"""The network's sizes and its starting weights."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray[np.float32]]

LEAK = 0.3  # LeakyReLU's slope in Keras 2, which the papers used


@dataclass(frozen=True)
class Layers:
    """Convolution, 2 x 2 average pool, convolution, 1 x 3 max pool, age and sex, dense, dropout, output.

    Both kernels are 1 x `weeks` with "same" padding. Pools drop the columns that are left over.
    """

    weeks: int
    filters: int = 32
    second_filters: int = 2
    units: int = 128
    branch_units: int = 0  # a dense layer on age and sex; at 0 they join the flattened grid as they are
    slope: float = 0.0  # of the convolutions' activation below zero: 0 is ReLU

    @property
    def halves(self) -> int:
        """Columns after the average pool."""
        return self.weeks // 2

    @property
    def sixths(self) -> int:
        """Columns after the max pool."""
        return self.halves // 3


def pair_count(rows: int) -> int:
    """An odd last row is paired with an empty one, so that the average pool drops no code."""
    return max((rows + 1) // 2, 1)


def initial_weights(layers: Layers, rows: int, targets: int, rng: np.random.Generator) -> Weights:
    """Glorot kernels and zero biases, laid out as in Keras.

    The dense layer's kernel is in two parts: `grid` (pairs of rows x their outputs x units) and `static`.
    """

    def glorot(*shape: int) -> NDArray[np.float32]:
        limit = (6 / (prod(shape[:-2]) * (shape[-2] + shape[-1]))) ** 0.5
        return (2 * rng.random(shape, np.float32) - 1) * limit

    pairs, static = pair_count(rows), layers.branch_units or 2
    kernels = {
        "first": glorot(layers.weeks, 1, layers.filters),
        "second": glorot(layers.weeks, layers.filters, layers.second_filters),
        **({"branch": glorot(2, layers.branch_units)} if layers.branch_units else {}),
        "output": glorot(layers.units, targets),
    }
    dense = glorot(pairs * layers.sixths * layers.second_filters + static, layers.units)
    kernels["static"] = dense[-static:]
    biases = {f"{name}_bias": np.zeros(kernel.shape[-1], np.float32) for name, kernel in kernels.items()}
    return {**kernels, **biases, "grid": dense[:-static].reshape(pairs, -1, layers.units)}
