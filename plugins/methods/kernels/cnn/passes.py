"""The network's arithmetic, in stages that are compiled apart so that each meets few shapes."""

from typing import Any

import numpy as np

from .backend import Tensor, compiled, ops, value_and_gradient
from .batches import Tiles
from .layers import LEAK, Layers

Tensors = dict[str, Tensor]
Matrices = tuple[Tensor, Tensor]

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


def _logits(
    layers: Layers, weights: Tensors, shares: Tensor, tiles: Tiles, real: Tensor, keep: Any
) -> Tensor:
    # The dense layer sees an empty grid, which is the same for everybody, plus each pair's difference from it.
    grid = weights["grid"]
    empty = _outputs(layers, weights, 2 * shares[:1])
    summed = ops.reshape(ops.matmul(real[None], ops.reshape(grid, (grid.shape[0], -1))), grid.shape[1:])
    second = ops.take(shares, tiles.rows[0], axis=0) + ops.take(shares, tiles.rows[1], axis=0)
    changes = ops.matmul(_outputs(layers, weights, second) - empty, ops.take(grid, tiles.pair, axis=0))
    changes = ops.reshape(changes, (-1, layers.units))
    hidden = ops.segment_sum(changes, ops.reshape(tiles.patient, (-1,)), tiles.static.shape[0] + 1)[:-1]

    static = tiles.static
    if layers.branch_units:
        static = _leaky(ops.matmul(static, weights["branch"]) + weights["branch_bias"], LEAK)
    hidden += ops.matmul(empty, summed) + ops.matmul(static, weights["static"]) + weights["static_bias"]
    return ops.matmul(_leaky(hidden, LEAK) * keep, weights["output"]) + weights["output_bias"]


@compiled
def logits(layers: Layers, weights: Tensors, shares: Tensor, tiles: Tiles, real: Tensor) -> Tensor:
    """Patients x targets. `real` is 1 for each pair in `weights["grid"]` that is not padding."""
    return _logits(layers, weights, shares, tiles, real, 1.0)


@compiled
def loss_and_gradients(
    layers: Layers,
    weights: Tensors,
    shares: Tensor,
    tiles: Tiles,
    real: Tensor,
    keep: Tensor,
    labels: Tensor,
    importance: Tensor,
) -> tuple[Tensor, tuple[Tensors, Tensor]]:
    """The cross-entropy weighted by `importance`, and its gradient for `weights` and `shares`."""

    def loss(inputs: tuple[Tensors, Tensor]) -> Tensor:
        scores = _logits(layers, *inputs, tiles, real, keep)
        return ops.sum(importance * (ops.softplus(scores) - labels * scores))

    return value_and_gradient(loss, (weights, shares))


@compiled
def adam(
    layers: Layers, weights: Tensors, means: Tensors, squares: Tensors, gradients: Tensors, rate: Tensor
) -> tuple[Tensors, Tensors, Tensors]:
    """The next weights and moments. `rate` includes the correction for the moments' start at zero."""
    means = {name: mean + (gradients[name] - mean) * (1 - BETA_1) for name, mean in means.items()}
    squares = {
        name: old + (ops.square(gradients[name]) - old) * (1 - BETA_2) for name, old in squares.items()
    }
    steps = {name: rate * means[name] / (ops.sqrt(squares[name]) + EPSILON) for name in weights}
    return {name: weights[name] - steps[name] for name in weights}, means, squares
