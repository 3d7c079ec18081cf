"""Charts of a whole run: the critical-difference diagram, and the ranking metric against each swept key."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...results.experiment import swept, value_text, variant_name
from ...results.summary import MetricResult, Summary
from ..numbers import label
from .chart import (
    COLOURS,
    INK,
    QUIET,
    Axis,
    Chart,
    Look,
    Series,
    estimate,
    nth_look,
    shortened,
    subtitle,
    within_row,
)

ROW = 22
FAILED = Look(COLOURS[1], hollow=True)
Lines = dict[str, dict[str, MetricResult]]  # by name, and then by the swept value


def critical_difference(summary: Summary) -> Chart | None:
    """Demsar's diagram, with a row for each method and for each largest group that Nemenyi's test cannot part."""
    if not (test := summary.friedman) or not summary.ranks:
        return None
    ranks, gap = [row.mean_rank for row in summary.ranks], test.critical_difference
    groups = {max(other for other in ranks if other - rank < gap): rank for rank in reversed(ranks)}
    spans = sorted((low, high) for high, low in groups.items() if ranks.count(low) > 1 or high > low)
    series = [Series([(1, 0), (1 + gap, 0)], Look(INK), f"{gap:.2f}")]
    series += [
        estimate(
            row, one.mean_rank, None, FAILED if summary.failures(one.name) else Look(COLOURS[0]), one.name
        )
        for row, one in enumerate(summary.ranks, 1)
    ]
    series += [
        Series([(x, row) for x in span], Look(QUIET, 5)) for row, span in enumerate(spans, 1 + len(ranks))
    ]
    rows = [
        "critical difference",
        *(shortened(one.name) + " (failed)" * bool(summary.failures(one.name)) for one in summary.ranks),
        *["not told apart"] * len(spans),
    ]
    x = Axis("Mean rank (1 is best)", [1.0, max(len(ranks), 1 + gap)], floor=0.8)
    return Chart("Mean ranks", _subtitle(summary), x, rows, series, height=ROW * len(rows))


def sweeps(summary: Summary) -> Iterator[Chart]:
    metric = " or ".join(dict.fromkeys(label(one.ranking_metric) for one in summary.datasets))
    for path, values in summary.settings.sweep.items():
        if lines := _lines(summary, path):
            yield _sweep(
                f"{metric} against {shortened(path, 32)}",
                _subtitle(summary),
                metric,
                path,
                list(map(value_text, values)),
                lines,
            )


def _subtitle(summary: Summary) -> str:
    names = list(summary.settings.datasets)
    return subtitle(
        f"{len(names)} datasets" if names[1:] else names[0], any(one.simulated for one in summary.datasets)
    )


def _lines(summary: Summary, path: str) -> Lines:
    """One for each method and dataset that differ in nothing but this key."""
    asked, (owner, _, key), lines = summary.settings, path.rpartition("."), Lines()
    origins = {
        name: (base, point)
        for base in (*asked.methods, *asked.datasets)
        for name, point in swept(base, asked.sweep).items()
    }
    for dataset in summary.datasets:
        for method in dataset.finished:
            pair = [origins.get(name, (name, {})) for name in (method.name, dataset.name)]
            own = [value_text(point[key]) for base, point in pair if base == owner]
            if (own or method.name == dataset.reference) and method.value(dataset.ranking_metric) is not None:
                names = [
                    variant_name(base, {k: v for k, v in point.items() if (base, k) != (owner, key)})
                    for base, point in pair
                ]
                alone = len({origins[one.name][0] for one in summary.datasets}) == 1 and "[" not in names[1]
                line = lines.setdefault(names[0] if alone else " on ".join(names), {})
                if own or owner in asked.methods:  # the reference is a level line beside a method's sweep
                    line |= dict.fromkeys(
                        own or map(value_text, asked.sweep[path]), method.metrics[dataset.ranking_metric]
                    )
    return {name: line for name, line in lines.items() if line}


def _sweep(title: str, facts: str, metric: str, path: str, values: list[str], lines: Lines) -> Chart:
    legend = [(shortened(name, 40), nth_look(place)) for place, name in enumerate(lines)]
    span = [
        end for line in lines.values() for one in line.values() for end in (one.mean or 0, *(one.ci or ()))
    ]
    axis, series = Axis(f"{metric}, with its 95% interval", span), list[Series]()
    with suppress(ValueError):
        xs = {value: float(value) for value in values}
        if not path.endswith(".seed") and all(abs(x) < 1e300 for x in xs.values()):  # seeds have no order
            for (name, look), line in zip(legend, lines.values(), strict=True):
                points = sorted((xs[value], one.mean or 0) for value, one in line.items())
                series += [
                    Series([(xs[value], y) for y in one.ci], replace(look, width=1))
                    for value, one in line.items()
                    if one.ci
                ]
                series.append(Series(points, look, name, range(len(points))))
            log = min(xs.values()) > 0 and max(xs.values()) > 30 * min(xs.values())
            return Chart(
                title, facts, Axis(path.rpartition(".")[2], list(xs.values()), log=log), axis, series, legend
            )
    for place, ((name, look), line) in enumerate(zip(legend, lines.values(), strict=True)):
        row = within_row(place, len(lines))
        series += [
            estimate(values.index(value) + row, one.mean or 0, one.ci, look, name)
            for value, one in line.items()
        ]
    return Chart(
        title, facts, axis, list(map(shortened, values)), series, legend, (8 * len(lines) + 14) * len(values)
    )
