"""The published view: what any file outside `private/` may say.

It names no absolute path. For real patients it has three decimals at most, no value of a single fold, and
nothing from which a count of 1 to 10 could be worked out.
"""

import os
import re
from collections.abc import Sequence
from functools import singledispatch
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..results.baseline import Change, Mark
from ..results.experiment import Experiment
from ..results.explanation import CodeLoss, Explained
from ..results.figures import RISK_CURVES, DatasetFigures, Figures
from ..results.record import Record
from ..results.summary import (
    HIDDEN,
    Characteristic,
    DatasetResult,
    LeftOut,
    MethodCounts,
    MethodResult,
    MetricResult,
    Size,
    Summary,
)
from .ranks import friedman, in_order, mean_ranks
from .small_counts import is_small, publishable_parts, publishable_steps

Value = TypeVar("Value")

DECIMALS = 3
FEWEST_FOLDS = 5  # from fewer, the means of several rates can be solved for each fold's cells
RARE = 0.02  # below this prevalence, three decimals of a risk would not draw a curve
ABSOLUTE_PATH = re.compile(r"""(?<![^\s'"(\[{=,:])(?:///?)?(?:/[^\s/'",:]+(?: [^\s/'",:]+)?)+/(?=[^\s/])""")


def published(record: Value, *exact: Summary) -> Value:
    """Of a summary, an experiment, an explanation, or figures together with their exact summary."""
    return _without_paths(_view(record, *exact))


def published_change(change: Change, now: Mark) -> Change:
    """`now` is today's mark from the published summary. A baseline of version 1 may hold what that withholds."""
    metrics = {
        name: None if now.metrics.get(name, 0) is None else value
        for name, value in change.before.metrics.items()
    }
    return change.but(before=change.before.but(metrics=metrics), now=now)


@singledispatch
def _view(record: Any, *exact: Summary) -> Any:
    raise TypeError(f"a {type(record).__name__} has no published view")


@_view.register
def _summary(summary: Summary) -> Summary:
    datasets = list(map(_dataset, summary.datasets))
    whole = [
        exact
        for exact, shown in zip(summary.datasets, datasets, strict=True)
        if not any(method.metrics[shown.ranking_metric].hidden for method in shown.finished)
    ]
    ranks = mean_ranks(whole)
    test = summary.friedman if len(whole) == len(datasets) else summary.friedman and ranks and friedman(ranks)
    return summary.but(datasets=datasets, ranks=_rounded(ranks), friedman=_rounded(test or None))


@_view.register
def _experiment(experiment: Experiment) -> Experiment:
    return experiment


def _dataset(dataset: DatasetResult) -> DatasetResult:
    counts, plain = dataset.counts, [row.but(counts=None) for row in dataset.table_one]
    if dataset.simulated or counts is None:
        return dataset.but(
            counts=None, table_one=plain, methods=[one.but(counts=None) for one in dataset.methods]
        )
    hidden, ranking = is_small(*counts.tested), dataset.ranking_metric
    if dataset.external:  # a method's probabilities tell how common the outcome was in training
        hidden |= _size(dataset, counts.on_outcome).cases is None
    methods = {method.name: _method(method, dataset, hidden) for method in dataset.methods}
    unshown = {
        name for name, method in methods.items() if method.status == "ok" and method.metrics[ranking].hidden
    }
    for name in methods if dataset.reference in unshown else unshown:
        methods[name] = methods[name].but(versus_reference=None)
    names = [
        name for name, own in zip(dataset.target_names, counts.targets, strict=True) if not is_small(*own)
    ]
    patients, records = (
        publishable_parts([getattr(step, unit) for step in dataset.attrition])
        for unit in ("patients", "records")
    )
    return dataset.but(
        **vars(_size(dataset, counts.on_outcome)),
        external=dataset.external and _size(dataset.external, counts.on_outcome),
        ceiling=None if hidden else _rounded(dataset.ceiling),
        target_names=names + [None] * (dataset.targets - len(names)),  # a gap's place would hint at the name
        methods=[
            _rounded(one).but(parameters=one.parameters)
            for one in in_order(methods.values(), ranking, dataset.higher_is_better)
        ],
        attrition=[
            LeftOut(reason=step.reason, patients=people, records=rows)  # few records mean few patients
            for step, people, rows in zip(dataset.attrition, patients, records, strict=True)
        ],
        table_one=_table_one(dataset.table_one),
        hidden=hidden,
        counts=None,
    )


