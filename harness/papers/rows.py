"""From published results to the cells and sentences of a section."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..report.numbers import label
from ..results.explanation import Explained, Loss
from ..results.summary import MethodResult, MetricResult

Row = dict[str, Any]


def figures(result: MethodResult, *metrics: str, interval: bool = False) -> Row:
    """Each metric with its SD over folds or its 95 % interval. A method that failed leaves empty cells."""
    cells: Row = {}
    for metric in metrics:
        figure, name = result.metrics.get(metric, MetricResult()), label(metric)
        low, high = figure.ci or (None, None)
        cells |= (
            _with_interval(name, figure.mean, low, high)
            if interval
            else {name: figure.mean, f"{name} SD": figure.sd}
        )
    return cells


def order(rows: Sequence[Row], column: str) -> str:
    """A sentence that ranks the rows, which their first cells name."""
    scored = sorted((row for row in rows if row.get(column) is not None), key=lambda row: -row[column])
    return f"Order by {column}, highest first: {', '.join(str(next(iter(row.values()))) for row in scored) or 'none'}."


def notes(results: Mapping[str, MethodResult]) -> Iterator[str]:
    """What the methods said about their own fits."""
    by_note: dict[str, list[str]] = {}
    for name in sorted(results):
        for note in results[name].notes:
            by_note.setdefault(note, []).append(name)
    return (f"Note on {', '.join(names)}: {note}." for note, names in by_note.items())


def losses(explained: Explained, others: Mapping[str, Loss]) -> list[Row]:
    """What AUROC loses without age, sex and each other thing, in points (hundredths), as the papers give it."""
    return [
        {"taken out": name}
        | _with_interval(
            "AUROC points lost", *(x and 100 * x for x in (row.loss, row.loss_low, row.loss_high))
        )
        for name, row in {**{row.fact: row for row in explained.demographics}, **others}.items()
    ]


def odds_ratios(explained: Explained) -> list[Row]:
    return [
        {"code": named(row.code, row.name)}
        | _with_interval("odds ratio", row.odds_ratio, row.odds_ratio_low, row.odds_ratio_high)
        for row in explained.codes
    ]


def named(code: str, name: str | None) -> str:
    return f"{code} {name or ''}".strip()


def _with_interval(name: str, *figures: float | None) -> Row:
    return dict(zip((name, f"{name} low", f"{name} high"), figures, strict=True))
