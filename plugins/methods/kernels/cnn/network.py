"""Runs the stages of `passes` on batches of patients."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from . import passes
from .backend import Tensor, ops, variable
from .batches import Batch, Inputs, batch, padded
from .layers import Layers, Weights
from .passes import Matrices, Tensors

CONVOLUTIONS = ("first", "first_bias", "second")  # the weights that go into `passes.matrices`
PAIR_STEP = 32  # the grid is padded to a multiple of this, so that folds share compiled code
SCORING_BATCH = 64


@cache
def _kept(layers: Layers) -> Layers:
    """TensorFlow holds the argument weakly, and would compile everything again once a fold's model was freed."""
    return layers


class Network:
    """Weights on the device, with Adam's moments."""

    def __init__(self, layers: Layers, weights: Weights) -> None:
        self.layers, self.pairs = _kept(layers), len(weights["grid"])
        room = -(-self.pairs // PAIR_STEP) * PAIR_STEP
        self.real = ops.convert_to_tensor(padded(np.ones(self.pairs, np.float32), room))
        weights = {**weights, "grid": padded(weights["grid"], room)}
        self.weights = {name: variable(array) for name, array in weights.items()}
        self.moments: dict[str, list[Tensor]] = {}
        self.steps = 0
        self.tiles = 0  # the most that a batch has had: later ones are padded to it

    def arrays(self, tensors: Tensors) -> Weights:
        """A copy of the weights, or of their gradients, in NumPy and without padding."""
        arrays = {name: np.asarray(ops.convert_to_tensor(tensor)).copy() for name, tensor in tensors.items()}
        return {**arrays, "grid": arrays["grid"][: self.pairs]}

    def logits(self, inputs: Inputs) -> NDArray[np.float32]:
        matrices = passes.matrices(self.layers, self._convolutions())
        scores = np.empty((len(inputs), self.weights["output"].shape[1]), np.float32)
        for start in range(0, len(inputs), SCORING_BATCH):
            patients = np.arange(start, min(start + SCORING_BATCH, len(inputs)))
            work = self._batch(inputs, patients, SCORING_BATCH)
            shares = self._convolve(matrices, work)[1]
            found = passes.logits(self.layers, self._head(work), shares, work.tiles)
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
        layers, work = self.layers, self._batch(inputs, patients, len(keep))
        importance = at_risk[patients] / max(at_risk[patients].sum(), 1)
        goal = [padded(array.astype(np.float32), len(keep)) for array in (labels[patients], importance)]

        convolutions = self._convolutions()
        matrices = passes.matrices(layers, convolutions)
        firsts, shares = self._convolve(matrices, work)
        loss, (gradients, d_shares) = passes.loss_and_gradients(
            layers, self._head(work), shares, work.tiles, keep, *goal
        )
        gathered = gradients.pop("tiles"), gradients.pop("summed")
        gradients["grid"] = passes.gather_back(layers, *gathered, work.tiles.pair, self.real)

        parts = np.split(np.asarray(d_shares), np.cumsum([len(rows) for rows in work.chunks]))[:-1]
        total = tuple(ops.zeros_like(matrix) for matrix in matrices)
        for rows, first, part in zip(work.chunks, firsts, parts, strict=True):
            total = passes.convolve_back(layers, matrices, rows, first, part, total)
        return float(loss), gradients | passes.kernel_gradients(layers, convolutions, total)

    def descend(self, gradients: Tensors, learning_rate: float) -> None:
        """One step of Adam."""
        self.steps += 1
        correction = (1 - passes.BETA_2**self.steps) ** 0.5 / (1 - passes.BETA_1**self.steps)
        rate = ops.convert_to_tensor(learning_rate * correction, "float32")
        self.moments = self.moments or {
            name: [variable(ops.zeros_like(gradient)) for _ in range(2)]
            for name, gradient in gradients.items()
        }
        for names in ({"grid"}, gradients.keys() - {"grid"}):  # apart, as only the grid differs between folds
            states = {name: (self.weights[name], *self.moments[name]) for name in sorted(names)}
            for name, state in passes.adam(states, {name: gradients[name] for name in states}, rate).items():
                self.weights[name], *self.moments[name] = state

    def _batch(self, inputs: Inputs, patients: NDArray[np.integer], size: int) -> Batch:
        work = batch(inputs, patients, size, self.tiles)
        self.tiles = len(work.tiles.pair)
        return work

    def _convolutions(self) -> Tensors:
        return {name: self.weights[name] for name in CONVOLUTIONS}

    def _head(self, work: Batch) -> Tensors:
        head = {name: tensor for name, tensor in self.weights.items() if name not in CONVOLUTIONS}
        gathered = passes.gather(self.layers, head.pop("grid"), work.tiles.pair, self.real)
        return head | gathered

    def _convolve(self, matrices: Matrices, work: Batch) -> tuple[list[Tensor], NDArray[np.float32]]:
        results = [passes.convolve(self.layers, matrices, rows) for rows in work.chunks]
        shares = np.concatenate([np.asarray(share) for _, share in results])
        return [first for first, _ in results], padded(shares, max(2048, 2 ** (len(shares) - 1).bit_length()))
