"""Keras, loaded late and quietly, and what `keras.ops` leaves to its backend: gradients and compiling."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ...core.errors import BadInput

Tensor = Any


@cache
def load_keras() -> Any:
    """The `keras` module, silent, at full precision, and taking a GPU's memory only as it needs it."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # oneDNN would announce itself
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # so that several workers can share a GPU
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the same for JAX

    import keras

    # Freeing one large block makes glibc keep such blocks for reuse. Else each step pays to map its arrays anew.
    np.empty(31 << 20, np.uint8)

    backend = keras.backend.backend()
    if backend == "tensorflow":
        import tensorflow as tf

        tf.config.experimental.enable_tensor_float_32_execution(False)
        tf.get_logger().addFilter(
            lambda record: "retracing" not in record.getMessage()
        )  # once a shape is meant
    elif backend == "jax":
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")  # no TF32
    else:
        raise BadInput(f"the networks do not run on {backend}: set KERAS_BACKEND to tensorflow or jax")
    return keras


def value_and_gradient(function: Callable[[Any], Any], inputs: Any) -> tuple[Any, Any]:
    """What `function` returns, and the gradient of the first thing in it, which is a number."""
    if load_keras().backend.backend() == "jax":
        import jax

        return jax.value_and_grad(function, has_aux=True)(inputs)

    import tensorflow as tf

    with tf.GradientTape() as tape:
        tape.watch(inputs)
        values = function(inputs)
    gradient = tape.gradient(values[0], inputs, unconnected_gradients="zero")
    return values, tf.nest.map_structure(tf.convert_to_tensor, gradient)


def compiled(
    function: Callable[..., Any], *arguments: tuple[tuple[int | None, ...], str]
) -> Callable[..., Any]:
    """For arguments of these shapes and types. TensorFlow traces it once for all sizes, and JAX once a shape."""
    if load_keras().backend.backend() == "jax":
        import jax

        return jax.jit(function)

    import tensorflow as tf

    return tf.function(function, input_signature=[tf.TensorSpec(*one) for one in arguments], autograph=False)


def compiled_size(size: int) -> int:
    """What to pad an axis to, so that few shapes are compiled."""
    return 2 ** (size - 1).bit_length() if load_keras().backend.backend() == "jax" else size
