"""The sparse CNNs beside the same layers in dense Keras, which is timed on a few patients."""

import os

import numpy as np
import pytest

import harness
from harness_plugins.methods import deep_koa, tpm_cnn
from harness_plugins.methods.kernels.cnn.batches import Inputs
from harness_plugins.methods.kernels.cnn.layers import initial_weights
from harness_plugins.methods.kernels.cnn.model import categories

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"  # with oneDNN the dense layers are many times slower

PAPERS_ROWS = 1928
FEW = 2


def grids_and_static(model, histories):
    return model.grid.transform(categories(histories)), model.demographics.transform(histories)


def dense_step(model, weights, grids, static, data):
    """One training step on these patients, already traced; and their logits before any step."""
    from dense_cnn import dense_network, images, in_keras_order, masked_labels

    x = [images(grids, model.grid.weeks), static]
    dense = dense_network(model.layers, x[0].shape[1], fast=True)
    dense.set_weights(in_keras_order(weights))
    logits = dense.predict_on_batch(x)

    def step():
        return dense.train_on_batch(x, masked_labels(data.labels, data.at_risk))

    step()
    return step, logits


@pytest.mark.parametrize(
    ("method", "dataset"),
    [(tpm_cnn, "psa-synthetic"), (deep_koa, "koa-synthetic")],
    ids=["tpm-cnn", "deep-koa"],
)
def test_training_steps(race, scale, method, dataset):
    """`scale` batches of 64 on the papers' 1,928 rows: layout, gradient and Adam."""
    from harness_plugins.methods.kernels.cnn.network import Network

    rng, model = np.random.default_rng(0), method.build(0)
    data = harness.load_dataset(dataset).labelled
    model.grid.fit(categories(data.histories))
    data = data[rng.permutation(len(data))[: 64 * scale]]
    grids, static = grids_and_static(model, data.histories)
    grids.resize(len(data), PAPERS_ROWS * model.grid.weeks)
    weights = initial_weights(model.layers, PAPERS_ROWS, 1, rng)
    network, inputs = Network(model.layers, weights), Inputs.of(grids, model.grid.weeks, static)
    keep = (rng.random((64, model.layers.units)) >= 0.3) / np.float32(0.7)

    def ours():
        for patients in np.arange(len(data)).reshape(-1, 64):
            network.descend(network.gradients(inputs, patients, data.labels, data.at_risk, keep)[1], 0.001)

    peer, logits = dense_step(model, weights, grids[:FEW], static[:FEW], data[:FEW])
    np.testing.assert_allclose(network.logits(inputs)[:FEW], logits, atol=1e-6)
    race(ours, {"dense Keras": peer}, target=200, peer_share=FEW / len(data))


@pytest.mark.parametrize("method", [tpm_cnn, deep_koa], ids=["tpm-cnn", "deep-koa"])
def test_a_fold_against_an_estimate(benchmark, record, method):
    """A fold of ra-synthetic, on the rows that its training part has.

    The dense time is not measured whole. It is a step's time a patient, times the training patients, times the
    epochs that ours ran. That leaves out the dense network's scoring of the tuning part.
    """
    data = harness.load_dataset("ra-synthetic").labelled
    data = data[np.random.default_rng(0).permutation(len(data))]
    train, tuning, model = data[:680], data[680:800], method.build(0)
    method.build(0).fit(train[:50], tuning[:10])
    report = benchmark.pedantic(model.fit, (train, tuning), rounds=1)

    few = train[: 4 * FEW]
    step, logits = dense_step(model, model.weights, *grids_and_static(model, few.histories), few)
    np.testing.assert_allclose(model.predict(few.histories), logits, atol=1e-4)
    start = benchmark._timer()
    step()
    patient_steps = len(train) * len(report.tables["loss by epoch"]["epoch"])
    estimate = (benchmark._timer() - start) / len(few) * patient_steps
    benchmark.extra_info["estimated_dense_fold_seconds"] = estimate
    record("dense Keras (ESTIMATED from one step)", benchmark.stats["min"], estimate)
