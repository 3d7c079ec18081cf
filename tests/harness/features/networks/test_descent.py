import numpy as np
from scipy import sparse

from harness import load_keras
from harness.features.networks.descent import DAMPING, Adam, Averaged, SparseAdagrad


def test_the_mean_is_that_of_the_weights_after_each_step():
    rng = np.random.default_rng(0)
    averaged = Averaged(rng.standard_normal((6, 2), np.float32))
    for steps in (5, 3):
        seen = []
        for _ in range(steps):
            averaged.move(rng.permutation(6)[:2], rng.standard_normal((2, 2), np.float32))
            seen.append(averaged.weights.copy())
        np.testing.assert_allclose(averaged.take_mean(), np.mean(seen, axis=0), atol=1e-6)


def test_adam_moves_as_keras_s_does():
    keras, rng = load_keras(), np.random.default_rng(0)
    ours, theirs, variable = (
        Adam(np.ones(4, np.float32), 0.1),
        keras.optimizers.Adam(0.1),
        keras.Variable([1.0] * 4),
    )
    for gradient in rng.standard_normal((5, 4), np.float32):
        ours.descend(gradient)
        theirs.apply([keras.ops.convert_to_tensor(gradient)], [variable])
    np.testing.assert_allclose(ours.averaged.weights, variable.numpy(), atol=1e-5)


def test_a_row_moves_by_its_evidence_and_an_absent_one_stays():
    adagrad = SparseAdagrad(np.zeros((3, 1), np.float32), rate=1)
    adagrad.descend(sparse.csr_array([[1.0, 0, 1], [1, 0, 0]]), np.array([[2], [2]], np.float32))
    expected = [-4 / (16 + 4 * DAMPING) ** 0.5, 0, -2 / (4 + 4 * DAMPING) ** 0.5]
    np.testing.assert_allclose(adagrad.averaged.weights[:, 0], expected, rtol=1e-6)
