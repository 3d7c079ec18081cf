"""The ranking metric by sex and by age band."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.predictions import Predictions
from ..results.figures import AGE_BANDS, SEXES, SUBGROUPS, SubgroupResult
from .contributions import Contributions, contributions
from .small_counts import SMALL


def membership(age: NDArray, sex: NDArray) -> NDArray[np.bool_]:
    """Subgroups x patients. Unknown age or sex is in none of its kind."""
    bands = [(low <= age) & (age < high) for low, high in AGE_BANDS.values()]
    return np.array([*(sex == code for code in SEXES.values()), *bands])


def by_subgroup(
    folds: Sequence[Predictions], members: Sequence[NDArray[np.bool_]]
) -> dict[str, SubgroupResult]:
    """For each subgroup with more than 10 cases and, for AUROC, controls.

    Patients are compared only within their fold, as each fold's model has a scale of its own.
    """
    parts = []
    for fold, member in zip(folds, members, strict=True):
        order = np.argsort(fold.scores[:, 0])  # once, since placements are far quicker on sorted scores
        cells: list[NDArray] = [column[order] for column in (fold.labels, fold.at_risk, fold.scores)]
        subgroups = map(np.flatnonzero, member[:, order])
        parts.append([contributions(*(column[rows] for column in cells)) for rows in subgroups])
    results = {}
    for name, pooled in zip(SUBGROUPS, map(Contributions.pooled, zip(*parts, strict=True)), strict=True):
        estimate = pooled.estimate()
        if estimate.ci and len(pooled.hits) > SMALL and not 0 < len(pooled.controls) <= SMALL:
            mean, low, high = np.clip([estimate.value or 0, *estimate.ci], 0, 1).round(3).tolist()
            results[name] = SubgroupResult(mean=mean, ci=(low, high))
    return results
