"""From results to the cells and sentences of an experiment."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..api.explaining import Explanation
from .bench import Json

LABELS = {"auroc": "AUROC", "ppv": "PPV", "npv": "NPV"}


def figures(result: Json, *metrics: str, interval: bool = False) -> Json:
    """Each metric with its SD over folds or its 95 % interval. A method that failed leaves empty cells."""
    cells: Json = {}
    for metric in metrics:
        figure, label = result["metrics"].get(metric, {}), LABELS.get(metric, metric)
        low, high = figure.get("ci") or (None, None)
        spread = (
            {f"{label} low": low, f"{label} high": high} if interval else {f"{label} SD": figure.get("sd")}
        )
        cells |= {label: figure.get("mean"), **spread}
    return cells


def order(rows: Sequence[Mapping[str, Any]], column: str) -> str:
    """A sentence that ranks the rows, which their first cells name."""
    scored = sorted((row for row in rows if row.get(column) is not None), key=lambda row: -row[column])
    return f"Order by {column}, highest first: {', '.join(str(next(iter(row.values()))) for row in scored)}."


def notes(results: Mapping[str, Json]) -> Iterator[str]:
    """What the methods said about their own fits."""
    by_note: dict[str, list[str]] = {}
    for name in sorted(results):
        for note in results[name]["notes"]:
            by_note.setdefault(note, []).append(name)
    return (f"Note on {', '.join(names)}: {note}." for note, names in by_note.items())


def losses(explanation: Explanation, *parts: str) -> list[Json]:
    """What AUROC loses without each thing, in points (hundredths), as the papers give it."""
    return [
        {"taken out": named(row)}
        | {f"AUROC points lost{end}": _points(row[key]) for end, key in _with_interval("loss").items()}
        for part in parts
        for row in explanation.summary[part]
    ]


def odds_ratios(explanation: Explanation) -> list[Json]:
    return [
        {"code": named(row)}
        | {f"odds ratio{end}": row[key] for end, key in _with_interval("odds_ratio").items()}
        for row in explanation.summary["codes"]
    ]


def named(row: Json) -> str:
    return f"{next(iter(row.values()))} {row.get('name') or ''}".strip()


def _with_interval(key: str) -> dict[str, str]:
    return {"": key, " low": f"{key}_low", " high": f"{key}_high"}


def _points(loss: float | None) -> float | None:
    return None if loss is None else 100 * loss
