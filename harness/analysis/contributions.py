"""The ranking metric as a mean over patients, which gives it an interval without resampling.

AUROC is the mean of DeLong's placements. Pooled recall is a ratio of sums over patients.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.plugins import ranking_metric
from .statistics import Estimate, normal, placements
from .top_k import Standings

Floats = NDArray[np.float64]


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
        if cases < 2 or len(self.controls) == 1:
            return Estimate(float(self.hits.sum() / total) if cases else None)
        value = float(self.hits.sum() / total)
        variance = np.square(self.hits - value * self.chances).sum() * cases / (cases - 1) / total**2
        if len(self.controls):
            variance += self.controls.var(ddof=1) / len(self.controls)
        return normal(value, variance)


def contributions(labels: NDArray[np.bool_], at_risk: NDArray[np.bool_], scores: Floats) -> Contributions:
    """From patients x targets. Empty where the metric is undefined."""
    if (targets := labels.shape[1]) == 1:
        labels, scores = labels[at_risk], scores[at_risk]
        cases, controls = (
            placements(labels, scores) if labels.any() and not labels.all() else np.empty((2, 0))
        )
        return Contributions(cases, np.ones(len(cases)), controls)
    standings = Standings.of(labels, at_risk, scores)
    hits = standings.in_top(int(ranking_metric(targets).partition("@")[2]))
    _, starts, chances = np.unique(standings.row, return_index=True, return_counts=True)
    return Contributions(np.add.reduceat(hits, starts), chances.astype(float), np.empty(0))
