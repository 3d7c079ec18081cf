"""The CNNs in ordinary dense Keras layers: the sparse network's oracle, and its peer in the benchmarks."""

import numpy as np

from harness_plugins.methods.kernels.cnn.backend import keras

LAYERS = ("first", "second", "branch", "dense", "output")


def dense_network(layers, rows, targets=1, dropout=0.3, learning_rate=0.001, fast=False):
    """A compiled model from [patients x rows x weeks x 1, patients x 2] to logits.

    `fast` convolves each pair of rows as an image of its own: the same sums, in half the time on a CPU.
    """
    nn = keras.layers

    def convolution(filters, name, x):
        x = nn.Conv2D(filters, (1, layers.weeks), padding="same", name=name)(x)
        return (nn.LeakyReLU(layers.slope) if layers.slope else nn.ReLU())(x)

    grid, static = keras.Input((rows, layers.weeks, 1)), keras.Input((2,))
    x = nn.ZeroPadding2D(((0, 1), (0, 0)))(grid) if rows % 2 else grid
    if fast:
        x = keras.ops.reshape(x, (-1, 2, layers.weeks, 1))
    x = nn.AveragePooling2D((2, 2))(convolution(layers.filters, "first", x))
    x = nn.MaxPooling2D((1, 3))(convolution(layers.second_filters, "second", x))
    if fast:
        x = keras.ops.reshape(x, (-1, (rows + 1) // 2, *x.shape[2:]))
    y = static
    if layers.branch_units:
        y = nn.LeakyReLU(0.3)(nn.Dense(layers.branch_units, name="branch")(static))
    x = nn.Dense(layers.units, name="dense")(nn.Concatenate()([nn.Flatten()(x), y]))
    x = nn.Dropout(dropout)(nn.LeakyReLU(0.3)(x))
    model = keras.Model([grid, static], nn.Dense(targets, name="output")(x))
    model.compile(keras.optimizers.Adam(learning_rate), masked_loss, jit_compile=False)
    return model


def masked_loss(labels, logits):
    """The mean cross-entropy over the labels that are not -1."""
    at_risk = keras.ops.cast(labels >= 0, "float32")
    losses = keras.ops.binary_crossentropy(labels * at_risk, logits, from_logits=True)
    return keras.ops.sum(losses * at_risk) / keras.ops.maximum(keras.ops.sum(at_risk), 1)


def masked_labels(labels, at_risk):
    return np.where(at_risk, labels, -1).astype(np.float32)


def images(grids, weeks):
    """`WeeklyGrid`'s sparse matrix as the dense network's first input."""
    return grids.toarray().reshape(grids.shape[0], -1, weeks, 1)


def in_keras_order(weights):
    """The sparse network's weights, or gradients, as the list that `set_weights` takes."""
    static = weights["static"]
    weights = weights | {
        "first": weights["first"][None],
        "second": weights["second"][None],
        "dense": np.concatenate([weights["grid"].reshape(-1, static.shape[1]), static]),
        "dense_bias": weights["static_bias"],
    }
    return [weights[name + part] for name in LAYERS if name in weights for part in ("", "_bias")]
