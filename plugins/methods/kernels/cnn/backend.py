"""Keras, loaded quietly, and what `keras.ops` leaves to its backend: compiling, variables and gradients."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from harness import BadInput

# These are read when the libraries load.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # XLA has its own kernels; oneDNN would announce itself
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # so that several workers can share a GPU
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the same for JAX

import keras

# Freeing one large block makes glibc keep such blocks for reuse. Else each step pays to map its arrays anew.
np.empty(31 << 20, np.uint8)

ops = keras.ops
Tensor = Any

if keras.backend.backend() == "tensorflow":
    import tensorflow as tf

    variable = tf.Variable
    tf.config.experimental.enable_tensor_float_32_execution(False)
    tf.get_logger().addFilter(lambda record: "retracing" not in record.getMessage())  # once a shape is meant

    def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
        """`function` under XLA, compiled once a process for each first argument and shape of the others."""
        return tf.function(function, jit_compile=True, autograph=False)

    def in_place(function: Callable[..., Any]) -> Callable[..., Any]:
        """A compiled `function` whose result overwrites its first argument, a nest of variables."""

        @compiled
        def assign(state: Any, *others: Any) -> None:
            tf.nest.map_structure(lambda old, new: old.assign(new), state, function(state, *others))

        return lambda state, *others: assign(state, *others) or state

    def value_and_gradient(function: Callable[[Any], Tensor], inputs: Any) -> tuple[Tensor, Any]:
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            value = function(inputs)
        gradient = tape.gradient(value, inputs, unconnected_gradients="zero")
        return value, tf.nest.map_structure(tf.convert_to_tensor, gradient)

elif keras.backend.backend() == "jax":
    import jax

    variable = jax.numpy.array
    jax.config.update("jax_default_matmul_precision", "highest")  # no TF32

    def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(function, static_argnums=0)

    def in_place(function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(function, donate_argnums=0)

    def value_and_gradient(function: Callable[[Any], Tensor], inputs: Any) -> tuple[Tensor, Any]:
        return jax.value_and_grad(function)(inputs)

else:
    raise BadInput(
        f"the CNNs do not run on {keras.backend.backend()}: set KERAS_BACKEND to tensorflow or jax"
    )
