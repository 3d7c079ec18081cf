"""The ranking metric as a mean over patients, which gives it an interval without resampling.

AUROC is the mean of DeLong's placements. Pooled recall is a ratio of sums over patients.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..core.plugins import ranking_metric
from .statistics import UPPER, Estimate, placements

Floats = NDArray[np.float64]
Cells = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Contributions:
    """The metric is `hits.sum() / chances.sum()`, over the patients with a new disease."""

    hits: Floats
    chances: Floats
    controls: Floats  # their placements; empty for recall, to which they add nothing

    def __sub__(self, other: "Contributions") -> "Contributions":
        return Contributions(self.hits - other.hits, self.chances, self.controls - other.controls)

    @classmethod
    def pooled(cls, parts: Sequence["Contributions"]) -> "Contributions":
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])))

    def estimate(self) -> Estimate:
        """For fixed models: the interval allows for who was tested, not for who was trained on."""
        cases, total = len(self.hits), self.chances.sum()
        if cases < 2:
            return Estimate(float(self.hits.sum() / total) if cases else None)
        value = float(self.hits.sum() / total)
        variance = np.square(self.hits - value * self.chances).sum() * cases / (cases - 1) / total**2
        if len(self.controls) > 1:
            variance += self.controls.var(ddof=1) / len(self.controls)
        margin = float(ndtri(UPPER)) * math.sqrt(variance)
        return Estimate(value, (value - margin, value + margin))


def contributions(labels: Cells, at_risk: Cells, scores: Floats) -> Contributions:
    """From patients x targets. Empty where the metric is undefined."""
    if (targets := labels.shape[1]) == 1:
        labels, scores = labels[at_risk], scores[at_risk]
        cases, controls = (
            placements(labels, scores) if labels.any() and not labels.all() else np.empty((2, 0))
        )
        return Contributions(cases, np.ones(len(cases)), controls)
    row, above, tied = standings(labels, at_risk, scores)
    hits = chance_in_top(above, tied, int(ranking_metric(targets).partition("@")[2]))
    _, starts, chances = np.unique(row, return_index=True, return_counts=True)
    return Contributions(np.add.reduceat(hits, starts), chances.astype(float), np.empty(0))


def standings(labels: Cells, at_risk: Cells, scores: Floats) -> tuple[NDArray, NDArray, NDArray]:
    """For each new disease: its patient, and how many of their diseases at risk score above it and level."""
    row, target = np.nonzero(labels & at_risk)
    own, rivals = scores[row, target, None], np.where(at_risk[row], scores[row], -np.inf)
    return row, np.count_nonzero(rivals > own, axis=1), np.count_nonzero(rivals == own, axis=1)


def chance_in_top(above: NDArray, tied: NDArray, k: int) -> Floats:
    return np.clip((k - above) / tied, 0, 1)
