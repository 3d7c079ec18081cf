"""The order of the methods on a dataset, and their ranks across datasets."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from ..results.summary import DatasetResult, MethodResult, Rank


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


def _merit(method: MethodResult, metric: str, higher_is_better: bool) -> float:
    return -math.inf if (value := method.value(metric)) is None else value if higher_is_better else -value
