"""Charts of the ranking metric. Each function gives None where there is nothing to show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..numbers import interval, number
from .chart import COLOURS, GUIDE, INK, Axis, Chart, Look, Series, estimate, shortened, within_row
from .dataset import OTHER, PlottedDataset, PlottedMethod

ROW, QUICKEST, MOST_SUBGROUPS = 22, 1e-4, 20
VERDICTS = {
    "better": Look(COLOURS[0]),
    "worse": Look("#b85100"),
    "no worse": Look(COLOURS[2]),
    "no evidence": Look("#66717e", hollow=True),
}


def leaderboard(dataset: PlottedDataset) -> Chart | None:
    metric, scored = dataset.result.ranking_metric, _scored(dataset)
    series = [_bar(row, one, value, one.result.metrics[metric].ci) for row, (one, value) in enumerate(scored)]
    ceiling = (dataset.result.ceiling or {}).get(metric)
    rule = None if ceiling is None else (ceiling, GUIDE, "ceiling")
    names = [one.name for one, _ in scored]
    return _rows(dataset, f"{dataset.metric} of each method", dataset.metric, names, series, rule=rule)


def differences(dataset: PlottedDataset) -> Chart | None:
    names, series, remarks = [], list[Series](), []
    for method in dataset.methods:
        if (test := method.result.versus_reference) and test.difference is not None:
            look = VERDICTS[test.verdict]
            series.append(_bar(len(series), replace(method, look=look), test.difference, test.ci))
            names.append(method.name)
            remarks.append((test.verdict, look.colour))
    title, label = f"Difference from {shortened(dataset.result.reference)}", f"Difference in {dataset.metric}"
    return _rows(dataset, title, label, names, series, rule=(0, Look(INK, 1), ""), remarks=remarks)


def subgroups(dataset: PlottedDataset) -> Chart | None:
    """Of the first few, where there are many: the tables have them all."""
    methods = [one for one in dataset.methods if one.subgroups and one.look != OTHER]
    names = dataset.subgroups[:MOST_SUBGROUPS]
    series = [
        _bar(row + within_row(place, len(methods)), one, figure.mean, figure.ci)
        for row, name in enumerate(names)
        for place, one in enumerate(methods)
        if (figure := one.subgroups.get(name))
    ]
    legend = [(shortened(one.name), Look(one.look.colour)) for one in methods]
    title, row = f"{dataset.subgroup_metric} by subgroup", 10 * len(methods) + 18
    return _rows(dataset, title, dataset.subgroup_metric, names, series, row, legend=legend)


def quality_against_time(dataset: PlottedDataset) -> Chart | None:
    if not (scored := [pair for pair in _scored(dataset) if pair[0].result.fit_seconds is not None]):
        return None
    points = [(max(one.result.seconds, QUICKEST), value) for one, value in scored]
    steps = sorted(points)[:1]  # through the methods that nothing quicker beats
    for time, value in sorted(points):
        if value > steps[-1][1] if dataset.result.higher_is_better else value < steps[-1][1]:
            steps += [(time, steps[-1][1]), (time, value)]
    series = [Series(steps, Look("#cfe3f1", 3))] + [
        Series([point], one.look, one.name, [0], shortened(one.name))
        for (one, _), point in zip(scored, points, strict=True)
    ]
    times, values = zip(*points, strict=True)
    x = Axis("Time to fit and predict, for one fold (log scale)", times, _duration, log=True)
    y = Axis(dataset.metric, [*values, max(values) + 0.02 * (max(values) < 0.98)])
    return Chart(f"{dataset.metric} against time", dataset.subtitle(), x, y, series, height=370)


def _scored(dataset: PlottedDataset) -> list[tuple[PlottedMethod, float]]:
    metric = dataset.result.ranking_metric
    return [(one, value) for one in dataset.methods if (value := one.result.value(metric)) is not None]


def _bar(row: float, method: PlottedMethod, value: float, ci: Sequence[float] | None) -> Series:
    hint = f"{method.name}: {number(value)}" + (f" ({interval(ci)})" if ci else "")
    return estimate(row, value, ci, replace(method.look, dashes=()), hint)


def _rows(
    dataset: PlottedDataset,
    title: str,
    label: str,
    names: list[str],
    series: list[Series],
    row: int = ROW,
    **more: Any,
) -> Chart | None:
    if not series:
        return None
    x = Axis(f"{label}, with its 95% interval", [x for one in series for x, _ in one.points])
    return Chart(
        title, dataset.subtitle(), x, [*map(shortened, names)], series, height=row * len(names), **more
    )


def _duration(seconds: float) -> str:
    return f"{1000 * seconds:g} ms" if seconds < 1 else f"{seconds:,.0f} s"
