"""Runs the stages of `passes` on batches of patients."""

import numpy as np
from numpy.typing import NDArray

from . import passes
from .backend import Tensor, ops
from .batches import Batch, Inputs, batch, padded
from .layers import Layers, Weights
from .passes import Matrices, Tensors

CONVOLUTIONS = ("first", "first_bias", "second")  # the weights that go into `passes.matrices`
PAIR_STEP = 64  # the grid is padded to a multiple of this, so that folds share compiled code
SCORING_BATCH = 256


class Network:
    """Weights on the device, with Adam's state."""

    def __init__(self, layers: Layers, weights: Weights) -> None:
        self.layers, self.pairs = layers, len(weights["grid"])
        room = -(-self.pairs // PAIR_STEP) * PAIR_STEP
        self.real = ops.convert_to_tensor(padded(np.ones(self.pairs, np.float32), room))
        weights = {**weights, "grid": padded(weights["grid"], room)}
        self.weights = {name: ops.convert_to_tensor(array) for name, array in weights.items()}
        self.means = self.squares = {name: ops.zeros_like(tensor) for name, tensor in self.weights.items()}
        self.steps = 0
        self.tiles = 0  # the most that a training batch has had: the rest are padded to it

    def arrays(self, tensors: Tensors) -> Weights:
        """The weights, or their gradients, in NumPy and without padding."""
        arrays = {name: np.array(tensor) for name, tensor in tensors.items()}
        return {**arrays, "grid": arrays["grid"][: self.pairs]}

    def logits(self, inputs: Inputs) -> NDArray[np.float32]:
        convolutions, head = self._parts()
        matrices = passes.matrices(self.layers, convolutions)
        scores = np.empty((len(inputs), head["output"].shape[1]), np.float32)
        for start in range(0, len(inputs), SCORING_BATCH):
            patients = np.arange(start, min(start + SCORING_BATCH, len(inputs)))
            work = batch(inputs, patients, SCORING_BATCH)
            shares = self._convolve(matrices, work)[1]
            found = passes.logits(self.layers, head, shares, work.tiles, self.real)
            scores[patients] = np.asarray(found)[: len(patients)]
        return scores

    def gradients(
        self,
        inputs: Inputs,
        patients: NDArray[np.integer],
        labels: NDArray[np.bool_],
        at_risk: NDArray[np.bool_],
        keep: NDArray[np.float32],
    ) -> tuple[float, Tensors]:
        """These patients' mean cross-entropy where they are at risk, and its gradient.

        `keep` is dropout's factor for each unit, with a row for each patient of a full batch.
        """
        size = len(keep)
        work = batch(inputs, patients, size, self.tiles)
        self.tiles = len(work.tiles.pair)
        importance = at_risk[patients] / max(at_risk[patients].sum(), 1)
        goal = [padded(array.astype(np.float32), size) for array in (labels[patients], importance)]

        convolutions, head = self._parts()
        matrices = passes.matrices(self.layers, convolutions)
        firsts, shares = self._convolve(matrices, work)
        loss, (gradients, d_shares) = passes.loss_and_gradients(
            self.layers, head, shares, work.tiles, self.real, keep, *goal
        )
        parts = np.split(np.asarray(d_shares), np.cumsum([len(rows) for rows in work.chunks]))[:-1]
        total = tuple(ops.zeros_like(matrix) for matrix in matrices)
        for rows, first, part in zip(work.chunks, firsts, parts, strict=True):
            total = passes.convolve_back(self.layers, matrices, rows, first, part, total)
        return float(loss), gradients | passes.kernel_gradients(self.layers, convolutions, total)

    def descend(self, gradients: Tensors, learning_rate: float) -> None:
        """One step of Adam."""
        self.steps += 1
        rate = learning_rate * (1 - passes.BETA_2**self.steps) ** 0.5 / (1 - passes.BETA_1**self.steps)
        self.weights, self.means, self.squares = passes.adam(
            self.layers, self.weights, self.means, self.squares, gradients, np.array(rate, np.float32)
        )

    def _parts(self) -> tuple[Tensors, Tensors]:
        head = dict(self.weights)
        return {name: head.pop(name) for name in CONVOLUTIONS}, head

    def _convolve(self, matrices: Matrices, work: Batch) -> tuple[list[Tensor], NDArray[np.float32]]:
        results = [passes.convolve(self.layers, matrices, rows) for rows in work.chunks]
        shares = np.concatenate([np.asarray(share) for _, share in results])
        return [first for first, _ in results], padded(shares, max(2048, 2 ** (len(shares) - 1).bit_length()))
