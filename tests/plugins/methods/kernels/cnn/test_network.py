import numpy as np
import pytest
from dense_cnn import dense_network, images, in_keras_order, keras, masked_labels
from scipy import sparse

from harness_plugins.methods.kernels.cnn import Layers
from harness_plugins.methods.kernels.cnn.batches import Inputs
from harness_plugins.methods.kernels.cnn.layers import initial_weights
from harness_plugins.methods.kernels.cnn.network import Network

TPM = Layers(131)
KOA = Layers(157, branch_units=16, slope=0.3)
EVEN = Layers(20, filters=3, second_filters=3, units=5, branch_units=2, slope=0.3)


def problem(layers, rows, patients, targets, biases):
    """Grids with empty patients, empty rows, single events that repeat, and rows with many."""
    rng = np.random.default_rng(0)
    events = rng.choice([0, 0, 1, 1, 2, 9], (patients, rows, 1))
    grids = (rng.random((patients, rows, layers.weeks)) < events / layers.weeks) * rng.choice(
        [0.25, 1], (rows, 1)
    )
    grids[0], grids[1] = 0, grids[2, ::-1]
    grids = sparse.csr_array(grids.reshape(patients, -1).astype(np.float32))
    static = rng.random((patients, 2), np.float32)
    weights = initial_weights(layers, rows, targets, rng)
    for name in weights:
        if name.endswith("_bias"):
            weights[name] += biases * rng.standard_normal(len(weights[name]), np.float32)
    labels, at_risk = rng.random((2, patients, targets)) < [[[0.4]], [[0.8]]]
    return grids, static, weights, labels, at_risk


def oracle(layers, rows, targets, weights, dropout):
    dense = dense_network(layers, rows, targets, dropout)
    dense.set_weights(in_keras_order(weights))
    dense.run_eagerly = True  # tracing a graph takes longer than these few steps
    return dense


def assert_close(ours, theirs, tolerance=2e-5):
    assert np.abs(theirs).max() > 0
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


@pytest.mark.parametrize("biases", [0, 0.01])
@pytest.mark.parametrize(
    ("layers", "rows", "patients", "targets"),
    [(TPM, 7, 12, 1), (KOA, 6, 12, 1), (EVEN, 131, 40, 3)],
    ids=["tpm-cnn", "deep-koa", "many chunks and tiles"],
)
def test_outputs_and_gradients_equal_those_of_dense_keras_layers(layers, rows, patients, targets, biases):
    grids, static, weights, labels, at_risk = problem(layers, rows, patients, targets, biases)
    dense = oracle(layers, rows, targets, weights, dropout=0)
    x = [images(grids, layers.weeks), static]
    network, inputs = Network(layers, weights), Inputs.of(grids, layers.weeks, static)
    assert_close(network.logits(inputs), np.asarray(dense(x)))

    # After one step, Adam's first moment is a tenth of the gradient.
    dense_loss = dense.train_on_batch(x, masked_labels(labels, at_risk))
    moments = [np.array(moment) for moment in dense.optimizer.variables if "momentum" in moment.name]
    keep = np.ones((64, layers.units), np.float32)
    loss, gradients = network.gradients(inputs, np.arange(patients), labels, at_risk, keep)
    assert loss == pytest.approx(dense_loss, rel=1e-5)
    for ours, moment in zip(in_keras_order(network.arrays(gradients)), moments, strict=True):
        assert_close(ours, 10 * moment, 1e-4)


def test_steps_with_dropout_follow_keras_and_its_adam():
    grids, static, weights, labels, at_risk = problem(EVEN, 131, 40, 3, 0.01)
    keep = np.float32(2) * (np.random.default_rng(0).random((64, EVEN.units)) < 0.5)
    dense = oracle(EVEN, 131, 3, weights, dropout=0.5)
    dropout = next(layer for layer in dense.layers if isinstance(layer, keras.layers.Dropout))
    dropout.call = lambda inputs, training: inputs * keep[:20]
    network, inputs = Network(EVEN, weights), Inputs.of(grids, EVEN.weeks, static)
    for patients in np.tile(np.arange(40), 2).reshape(4, 20):
        x = [images(grids[patients], EVEN.weeks), static[patients]]
        dense.train_on_batch(x, masked_labels(labels, at_risk)[patients])
        network.descend(network.gradients(inputs, patients, labels, at_risk, keep)[1], 0.001)
    after = in_keras_order(network.arrays(network.weights))
    for start, ours, theirs in zip(in_keras_order(weights), after, dense.get_weights(), strict=True):
        assert_close(ours - start, theirs - start, 1e-2)


def test_tpm_cnn_has_the_parameters_of_its_layer_table():
    arrays = in_keras_order(initial_weights(TPM, 1928, 1, np.random.default_rng(0)))
    sizes = [kernel.size + bias.size for kernel, bias in zip(arrays[::2], arrays[1::2], strict=True)]
    assert sizes == [4_224, 8_386, 5_182_848, 129]
    assert sum(sizes) == dense_network(TPM, 1928).count_params() == 5_195_587


def test_weights_start_in_the_range_of_keras():
    ours = in_keras_order(initial_weights(KOA, 10, 4, np.random.default_rng(0)))
    keras.utils.set_random_seed(0)
    for array, expected in zip(ours, dense_network(KOA, 10, 4).get_weights(), strict=True):
        assert np.abs(array).max() == pytest.approx(np.abs(expected).max(), rel=0.1)
