"""The order of the methods on a dataset, and their ranks across datasets."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from ..results.summary import DatasetResult, Friedman, MethodResult, Rank
from .statistics import LEVEL


def in_order(methods: Iterable[MethodResult], metric: str, higher_is_better: bool) -> list[MethodResult]:
    """Best first, then those without a value, and failures last."""
    return sorted(
        methods, key=lambda one: (one.status != "ok", -_merit(one, metric, higher_is_better), one.name)
    )


def mean_ranks(datasets: Sequence[DatasetResult]) -> list[Rank] | None:
    """Each method's rank on each of several datasets. Ties share a rank; failures share the last."""
    ranks: dict[str, dict[str, float]] = {}
    for dataset in datasets:
        values = [
            _merit(method, dataset.ranking_metric, dataset.higher_is_better) for method in dataset.methods
        ]
        for method, value in zip(dataset.methods, values, strict=True):
            rank = sum(other > value for other in values) + (values.count(value) + 1) / 2
            ranks.setdefault(method.name, {})[dataset.name] = rank
    rows = [Rank(name=name, mean_rank=fmean(each.values()), ranks=each) for name, each in ranks.items()]
    return sorted(rows, key=lambda row: (row.mean_rank, row.name)) if len(datasets) > 1 else None


def friedman(ranks: Sequence[Rank]) -> Friedman | None:
    """In Conover's form, which allows for ties and for two methods. Nemenyi's difference is from Demsar (2006)."""
    from scipy import stats  # slow to import, and only several datasets need it

    table = np.array([list(row.ranks.values()) for row in ranks])
    (methods, datasets), centred = table.shape, table - (len(table) + 1) / 2
    if not centred.any():
        return None
    statistic = (methods - 1) * np.square(centred.sum(axis=1)).sum() / np.square(centred).sum()
    spread = math.sqrt(methods * (methods + 1) / (12 * datasets))
    return Friedman(
        statistic=statistic,
        p=stats.chi2.sf(statistic, methods - 1),
        critical_difference=stats.studentized_range.ppf(LEVEL, methods, np.inf) * spread,
    )


def _merit(method: MethodResult, metric: str, higher_is_better: bool) -> float:
    return -math.inf if (value := method.value(metric)) is None else value if higher_is_better else -value
