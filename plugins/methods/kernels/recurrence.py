"""Keras's GRU, with its gradient written out.

On a CPU, a recurrent layer's time goes into the many small operations of each step. Here the two loops hold only
what depends on the step before, and all else is computed for the whole batch at once.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness import load_keras

keras = load_keras()
ops = keras.ops
Layer: Any = keras.layers.Layer
Tensor = Any

SHUT = 50.0  # added to the update gate, this keeps the state as it is


class GRU(Layer):
    """As `keras.layers.GRU(units, return_sequences=True)`, with the same weights. `real` is False for padding.

    `backwards` reads from the last visit to the first, and leaves each state at the place of its visit.
    """

    def __init__(self, units: int, backwards: bool = False) -> None:
        super().__init__()
        self.units, self.backwards = units, backwards

    def build(self, visits_shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight((visits_shape[-1], 3 * self.units), "glorot_uniform")
        self.recurrent_kernel = self.add_weight((self.units, 3 * self.units), "orthogonal")
        self.bias = self.add_weight((2, 3 * self.units), "zeros")

    def compute_output_shape(self, visits_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*visits_shape[:-1], self.units)

    def call(self, visits: Tensor, real: Tensor) -> Tensor:
        # Two more columns put the biases, and the shutting of the update gate on padding, into the products.
        padding = ops.cast(ops.logical_not(real), visits.dtype)[:, :, None]
        rows = ops.transpose(ops.concatenate([visits, ops.ones_like(padding), padding], axis=2), (1, 0, 2))
        gate = np.repeat(range(3), self.units)
        bias = self.bias[0] + ops.where(gate < 2, self.bias[1], 0)
        kernel = ops.concatenate([self.kernel, bias[None], (SHUT * (gate == 0)).astype("float32")[None]])
        inputs = [_times(rows, one) for one in ops.split(kernel, 3, axis=1)]
        states = ops.custom_gradient(lambda *tensors: _states(self.backwards, *tensors))(
            *inputs, *ops.split(self.recurrent_kernel, 3, axis=1), self.bias[1, -self.units :]
        )
        return ops.transpose(states, (1, 0, 2))


def _times(rows: Tensor, matrix: Tensor) -> Tensor:
    """As one product of two matrices, which is faster than one for each step."""
    return ops.reshape(_flat(rows) @ matrix, (*ops.shape(rows)[:2], matrix.shape[-1]))


def _flat(rows: Tensor) -> Tensor:
    return ops.reshape(rows, (-1, rows.shape[-1]))


def _states(backwards: bool, *arguments: Tensor) -> Any:
    """From the three gates' inputs (steps x patients x units), their recurrent kernels, and the third's bias."""
    inputs, kernels, bias = arguments[:3], arguments[3:6], arguments[6]

    def forward(state: Tensor, given: tuple[Tensor, ...]) -> Any:
        update = ops.sigmoid(given[0] + state @ kernels[0])
        reset = ops.sigmoid(given[1] + state @ kernels[1])
        recalled = reset * (state @ kernels[2] + bias)
        new = ops.tanh(given[2] + recalled)
        state = new + update * (state - new)
        return state, (state, update, reset, recalled, new)

    zeros = ops.zeros_like(inputs[0][0])
    states, update, reset, recalled, new = _scan(forward, zeros, inputs, 5, backwards)

    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        by_new = (1 - update) * (1 - new * new)
        slopes = (states - new) * (1 - update), by_new * recalled * (1 - reset), by_new * reset
        transposed = [ops.transpose(kernel) for kernel in kernels]

        def backward(carried: Tensor, given: tuple[Tensor, ...]) -> Any:
            total = carried + given[0]
            earlier = total * given[1]
            for slope, kernel in zip(given[2:], transposed, strict=True):
                earlier += (total * slope) @ kernel
            return earlier, (total,)

        [totals] = _scan(backward, zeros, (upstream, update, *slopes), 1, not backwards)
        gates = [totals * slope for slope in slopes]
        earlier, later = (np.s_[1:], np.s_[:-1]) if backwards else (np.s_[:-1], np.s_[1:])
        before = ops.transpose(_flat(states[earlier]))
        by_kernel = [before @ _flat(gate[later]) for gate in gates]
        return gates[0], gates[1], totals * by_new, *by_kernel, ops.sum(_flat(gates[2]), axis=0)

    return states, gradient


def _scan(step: Callable[..., Any], start: Tensor, inputs: Any, outputs: int, reverse: bool) -> Any:
    """The outputs of `keras.ops.scan`, which under TensorFlow needs to know the number of steps beforehand."""
    if keras.backend.backend() != "tensorflow":
        return ops.scan(step, start, inputs, reverse=reverse)[1]
    import tensorflow as tf

    steps = tf.shape(inputs[0])[0]
    given = [tf.TensorArray(one.dtype, steps, element_shape=start.shape).unstack(one) for one in inputs]

    def body(done: Tensor, carried: Tensor, written: Any) -> Any:
        place = steps - 1 - done if reverse else done
        carried, found = step(carried, [array.read(place) for array in given])
        return done + 1, carried, [array.write(place, one) for array, one in zip(written, found, strict=True)]

    empty = [tf.TensorArray(start.dtype, steps, element_shape=start.shape) for _ in range(outputs)]
    return [
        array.stack() for array in tf.while_loop(lambda done, *_: done < steps, body, (0, start, empty))[2]
    ]
