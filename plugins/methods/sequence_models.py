"""Networks over a patient's days with events: a GRU, RETAIN (Choi et al., 2016) and a transformer.

Each is only its layers. `keras_model` embeds the visits, adds a linear path beside the layers, and trains.
docs/methods/networks.md lists the departures from the papers.
"""

from typing import Annotated, Any

from pydantic import Field

from harness import BadInput, Method, Model, keras_model

from . import kernels
from .limits import BatchSize, Epochs, PositiveShare, ShareBelowOne

Tensor = Any
Width = Annotated[int, Field(ge=4, le=1024)]
MaxVisits = Annotated[int, Field(ge=1, le=10_000)]
Few = Annotated[int, Field(ge=1, le=16)]


def gru_layers(visits: Tensor, mask: Tensor) -> Tensor:
    return kernels.recurrence.GRU(visits.shape[-1])(visits, mask)


def retain_layers(visits: Tensor, mask: Tensor) -> Tensor:
    """A softmax weight for each visit, times a gate for each of its dimensions. Both read from the latest back."""
    from keras import layers, ops

    width = visits.shape[-1]
    weights = layers.Dense(1)(kernels.recurrence.GRU(width // 4, backwards=True)(visits, mask))
    gates = layers.Dense(width, "tanh", bias_initializer="ones")
    weights = ops.softmax(ops.where(mask[:, :, None], weights, -1e9), axis=1)
    return weights * gates(kernels.recurrence.GRU(width, backwards=True)(visits, mask))


def transformer_layers(visits: Tensor, mask: Tensor, blocks: int, heads: int) -> Tensor:
    from keras import layers, ops

    def linear(units: int, inputs: Tensor) -> Tensor:
        return layers.Dense(units, use_bias=False)(inputs)

    def head(inputs: Tensor) -> Tensor:
        scores = ops.einsum("pqk,pvk->pqv", linear(keys, inputs) * keys**-0.5, linear(keys, inputs))
        return ops.matmul(ops.softmax(scores + bias), linear(width // heads, inputs))

    width, keys = visits.shape[-1], visits.shape[-1] // 4
    # Times hardly tell neighbouring days apart, so order comes from favouring near visits, and earlier ones.
    place = ops.cumsum(ops.cast(ops.any(mask, axis=0, keepdims=True), "float32"), axis=1)
    back = place[:, :, None] - place[:, None, :]
    bias = ops.where(mask, 0.0, -1e9)[:, None, :] + (2 * ops.clip(back, -1, 0) - ops.log1p(ops.abs(back)))
    for _ in range(blocks):
        visits += ops.concatenate([head(visits) for _ in range(heads)], axis=-1)
        # An epsilon of 1 tames a visit with many codes, and leaves the others' sizes apart.
        visits += linear(width, layers.Dense(width, "relu")(layers.RMSNormalization(epsilon=1.0)(visits)))
    return visits


def _builder(layers: Any, summary: str, attention: bool = False) -> Any:
    def build(
        seed: int,
        width: Width = 32,
        dropout: ShareBelowOne = 0.25,
        learning_rate: PositiveShare = 0.003,
        batch_size: BatchSize | None = None,
        epochs: Epochs = 40,
        patience: Epochs = 4,
        direct: bool = True,
        max_visits: MaxVisits = 512,
    ) -> Model:
        return keras_model(
            layers,
            seed,
            width=width,
            dropout=dropout,
            learning_rate=learning_rate,
            batch_size=batch_size,
            epochs=epochs,
            patience=patience,
            direct=direct,
            max_visits=max_visits,
            attention=attention,
        )

    build.__doc__ = summary
    return build


def transformer(
    seed: int,
    width: Width = 32,
    blocks: Few = 1,
    heads: Few = 1,
    dropout: ShareBelowOne = 0.25,
    learning_rate: PositiveShare = 0.003,
    batch_size: BatchSize | None = None,
    epochs: Epochs = 40,
    patience: Epochs = 4,
    direct: bool = True,
    max_visits: MaxVisits = 512,
) -> Model:
    """A transformer encoder over the days with events, pooled."""
    if width % heads:
        raise BadInput(f"width must be a multiple of heads, and {width} is none of {heads}")
    return keras_model(transformer_layers, **locals())  # every parameter above, by its name


def _method(name: str, build: Any) -> Method:
    grid = {"width": [32, 64], "dropout": [0.25, 0.5], "learning_rate": [0.003, 0.001]}
    return Method(name, build, grid, reusable=True, gpu=True, scores="log-odds")


GRU = _method("gru", _builder(gru_layers, "A GRU over the days with events, pooled."))
RETAIN = _method(
    "retain",
    _builder(
        retain_layers, "Attention over days and dimensions, with exact shares (RETAIN).", attention=True
    ),
)
TRANSFORMER = _method("transformer", transformer)
