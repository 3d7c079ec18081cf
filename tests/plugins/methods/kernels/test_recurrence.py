import numpy as np
import pytest

from harness import load_keras
from harness.features.networks.backend import value_and_gradient
from harness_plugins.methods import kernels


@pytest.mark.parametrize("backwards", [False, True])
def test_states_and_gradients_are_those_of_keras_s_gru(backwards):
    keras, rng = load_keras(), np.random.default_rng(0)
    ops, real = keras.ops, np.arange(5) < np.array([[5], [1], [3]])
    shapes = [(3, 5, 6), (6, 12), (4, 12), (2, 12)]
    inputs = [ops.convert_to_tensor(rng.normal(0, 0.7, shape), "float32") for shape in shapes]
    importance = rng.standard_normal((3, 5, 4), np.float32) * real[:, :, None]
    ours = kernels.recurrence.GRU(4, backwards)
    theirs = keras.layers.GRU(4, return_sequences=True, go_backwards=backwards)
    ours.build(shapes[0]), theirs.build(shapes[0])

    def by_ours(free):
        states = ours.stateless_call(free[1:], [], free[0], ops.convert_to_tensor(real))[0]
        return ops.sum(states * importance), states * ops.cast(real[:, :, None], "float32")

    def by_theirs(free):
        states = theirs.stateless_call(
            free[1:], theirs.non_trainable_variables, free[0], mask=ops.convert_to_tensor(real)
        )[0]
        states = ops.flip(states, 1) if backwards else states
        return ops.sum(states * importance), states * ops.cast(real[:, :, None], "float32")

    found, expected = (keras.tree.flatten(value_and_gradient(one, inputs)) for one in (by_ours, by_theirs))
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)
