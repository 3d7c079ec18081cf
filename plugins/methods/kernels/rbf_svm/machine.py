"""Fitting and scoring. Bounds are patients x targets: a case's cost, minus a control's, or zero."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .dual import linear_pass, smo
from .gaussian import Floats, expand, kernel

TOLERANCE = 1e-3  # LIBSVM's
LANDMARKS = 1000
LEAST_EIGENVALUE = 1e-3  # smaller ones would magnify the kernel's rounding
DUALITY_GAP = 0.01
PASSES_A_CHECK, CHECKS = 5, 60


@dataclass(frozen=True)
class Machine:
    centres: Floats
    weights: Floats  # targets x centres
    intercepts: NDArray[np.float64]
    gamma: float

    def decision(self, x: Floats) -> NDArray[np.float64]:
        """Patients x targets."""
        return expand(x, self.centres, self.gamma, self.weights) + self.intercepts


def balanced_bounds(
    labels: NDArray[np.bool_], at_risk: NDArray[np.bool_], cost: float
) -> NDArray[np.float64]:
    """Each class gets half of the total cost. A target with one class gets none, so its decision is zero."""
    cases, controls = labels & at_risk, ~labels & at_risk
    shares = cases / np.maximum(cases.sum(axis=0), 1) - controls / np.maximum(controls.sum(axis=0), 1)
    return shares * (cost * at_risk.sum(axis=0) / 2) * (cases.any(axis=0) & controls.any(axis=0))


def fit_exact(x: Floats, bounds: NDArray[np.float64], gamma: float) -> Machine:
    """The targets share one kernel matrix, which takes four bytes for each pair of patients."""
    matrix = kernel(x, x, gamma)
    weights, intercepts = np.zeros(bounds.T.shape, np.float32), np.zeros(bounds.shape[1])
    for target in np.flatnonzero(bounds.any(axis=0)):
        weights[target], intercepts[target] = smo(matrix, bounds[:, target].copy(), TOLERANCE)
    support = weights.any(axis=0)
    return Machine(x[support], weights[:, support], intercepts, gamma)


def fit_nystroem(
    x: Floats, bounds: NDArray[np.float64], gamma: float, seed: int, landmarks: int = LANDMARKS
) -> Machine:
    """Linear SVMs on Nystroem features (Williams and Seeger, 2001), in linear time and memory."""
    rng = np.random.default_rng(seed)
    centres = x[rng.permutation(len(x))[:landmarks]]
    values, vectors = np.linalg.eigh(kernel(centres, centres, gamma).astype(np.float64))
    kept = values > LEAST_EIGENVALUE
    whiten = np.column_stack([vectors[:, kept] / np.sqrt(values[kept]), np.zeros(len(centres))])

    # Descent is quickest on centred features, with the intercept's constant column of about their length.
    features = kernel(x, centres, gamma)
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    features -= mean
    features = features @ whiten.astype(np.float32)
    constant = max(float(np.sqrt(np.einsum("ij,ij->i", features, features).mean())), 0.1)
    features[:, -1] = constant

    planes = _linear(features, np.ascontiguousarray(bounds, np.float32), rng)
    weights = (planes @ whiten.T).astype(np.float32)
    return Machine(centres, weights, planes[:, -1] * constant - weights @ mean.astype(np.float64), gamma)


def _linear(x: Floats, bounds: Floats, rng: np.random.Generator) -> Floats:
    """Targets x features. A target is finished when its duality gap is small beside its loss."""
    planes = np.zeros((bounds.shape[1], x.shape[1]), np.float32)
    weights, resting = np.zeros_like(bounds), np.zeros(bounds.shape, np.int8)
    for _ in range(CHECKS):
        for _ in range(PASSES_A_CHECK):
            linear_pass(x, rng.permutation(len(x)), bounds, weights, planes, resting)
        penalty = np.square(planes).sum(axis=1) / 2
        hinge = np.maximum(np.abs(bounds) - bounds * (x @ planes.T), 0).sum(axis=0, dtype=np.float64)
        dual = np.abs(weights).sum(axis=0, dtype=np.float64) - penalty
        bounds = bounds * (dual < (1 - DUALITY_GAP) * (hinge + penalty))
        if not bounds.any():
            break
    return planes
