"""A network from its visits' vectors to its logits, compiled as functions that keep nothing between calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import BadInput
from ..visits import VisitBatch
from .backend import Tensor, compiled, compiled_size, load_keras, value_and_gradient

Array = NDArray[np.float32]
Weights = dict[str, Any]  # "layers" is one vector, and "others" a list of what is not trained, such as seeds

TIME_STEPS = np.log1p(2 ** np.arange(1, 13, dtype=np.float32))  # at 2 days, 4 days, ... 11 years
OUTPUT = "harness_output"


@dataclass(frozen=True)
class Architecture:
    layers: Callable[..., Tensor]
    options: Mapping[str, Any] = field(hash=False)
    width: int
    dropout: float
    attention: bool

    def model(self, targets: int, seed: int) -> Any:
        keras = load_keras()
        keras.utils.set_random_seed(seed % 2**32)
        ops = keras.ops

        def linear(units: int, name: str | None = None) -> Any:
            start = keras.initializers.RandomNormal(stddev=0.05)
            return keras.layers.Dense(units, use_bias=False, kernel_initializer=start, name=name)

        codes, days_before = keras.Input((None, self.width)), keras.Input((None,))
        mask = keras.Input((None,), dtype="bool")
        times = linear(self.width)(ops.tanh(2 * ops.subtract(TIME_STEPS, ops.log1p(days_before)[:, :, None])))
        visits, output, outputs = codes + times, linear(targets, OUTPUT), {}
        found = self._checked(self.layers(visits, mask, **self.options))
        if self.attention:
            outputs["attention"] = attention = found * ops.cast(mask, "float32")[:, :, None]
            outputs["times"] = output(ops.sum(attention * times, axis=1))
            found = ops.sum(attention * visits, axis=1)
        elif len(found.shape) == 3:
            found = ops.max(found + ops.where(mask, 0.0, -1e9)[:, :, None], axis=1)
        outputs["logits"] = output(keras.layers.Dropout(self.dropout)(found))
        return keras.Model([codes, days_before, mask], outputs)

    def initial_weights(self, targets: int, seed: int) -> Weights:
        model = self.model(targets, seed)
        trained = np.concatenate([one.numpy().ravel() for one in model.trainable_variables])
        return {"layers": trained, "others": [one.numpy() for one in model.non_trainable_variables]}

    def _checked(self, found: Tensor) -> Tensor:
        shape = tuple(getattr(found, "shape", ()))
        if self.attention and shape not in ((None, None, 1), (None, None, self.width)):
            raise BadInput("with attention=True, the layers must return patients x visits x width, or x 1")
        if shape[:-1] not in ((None,), (None, None)):
            raise BadInput(
                "the layers must return one tensor: patients x units, or patients x visits x units"
            )
        return found


class Graph:
    def __init__(self, architecture: Architecture, targets: int) -> None:
        self.ops, self.model = load_keras().ops, architecture.model(targets, 0)
        self.shapes = [tuple(one.shape) for one in self.model.trainable_variables]
        self.ends = np.cumsum([np.prod(shape, dtype=int) for shape in self.shapes]).tolist()
        inputs = [
            ((None, None, architecture.width), "float32"),
            ((None, None), "float32"),
            ((None, None), "bool"),
        ]
        inputs += [((self.ends[-1],), "float32")]
        inputs += [(one.shape, one.dtype) for one in self.model.non_trainable_variables]
        self._outputs = compiled(self._forward, *inputs)
        self._gradients = compiled(self._backward, *[((None, targets), "float32")] * 3, *inputs)

    def outputs(self, weights: Weights, codes: Array, batch: VisitBatch) -> dict[str, Array]:
        """`codes` has a row for each of the batch's visits, padding included: the sum of its codes' embeddings."""
        found = self._outputs(*_inputs(weights, codes, batch))
        found = {name: np.asarray(tensor)[: len(batch.rows)] for name, tensor in found.items()}
        if "attention" in found:
            found["attention"] = _rows(found["attention"], batch)
        return found

    def gradients(
        self,
        weights: Weights,
        codes: Array,
        batch: VisitBatch,
        offsets: Array,
        labels: NDArray,
        at_risk: NDArray,
    ) -> tuple[float, list[NDArray], dict[str, Array]]:
        """The cross-entropy of the logits plus `offsets`, summed; the next "others"; and the gradients."""
        size = compiled_size(len(batch.rows))
        goal = [_padded(one.astype(np.float32), size) for one in (offsets, labels, at_risk)]
        (loss, others), found = self._gradients(*goal, *_inputs(weights, codes, batch))
        gradients = {
            "layers": np.asarray(found["layers"]),
            "codes": _rows(np.asarray(found["codes"]), batch),
            "offsets": np.asarray(found["offsets"])[: len(batch.rows)],
        }
        return float(loss), list(map(np.asarray, others)), gradients

    def output_kernel(self, weights: Weights) -> Array:
        [kernel] = self.model.get_layer(OUTPUT).trainable_variables
        place = [one is kernel for one in self.model.trainable_variables].index(True)
        return np.split(weights["layers"], self.ends)[place].reshape(kernel.shape)

    def _call(self, layers: Tensor, others: Any, inputs: list[Tensor], training: bool) -> Any:
        pieces = zip(self.ops.split(layers, self.ends[:-1]), self.shapes, strict=True)
        return self.model.stateless_call(
            [self.ops.reshape(*one) for one in pieces], others, inputs, training=training
        )

    def _forward(
        self, codes: Tensor, days_before: Tensor, mask: Tensor, layers: Tensor, *others: Tensor
    ) -> Any:
        return self._call(layers, others, [codes, days_before, mask], training=False)[0]

    def _backward(self, offsets: Tensor, labels: Tensor, at_risk: Tensor, *inputs: Tensor) -> Any:
        codes, days_before, mask, layers, *others = inputs

        def loss(free: dict[str, Tensor]) -> Any:
            outputs, changed = self._call(
                free["layers"], others, [free["codes"], days_before, mask], training=True
            )
            logits = outputs["logits"] + free["offsets"]
            return self.ops.sum(at_risk * (self.ops.softplus(logits) - labels * logits)), changed

        return value_and_gradient(loss, {"layers": layers, "codes": codes, "offsets": offsets})


graph_of = lru_cache(maxsize=8)(Graph)


def _inputs(weights: Weights, codes: Array, batch: VisitBatch) -> list[NDArray]:
    shape = [compiled_size(size) for size in batch.mask.shape]
    arrays = [codes.reshape(*batch.mask.shape, -1), batch.days_before, batch.mask]
    codes, days_before, mask = (_padded(array, *shape) for array in arrays)
    return [codes, days_before, mask | (np.arange(shape[1]) == 0), weights["layers"], *weights["others"]]


def _padded(array: NDArray, *shape: int) -> NDArray:
    if array.shape[: len(shape)] == shape:
        return array
    return np.pad(
        array,
        [(0, want - has) for want, has in zip(shape + array.shape[len(shape) :], array.shape, strict=True)],
    )


def _rows(by_visit: Array, batch: VisitBatch) -> Array:
    patients, visits = batch.mask.shape
    return by_visit[:patients, :visits].reshape(patients * visits, -1)
