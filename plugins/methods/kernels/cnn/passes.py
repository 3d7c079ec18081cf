"""The network's arithmetic, in stages that are compiled apart so that each meets few shapes."""

from typing import Any

import numpy as np

from .backend import Tensor, compiled, in_place, ops, value_and_gradient
from .batches import Tiles
from .layers import LEAK, Layers

Tensors = dict[str, Tensor]
Matrices = tuple[Tensor, Tensor]
Adam = tuple[Tensor, Tensor, Tensor]  # weights, and the running mean and mean square of their gradient

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7  # Adam, as in Keras


def _leaky(x: Tensor, slope: float) -> Tensor:
    return ops.where(x > 0, x, slope * x)


def _toeplitz(kernel: Tensor, inputs: int, outputs: Any) -> Tensor:
    """Inputs x outputs x channels x filters: the tap that joins two columns under "same" padding."""
    width = kernel.shape[0]
    tap = np.arange(inputs)[:, None] - outputs + (width - 1) // 2
    with_zero = ops.pad(kernel, [(0, 1), (0, 0), (0, 0)])
    return ops.take(with_zero, np.where((tap >= 0) & (tap < width), tap, width).astype(np.int32), axis=0)


def _matrices(layers: Layers, weights: Tensors) -> Matrices:
    # A pool's columns come in separate blocks, so that pooling is arithmetic on whole blocks.
    columns = np.arange(2 * layers.halves).reshape(-1, 2).T.ravel()
    first = ops.reshape(_toeplitz(weights["first"], layers.weeks, columns), (layers.weeks, -1))
    bias = ops.tile(weights["first_bias"], [len(columns)])
    columns = np.arange(3 * layers.sixths).reshape(-1, 3).T.ravel()
    second = ops.transpose(_toeplitz(weights["second"] / 4, layers.halves, columns), (0, 2, 1, 3))
    return ops.concatenate([first, bias[None]]), ops.reshape(second, (layers.halves * layers.filters, -1))


def _with_ones(rows: Tensor) -> Tensor:
    return ops.pad(rows, [(0, 0), (0, 1)], constant_values=1)


def _pooled(layers: Layers, first: Tensor) -> Tensor:
    even, odd = ops.split(first, 2, axis=1)
    return _leaky(even, layers.slope) + _leaky(odd, layers.slope)


@compiled
def matrices(layers: Layers, weights: Tensors) -> Matrices:
    """Each convolution as a matrix. The first has its bias as a last row; the second has the pool's 1/4."""
    return _matrices(layers, weights)


@compiled
def convolve(layers: Layers, matrices: Matrices, rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's first convolution, and its share of its pair's second, both before their activations."""
    first = ops.matmul(_with_ones(rows), matrices[0])
    return first, ops.matmul(_pooled(layers, first), matrices[1])


@compiled
def convolve_back(
    layers: Layers, matrices: Matrices, rows: Tensor, first: Tensor, d_shares: Tensor, total: Matrices
) -> Matrices:
    """`total` plus these rows' gradient for the matrices. By hand, because `first` is from another call."""
    d_pooled = ops.tile(ops.matmul(d_shares, ops.transpose(matrices[1])), (1, 2))
    d_first = ops.where(first > 0, d_pooled, layers.slope * d_pooled)
    return (
        total[0] + ops.matmul(ops.transpose(_with_ones(rows)), d_first),
        total[1] + ops.matmul(ops.transpose(_pooled(layers, first)), d_shares),
    )


@compiled
def kernel_gradients(layers: Layers, weights: Tensors, d_matrices: Matrices) -> Tensors:
    def product(weights: Tensors) -> Tensor:
        return sum(ops.sum(a * b) for a, b in zip(_matrices(layers, weights), d_matrices, strict=True))

    return value_and_gradient(product, weights)[1]


def _outputs(layers: Layers, weights: Tensors, second: Tensor) -> Tensor:
    """What pairs of rows give the dense layer. A tie in the max pool goes to the first, as in Keras."""
    best, *others = ops.split(second, 3, axis=-1)
    for other in others:
        best = ops.where(other > best, other, best)
    return _leaky(best + ops.tile(weights["second_bias"], [layers.sixths]), layers.slope)


@compiled
def gather(layers: Layers, grid: Tensor, pair: Tensor, real: Tensor) -> Tensors:
    """The dense weights of each tile, and their sum over the grid. `real` is 0 for a pair that is padding."""
    summed = ops.matmul(real[None], ops.reshape(grid, (grid.shape[0], -1)))
    return {"tiles": ops.take(grid, pair, axis=0), "summed": ops.reshape(summed, grid.shape[1:])}


@compiled
def gather_back(layers: Layers, d_tiles: Tensor, d_summed: Tensor, pair: Tensor, real: Tensor) -> Tensor:
    return real[:, None, None] * d_summed + ops.segment_sum(d_tiles, pair, real.shape[0])


def _logits(layers: Layers, weights: Tensors, shares: Tensor, tiles: Tiles, keep: Any) -> Tensor:
    # The dense layer sees an empty grid, the same for everybody, plus each pair's difference from it.
    empty = _outputs(layers, weights, 2 * shares[:1])
    second = ops.take(shares, tiles.rows[0], axis=0) + ops.take(shares, tiles.rows[1], axis=0)
    changes = ops.matmul(_outputs(layers, weights, second) - empty, weights["tiles"])
    changes, patient = ops.reshape(changes, (-1, layers.units)), ops.reshape(tiles.patient, (-1,))
    hidden = ops.segment_sum(changes, patient, tiles.static.shape[0] + 1)[:-1]
    hidden += ops.matmul(empty, weights["summed"])

    static = tiles.static
    if layers.branch_units:
        static = _leaky(ops.matmul(static, weights["branch"]) + weights["branch_bias"], LEAK)
    hidden += ops.matmul(static, weights["static"]) + weights["static_bias"]
    return ops.matmul(_leaky(hidden, LEAK) * keep, weights["output"]) + weights["output_bias"]


@compiled
def logits(layers: Layers, weights: Tensors, shares: Tensor, tiles: Tiles) -> Tensor:
    """Patients x targets. `weights` has what `gather` gives in place of the grid."""
    return _logits(layers, weights, shares, tiles, 1.0)


@compiled
def loss_and_gradients(
    layers: Layers,
    weights: Tensors,
    shares: Tensor,
    tiles: Tiles,
    keep: Tensor,
    labels: Tensor,
    importance: Tensor,
) -> tuple[Tensor, tuple[Tensors, Tensor]]:
    """The cross-entropy weighted by `importance`, and its gradient for `weights` and `shares`."""

    def loss(inputs: tuple[Tensors, Tensor]) -> Tensor:
        scores = _logits(layers, *inputs, tiles, keep)
        return ops.sum(importance * (ops.softplus(scores) - labels * scores))

    return value_and_gradient(loss, (weights, shares))


@in_place
def adam(states: dict[str, Adam], gradients: Tensors, rate: Tensor) -> dict[str, Adam]:
    """The next weights and moments. `rate` includes the correction for moments that start at zero."""

    def step(weights: Tensor, mean: Tensor, square: Tensor, gradient: Tensor) -> Adam:
        mean = mean + (gradient - mean) * (1 - BETA_1)
        square = square + (gradient * gradient - square) * (1 - BETA_2)
        return weights - rate * mean / (ops.sqrt(square) + EPSILON), mean, square

    return {name: step(*state, gradients[name]) for name, state in states.items()}
