"""Gradient descent that also gives the weights' mean over an epoch's steps, which is steadier than the last.

Keras's optimisers are tied to their variables' sizes, and would update every code's row in every step.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[np.float32]

DAMPING = 100


class Averaged:
    """Moves `weights` in place. The mean costs nothing for the rows that a step leaves alone."""

    def __init__(self, weights: Array) -> None:
        self.weights, self.lag, self.steps = weights, np.zeros_like(weights), 0

    def move(self, rows: NDArray[np.integer] | slice, step: Array) -> None:
        self.weights[rows] -= step
        self.lag[rows] += self.steps * step
        self.steps += 1

    def take_mean(self) -> Array:
        """Of the weights after each step since the last call."""
        mean = self.weights + self.lag / np.float32(max(self.steps, 1))
        self.lag[:], self.steps = 0, 0
        return mean


class Adam:
    def __init__(self, weights: Array, rate: float) -> None:
        self.averaged, self.rate, self.steps = Averaged(weights), rate, 0
        self.mean, self.square = np.zeros_like(weights), np.zeros_like(weights)

    def descend(self, gradient: Array) -> None:
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient**2 - self.square)
        rate = self.rate * (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.averaged.move(slice(None), rate * self.mean / (np.sqrt(self.square) + 1e-7))


class SparseAdagrad:
    """For a table that sparse rows multiply. A step touches only the table's rows that they hold.

    Each row starts as if it had seen DAMPING typical gradients. A rare code so moves in proportion to its
    evidence, as under a ridge penalty, where Adam would move it as fast as a common one.
    """

    def __init__(self, table: Array, rate: float) -> None:
        self.averaged, self.rate = Averaged(table), rate
        self.squares, self.total, self.count = np.zeros_like(table), np.zeros(table.shape[1], np.float32), 0

    def descend(self, inputs: sparse.csr_array, output_gradient: Array) -> None:
        rows, places = np.unique(inputs.indices, return_inverse=True)
        transposed = sparse.csc_array((inputs.data, places, inputs.indptr), (len(rows), inputs.shape[0]))
        gradient = transposed @ output_gradient
        self.total += np.einsum("ij,ij->j", output_gradient, output_gradient)
        self.count += int(np.count_nonzero(np.diff(inputs.indptr)))
        self.squares[rows] = squares = self.squares[rows] + gradient**2
        start = DAMPING * self.total / max(self.count, 1) + 1e-20
        self.averaged.move(rows, self.rate * gradient / np.sqrt(squares + start))