def _size(size: Size, on_outcome: bool) -> Size:
    patients, cases = size.patients or 0, size.cases or 0
    small = is_small(cases, patients - cases)
    return Size(
        patients=None if is_small(patients) or (small and on_outcome) else patients,
        cases=None if small else cases,
    )


def _method(method: MethodResult, dataset: DatasetResult, hidden: bool) -> MethodResult:
    counts, ranking = method.counts or MethodCounts(), dataset.ranking_metric
    hidden = hidden or _has_small(counts.two_scores)  # then AUROC and AUPRC give the four cells too
    ks = _publishable_ks(method, ranking)
    metrics = {
        name: _withheld(result) if hidden or _k(name, counts) not in ks else _metric(result, counts)
        for name, result in method.metrics.items()
    }
    if counts.found and is_small(counts.found[0][-1] - ((dataset.external or dataset).cases or 0)):
        # Precision gives the number of new diseases, and so that of the patients who got two.
        metrics |= {name: _withheld(one) for name, one in metrics.items() if name.startswith("precision@")}
    error = f"{method.exception}; its message is in private/errors.txt" if method.exception else method.error
    versus = method.versus_reference and method.versus_reference.but(mcnemar_p=None)  # it gives two counts
    by_decisions = method.status == "ok" and (method.metrics[ranking].uses_decisions or counts.two_scores)
    if versus and (metrics[ranking].ci is None or (by_decisions and is_small(*counts.discordant))):
        versus = versus.but(ci=None, p=None, p_unadjusted=None, p_no_worse=None)
    return method.but(metrics=metrics, error=error, versus_reference=versus, counts=None)


def _metric(result: MetricResult, counts: MethodCounts) -> MetricResult:
    folds = result.folds or []
    defined = sum(value is not None for value in folds)
    small_folds = result.uses_decisions and is_small(*np.ravel(counts.cells))
    if defined == 1 < len(folds) or (small_folds and defined < FEWEST_FOLDS):
        return _withheld(result) if defined else result.but(folds=None)
    if result.uses_decisions and _has_small(np.sum(counts.cells, axis=1)):
        return _withheld(result)
    # A mean and a spread give both values of two folds, and often all the small counts of more.
    spreads = ["sd", "ci"] if small_folds else ["sd"] * (defined == 2)
    return result.but(folds=None, **dict.fromkeys(spreads))


def _withheld(result: MetricResult) -> MetricResult:
    return MetricResult(higher_is_better=result.higher_is_better, hidden=True)


def _has_small(repeats: Any) -> bool:
    """In any repeat, or on average over them."""
    return bool(len(repeats)) and is_small(*np.ravel(repeats), *np.mean(repeats, axis=0))


def _k(metric: str, counts: MethodCounts) -> int:
    """The length of the list that a metric such as recall@5 counts in, or 0."""
    match = re.search(r"@(\d{1,9})$", metric)
    return min(int(match[1]), len(counts.found[0]) - 1) if match and counts.found else 0


def _publishable_ks(method: MethodResult, ranking: str) -> set[int]:
    """Recall at two lengths gives the diseases found between them. The metrics' lengths come before the curve's."""
    if not (counts := method.counts) or not counts.found:
        return {0}
    first = sorted({_k(name, counts) for name in method.metrics}, key=lambda k: (k != _k(ranking, counts), k))
    return publishable_steps(
        [*counts.found, np.mean(counts.found, axis=0)], [*first, *range(len(counts.found[0]))]
    )


