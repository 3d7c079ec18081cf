"""What `keras.ops` leaves to its backend: compiling with XLA, variables and gradients."""

from collections.abc import Callable
from typing import Any

from harness import load_keras

keras = load_keras()
ops = keras.ops
Tensor = Any

if keras.backend.backend() == "tensorflow":
    import tensorflow as tf

    variable = tf.Variable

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

else:
    import jax

    variable = jax.numpy.array

    def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(function, static_argnums=0)

    def in_place(function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(function, donate_argnums=0)

    def value_and_gradient(function: Callable[[Any], Tensor], inputs: Any) -> tuple[Tensor, Any]:
        return jax.value_and_grad(function)(inputs)
