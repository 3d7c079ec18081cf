"""The gate's verdict: what moved between a baseline and today's run, and whether that is a regression."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ..core.options import check_options
from ..results.baseline import Change, Mark, Problems
from ..results.summary import Summary
from .disclosure import DECIMALS

Margin = Annotated[float, Field(ge=0, allow_inf_nan=True)]


@dataclass(frozen=True)
class Limits:
    max_drop: Margin = 0.02  # in the ranking metric
    max_rise: Margin = 0.05  # a sudden gain is usually a leak
    max_slowdown: Annotated[float, Field(ge=1, allow_inf_nan=True)] = 2.0  # as a factor
    min_seconds: Margin = 0.5  # a smaller growth in runtime is noise

    def __post_init__(self) -> None:
        check_options(self)


def marks(summary: Summary, workload_seconds: float) -> dict[tuple[str, str], Mark]:
    found = [
        Mark(
            dataset=dataset.name,
            method=method.name,
            metric=dataset.ranking_metric,
            value=method.value(dataset.ranking_metric),
            runtime=None
            if method.error
            else round(method.seconds * dataset.splits / workload_seconds, DECIMALS),
            error=method.error,
            published=dataset.counts is None and not dataset.simulated,
        )
        for dataset in summary.datasets
        for method in dataset.methods
    ]
    return {mark.row: mark for mark in sorted(found, key=lambda mark: mark.row)}


def judge(before: Mark, now: Mark | None, seconds: float, limits: Limits) -> Change:
    problems: Problems = {}
    if now is None or now.runtime is None or (now.value is None and not now.published):
        problems["run"] = "missing" if now is None else f"failed: {now.error or f'{now.metric} is undefined'}"
        return Change(before=before, now=now, seconds=seconds, problems=problems)
    if before.value is not None and now.value is not None:
        value = round(now.value, DECIMALS) if before.published else now.value
        change = round(value - before.value, 12)  # so that a change of just the limit passes
        if change < -limits.max_drop:
            problems["quality"] = f"{now.metric} fell by {-change:.3f}"
        elif change > limits.max_rise:
            problems["quality"] = f"{now.metric} rose by {change:.3f}; check for a leak"
    was = before.runtime or 10**-DECIMALS
    if now.runtime >= was * limits.max_slowdown and (now.runtime - was) * seconds > limits.min_seconds:
        problems["runtime"] = f"{now.runtime / was:.1f} times slower"
    return Change(before=before, now=now, seconds=seconds, problems=problems)
