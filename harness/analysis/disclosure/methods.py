"""The published view of a method's metrics, and of its difference from the reference."""

from typing import Any

import numpy as np

from ...results.summary import (
    DatasetCounts,
    MethodCounts,
    MethodResult,
    MetricResult,
)
from ..counts import list_length
from ..small_counts import is_small, publishable_steps

FEWEST_FOLDS = 5  # from fewer, the means of several rates can be solved for each fold's cells


def method_view(method: MethodResult, ranking: str, dataset: DatasetCounts, hidden: bool) -> MethodResult:
    counts = method.counts or MethodCounts()
    hidden = hidden or _has_small(counts.two_scores)  # then AUROC and AUPRC give the four cells too
    ks = publishable_ks(method, ranking)
    metrics = {
        name: _withheld(result) if hidden or _k(name, counts) not in ks else _metric(result, counts)
        for name, result in method.metrics.items()
    }
    if is_small(dataset.with_several_diseases):
        # Precision gives the number of new diseases, and so that of the patients who got two.
        metrics |= {name: _withheld(one) for name, one in metrics.items() if name.startswith("precision@")}
    error = f"{method.exception}; its message is in private/errors.txt" if method.exception else method.error
    versus = method.versus_reference and method.versus_reference.but(mcnemar_p=None)  # it gives two counts
    by_decisions = method.status == "ok" and (method.metrics[ranking].uses_decisions or counts.two_scores)
    if versus and (metrics[ranking].ci is None or (by_decisions and is_small(*counts.discordant))):
        versus = versus.but(ci=None, p=None, p_unadjusted=None, p_no_worse=None, detectable=None)
    return method.but(metrics=metrics, error=error, versus_reference=versus, counts=None)


def _metric(result: MetricResult, counts: MethodCounts) -> MetricResult:
    folds = result.folds or []
    defined = sum(value is not None for value in folds)
    small_folds = result.uses_decisions and is_small(*np.ravel(counts.cells))
    if defined == 1 < len(folds) or (small_folds and defined < FEWEST_FOLDS):
        return _withheld(result) if defined else result.but(folds=None)
    if result.uses_decisions and _has_small(np.sum(counts.cells, axis=1)):
        return _withheld(result)
    # A mean and a spread give both values of two folds, and often all the small counts of more.
    spreads = ["sd", "ci"] if small_folds else ["sd"] * (defined == 2)
    return result.but(folds=None, **dict.fromkeys(spreads))


def _withheld(result: MetricResult) -> MetricResult:
    return MetricResult(higher_is_better=result.higher_is_better, ideal=result.ideal, hidden=True)


def _has_small(repeats: Any) -> bool:
    """In any repeat, or on average over them."""
    return bool(len(repeats)) and is_small(*np.ravel(repeats), *np.mean(repeats, axis=0))


def _k(metric: str, counts: MethodCounts) -> int:
    """The length of the list that a metric such as recall@5 counts in, or 0."""
    return min(list_length(metric), len(counts.found[0]) - 1) if counts.found else 0


def publishable_ks(method: MethodResult, ranking: str) -> set[int]:
    """Recall at two lengths gives the diseases found between them. The metrics' lengths come before the curve's."""
    if not (counts := method.counts) or not counts.found:
        return {0}
    first = sorted({_k(name, counts) for name in method.metrics}, key=lambda k: (k != _k(ranking, counts), k))
    return publishable_steps(
        [*counts.found, np.mean(counts.found, axis=0)], [*first, *range(len(counts.found[0]))]
    )
