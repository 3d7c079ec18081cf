"""From each older version of a file to the next. A version that only added keys with defaults needs none."""

from typing import Any

Content = dict[str, Any]


def summary_from_1(summary: Content) -> Content:
    """Version 1 gave the number of splits only as the length of each metric's `folds`."""
    settings = summary["settings"]
    splits = settings["folds"] * settings["repeats"] if settings["protocol"] == "kfold" else 1
    datasets = [dataset | {"splits": splits} for dataset in summary["datasets"]]
    return summary | {"datasets": datasets, "of_version_1": True}


def summary_from_2(summary: Content) -> Content:
    """Version 2 had one row a patient, and of an external test only its size."""

    def cohort(old: Content) -> Content:
        table = [
            {key: value for key, value in row.items() if key not in ("kind", "counts")}
            for row in old.get("table_one", [])
        ]
        return old | {"rows": old["patients"], "table_one": table}

    def dataset(old: Content) -> Content:
        return cohort(old) | {"external": old["external"] and cohort(old["external"]), "counts": None}

    return summary | {"datasets": list(map(dataset, summary["datasets"]))}


def baseline_from_1(baseline: Content) -> Content:
    """Version 1 held the ranking metric alone, and one time for fitting and predicting."""

    def mark(value: float, runtime: float, **names: Any) -> Content:
        return names | {"metrics": {names["metric"]: value}, "costs": {"a run": runtime}}

    return baseline | {"marks": [mark(**one) for one in baseline["marks"]]}