def _table_one(rows: Sequence[Characteristic]) -> list[Characteristic]:
    shown = [[not is_small(count) for count in row.counts or ()] for row in rows]
    sizes = [count is not None for count in publishable_parts(rows[0].counts or ())]
    shown[0], sexes = sizes, [place for place, row in enumerate(rows) if row.kind == "sex"]
    for group, size in enumerate(
        sizes
    ):  # where that is hidden, a count with its percentage would give it away
        parts = publishable_parts([(rows[place].counts or (0, 0))[group] for place in sexes])
        for place, part in zip(sexes, parts, strict=True):
            shown[place][group] = size and part is not None
    return [
        row.but(
            cases=row.cases if cases else HIDDEN,
            controls=row.controls if controls else HIDDEN,
            standardised_difference=row.standardised_difference if cases and controls else None,
            counts=None,
        )
        for row, (cases, controls) in zip(rows, shown, strict=True)
    ]


@_view.register
def _figures(figures: Figures, exact: Summary) -> Figures:
    return figures.but(datasets=list(map(_dataset_figures, figures.datasets, exact.datasets)))


def _dataset_figures(figures: DatasetFigures, dataset: DatasetResult) -> DatasetFigures:
    """Bands of risk and subgroups are made large enough to publish, since that needs the patients."""
    if dataset.simulated:
        return figures
    prevalence = max(
        (point[1] for name in figures.methods for point in figures.curve(name, "decision")[:1]), default=1
    )
    per = 1 if prevalence >= RARE else 10 ** int(-np.log10(prevalence))
    shown, methods = {one.name: one for one in _dataset(dataset).finished}, {}
    for method in dataset.finished:
        if not shown[method.name].metrics[dataset.ranking_metric].hidden:
            drawn, ks, curves = (
                figures.methods[method.name],
                _publishable_ks(method, dataset.ranking_metric),
                {},
            )
            for kind, points in drawn.curves.items():
                across, up = (per**is_risk for is_risk in RISK_CURVES.get(kind, (0, 0)))
                curves[kind] = [(x * across, y * up) for x, y in points if kind != "recall" or x in ks]
            methods[method.name] = drawn.but(curves=curves)
    return _rounded(figures.but(methods=methods, per=per))


@_view.register
def _explanation(explained: Explained) -> Explained:
    def code(row: CodeLoss) -> CodeLoss:
        """A small cell hides the other cells and the ratio, from which it would follow."""
        cases, controls = row.cases or 0, row.controls or 0
        other_cases, other_controls = row.without or (0, 0)
        hidden = ["target"] * is_small(cases + other_cases, controls + other_controls)
        if is_small(cases, controls, other_cases, other_controls, *row.discordant or ()):
            hidden += ["cases", "controls", "odds_ratio", "odds_ratio_low", "odds_ratio_high"]
        return row.but(without=None, discordant=None, **dict.fromkeys([] if explained.simulated else hidden))

    view = explained.but(codes=list(map(code, explained.codes)), tested=None)
    if explained.simulated:
        return view
    if is_small(*explained.tested or ()):
        view = view.but(hidden=True, intact=None, codes=[], groups=[], demographics=[], periods=[])
    return _rounded(view.but(tables=None))


def _rounded(value: Value) -> Value:
    return _mapped(value, float, lambda number: round(number, DECIMALS) + 0.0)


def _without_paths(value: Value) -> Value:
    """A file is named from the working folder if it lies there, and else by its own name."""

    def relative(text: str) -> str:
        if text.startswith("/") and os.path.lexists(text):
            return (
                os.path.relpath(text)
                if Path(text).is_relative_to(Path.cwd()) and Path.cwd().name
                else Path(text).name
            )
        return ABSOLUTE_PATH.sub("", text)

    return _mapped(value, str, relative)


def _mapped(value: Any, kind: type, change: Any) -> Any:
    """A record with every value of this kind changed, however deep it lies."""
    if isinstance(value, Record):
        return value.but(**_mapped(vars(value), kind, change))
    if isinstance(value, dict):
        return {key: _mapped(item, kind, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_mapped(item, kind, change) for item in value)
    return change(value) if isinstance(value, kind) else value
