"""The gate's verdict: what moved between a baseline and today's run, and whether that is a regression."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..core.declarations import converted, validated
from ..core.errors import BadInput, suggest
from ..results.baseline import Baseline, Change, Factor, GateLimits, Margin, Mark, Problems
from ..results.summary import DatasetResult, MethodResult, Summary
from .disclosure.records import DECIMALS

BALANCE = "sensitivity+specificity"
METRIC_LIMITS = {"brier": 0.02, BALANCE: 0.1}
COSTS = ("fit", "predict", "memory")
MEMORY_FACTOR, LEAST_MEGABYTES = 1.5, 100
PREDICT_SHARE = 1 / 20  # of min_seconds, since predicting is that much quicker than fitting


def limits_with(baseline: Baseline | None, given: Mapping[str, Any], metrics: Iterable[str]) -> GateLimits:
    """`given` has options by name, and under "limit" those of `--limit`."""
    old, known = baseline.limits if baseline else GateLimits(), [*metrics, BALANCE, *COSTS]
    beaten = [mark.metric for mark in baseline.marks] if baseline and "max_drop" in given else []
    beaten += ["fit", "predict"] * ("max_slowdown" in given)
    named = {name: limit for name, limit in old.limit.items() if name not in beaten}
    for name, value in given.get("limit", {}).items():
        if (name := name if name in known else name.lower()) not in known:
            raise BadInput(f'--limit: there is nothing called "{name}" to guard. {suggest(name, known)}')
        plain = value.lower().removesuffix("x") if name in COSTS and isinstance(value, str) else value
        named[name] = converted(f"--limit {name}", Factor if name in COSTS else Margin, plain)
    options = {
        name: validated(f"--{name.replace('_', '-')}", Factor if name == "max_slowdown" else Margin, value)
        for name, value in given.items()
        if name != "limit"
    }
    return old.but(**options, limit=named)


def marks(summary: Summary, workload_seconds: float) -> dict[tuple[str, str], Mark]:
    found = [
        _mark(dataset, method, workload_seconds) for dataset in summary.datasets for method in dataset.methods
    ]
    return {mark.row: mark for mark in sorted(found, key=lambda mark: mark.row)}


def judge(before: Mark, now: Mark | None, shown: Mark | None, seconds: float, limits: GateLimits) -> Change:
    """`shown` is `now` as it may be published, and the words keep to that."""
    if now is None or shown is None or now.error or (now.value is None and not now.published):
        cause = f"failed: {shown.error or f'{shown.metric} is undefined'}" if shown else "missing"
        return Change(before=before, now=now, seconds=seconds, problems={"run": cause})
    guarded = {before.metric: limits.max_drop} | {
        name: limit for name, limit in METRIC_LIMITS.items() if name != before.metric
    }
    guarded |= {name: limit for name, limit in limits.limit.items() if name not in COSTS}
    found: Problems = {
        "quality": "; ".join(_quality(before, now, shown, guarded, limits.max_rise)),
        "runtime": "; ".join(_runtime(before, now, seconds, limits)),
    }
    was, memory = before.costs.get("memory"), now.costs.get("memory", 0)
    if was and memory >= was * limits.limit.get("memory", MEMORY_FACTOR) and memory - was > LEAST_MEGABYTES:
        found["memory"] = f"memory grew from {was:,.0f} to {memory:,.0f} MB"
    return Change(
        before=before,
        now=now,
        seconds=seconds,
        problems={kind: words for kind, words in found.items() if words},
        unguarded=[
            name
            for name in guarded
            if before.metrics.get(name) is None and (before.metrics.keys() & {name} or name in limits.limit)
        ],
    )


def _mark(dataset: DatasetResult, method: MethodResult, workload_seconds: float) -> Mark:
    metrics = {name: result.mean for name, result in method.metrics.items()}
    if {"sensitivity", "specificity"} <= metrics.keys():
        parts = [value for name in ("sensitivity", "specificity") if (value := metrics[name]) is not None]
        metrics[BALANCE] = round(sum(parts), 12) if len(parts) == 2 else None
    times = {"fit": method.fit_seconds, "predict": method.predict_seconds}
    costs = {
        name: round(time * dataset.splits / workload_seconds, DECIMALS)
        for name, time in times.items()
        if time is not None
    }
    return Mark(
        dataset=dataset.name,
        method=method.name,
        metric=dataset.ranking_metric,
        metrics=metrics,
        lower_is_better=[name for name, result in method.metrics.items() if not result.higher_is_better],
        ideals={name: one.ideal for name, one in method.metrics.items() if one.ideal is not None},
        costs=costs | ({"memory": method.peak_memory_mb} if method.peak_memory_mb else {}),
        error=method.error,
        published=dataset.counts is None and not dataset.simulated,
    )


def _quality(
    before: Mark, now: Mark, shown: Mark, guarded: Mapping[str, float], max_rise: float
) -> Iterator[str]:
    for name, limit in guarded.items():
        if (was := before.metrics.get(name)) is None:
            continue
        if (value := now.metrics.get(name)) is None:
            yield f"{name} is undefined"
            continue
        rounding = (2 if name == BALANCE else 1) * 10**-DECIMALS / 2 * before.published
        change = value - was
        gain = -change if name in now.lower_is_better else change
        if (ideal := now.ideals.get(name)) is not None:
            gain = abs(was - ideal) - abs(value - ideal)
        moved = f"{name} {'rose' if change > 0 else 'fell'}"
        moved += " past its limit" if shown.metrics.get(name) is None else f" by {abs(change):.3f}"
        if -gain > limit + rounding + 1e-12:  # so that a change of just the limit passes
            yield moved
        elif name == before.metric and gain > max_rise + rounding + 1e-12:
            yield f"{moved}; check for a leak"


def _runtime(before: Mark, now: Mark, seconds: float, limits: GateLimits) -> Iterator[str]:
    times = now.costs | {"a run": now.runtime or 0}
    for name in sorted(before.costs.keys() & times.keys() - {"memory"}):
        least = limits.min_seconds * (PREDICT_SHARE if name == "predict" else 1)
        was, time = max(before.costs[name], 10**-DECIMALS), times[name]
        if time >= was * limits.limit.get(name, limits.max_slowdown) and (time - was) * seconds > least:
            yield f"{name} is {time / was:.1f} times slower"
