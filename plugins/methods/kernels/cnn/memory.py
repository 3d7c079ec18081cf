"""Sizes that are each within their limits can still multiply to more than a machine holds."""

from harness import BadInput

from .batches import SLOTS, bucket
from .layers import Layers, pair_count

MOST_BYTES = 16 * 10**9


def training_bytes(layers: Layers, batch_size: int, rows: int, batch_rows: int) -> int:
    """Roughly, for a grid of `rows` codes, where a batch's patients have `batch_rows` non-empty rows in all."""
    outputs = layers.sixths * layers.second_filters  # of a pair of rows
    tiles = bucket(pair_count(rows) + batch_rows // SLOTS)
    dense = (pair_count(rows) * outputs + layers.branch_units) * layers.units
    convolutions = layers.filters * (layers.weeks**2 + layers.halves * 3 * outputs)
    gathered = tiles * (outputs * layers.units + SLOTS * (3 * outputs + layers.units))
    activations = batch_rows * layers.weeks * layers.filters + 4 * batch_size * layers.units
    # A weight has a gradient, two moments, a best epoch and a first draw. The rest have gradients.
    return 4 * (6 * dense + 4 * convolutions + 2 * gathered + activations)


def refuse_too_large(layers: Layers, batch_size: int, rows: int = 0, batch_rows: int = 0) -> None:
    if (size := training_bytes(layers, batch_size, rows, batch_rows)) > MOST_BYTES:
        raise BadInput(
            f"these sizes would take about {size / 1e9:,.0f} GB to train, and the most is {MOST_BYTES / 1e9:g} GB. "
            "Lower weeks, filters, second_filters, units, batch_size or max_codes."
        )
