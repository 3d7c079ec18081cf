"""The gate's verdict: what moved between a baseline and today's run, and whether that is a regression."""

from dataclasses import dataclass, field
from typing import Any

from ..core.errors import BadInput
from .leaderboard import ranking_value

Json = dict[str, Any]


@dataclass(frozen=True)
class Limits:
    max_drop: float = 0.02  # in the ranking metric
    max_rise: float = 0.05  # a sudden gain is usually a leak
    max_slowdown: float = 2.0  # as a factor
    min_seconds: float = 0.5  # a smaller growth in runtime is noise

    def __post_init__(self) -> None:
        if min(self.max_drop, self.max_rise, self.min_seconds) < 0 or self.max_slowdown < 1:
            raise BadInput(
                "--max-drop, --max-rise and --min-seconds must be 0 or more, and --max-slowdown 1 or more."
            )


@dataclass(frozen=True)
class Mark:
    """One method on one dataset. Runtime is over all folds, as a multiple of the fixed workload's time."""

    dataset: str
    method: str
    metric: str
    value: float | None
    runtime: float | None
    error: str | None = None


@dataclass(frozen=True)
class Change:
    before: Mark
    now: Mark | None
    seconds: float  # of the fixed workload today: what turns both runtimes into this machine's seconds
    problems: dict[str, str] = field(default_factory=dict)  # by kind: "run", "quality" or "runtime"


def marks(summary: Json, workload_seconds: float) -> list[Mark]:
    found = []
    for dataset in summary["datasets"]:
        metric = dataset["ranking_metric"]
        for row in dataset["methods"]:
            runtime = None
            if row["status"] == "ok":
                folds = len(row["metrics"][metric]["folds"])
                runtime = (row["fit_seconds"] + row["predict_seconds"]) * folds / workload_seconds
            found.append(
                Mark(dataset["name"], row["name"], metric, ranking_value(row, metric), runtime, row["error"])
            )
    return sorted(found, key=lambda mark: (mark.dataset, mark.method))


def judge(before: Mark, now: Mark | None, seconds: float, limits: Limits) -> Change:
    if now is None or now.value is None or now.runtime is None:
        cause = "missing" if now is None else f"failed: {now.error or f'{now.metric} is undefined'}"
        return Change(before, now, seconds, {"run": cause})
    problems = {}
    change = round(now.value - (before.value or 0), 12)  # so that a change of just the limit passes
    if change < -limits.max_drop:
        problems["quality"] = f"{now.metric} fell by {-change:.3f}"
    elif change > limits.max_rise:
        problems["quality"] = f"{now.metric} rose by {change:.3f}; check for a leak"
    was = before.runtime or 1e-9
    if now.runtime >= was * limits.max_slowdown and (now.runtime - was) * seconds > limits.min_seconds:
        problems["runtime"] = f"{now.runtime / was:.1f} times slower"
    return Change(before, now, seconds, problems)
