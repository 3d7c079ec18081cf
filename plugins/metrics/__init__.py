"""The built-in metrics, in the order of the leaderboard's columns."""

from harness import Metric, hookimpl


@hookimpl
def harness_metrics() -> list[Metric]:
    return []
