"""`stock-tpm-cnn` and `stock-deep-koa`: the same networks and training in ordinary dense Keras.

    harness run --plugin benchmarks/stock/cnn.py --methods stock-tpm-cnn --dataset ra-synthetic

A fold takes a long time on a CPU; benchmarks/test_cnn.py estimates how long.
"""

import runpy
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path

import numpy as np

from harness import Method, hookimpl
from harness_plugins.methods import deep_koa, tpm_cnn
from harness_plugins.methods.kernels.cnn.model import GridModel, categories, pruned


@cache
def reference():
    """The dense layers that the tests hold the sparse network equal to."""
    return runpy.run_path(str(Path(__file__).parents[2] / "tests/support/dense_cnn.py"))


@dataclass
class DenseModel:
    """Takes its settings and features from the built-in, and none of its arithmetic."""

    ours: GridModel

    def fit(self, train, tuning):
        ours, plan, keras = self.ours, self.ours.training, reference()["keras"]
        ours.grid.fit(categories(train.histories))
        ours.demographics.fit(train.histories)
        keras.utils.set_random_seed(ours.seed)
        self.network = reference()["dense_network"](
            ours.layers,
            len(ours.grid.vocabulary),
            len(train.targets),
            plan.dropout,
            plan.learning_rate,
            fast=True,
        )
        self.network.fit(
            self.batches(train, np.random.default_rng(ours.seed).permutation),
            steps_per_epoch=-(-len(train) // plan.batch_size),
            validation_data=self.batches(tuning, np.arange),
            validation_steps=-(-len(tuning) // plan.batch_size),
            epochs=plan.epochs,
            callbacks=[keras.callbacks.EarlyStopping(patience=plan.patience, restore_best_weights=True)],
            shuffle=False,
            verbose=0,
        )
        kernel = self.network.get_layer("dense").kernel
        kernel.assign(pruned({"grid": kernel.numpy()}, plan.prune)["grid"])

    def predict(self, histories):
        parts = self.split(np.arange(len(histories)))
        return np.concatenate([self.network.predict_on_batch(self.inputs(histories[rows])) for rows in parts])

    def batches(self, data, order):
        """Made dense one batch at a time, as a whole cohort would not fit in memory."""
        while True:
            for rows in self.split(order(len(data))):
                part = data[rows]
                yield self.inputs(part.histories), reference()["masked_labels"](part.labels, part.at_risk)

    def split(self, rows):
        size = self.ours.training.batch_size
        return np.split(rows, range(size, len(rows), size))

    def inputs(self, histories):
        grids = self.ours.grid.transform(categories(histories))
        return reference()["images"](grids, self.ours.grid.weeks), self.ours.demographics.transform(histories)


def stock(method):
    @wraps(method.build)
    def build(seed, **params):
        return DenseModel(method.build(seed, **params))

    return Method(f"stock-{method.name}", build, method.grid, reusable=True, gpu=True)


@hookimpl
def harness_methods():
    return [stock(tpm_cnn.METHOD), stock(deep_koa.METHOD)]
