"""From each older version of a file to the next. A version that only added keys with defaults needs none."""

from typing import Any

Content = dict[str, Any]


def summary_from_1(summary: Content) -> Content:
    """Version 1 gave the number of splits only as the length of each metric's `folds`."""
    settings = summary["settings"]
    splits = settings["folds"] * settings["repeats"] if settings["protocol"] == "kfold" else 1
    return summary | {"datasets": [dataset | {"splits": splits} for dataset in summary["datasets"]]}
