"""The published view: what any file outside `private/` may say.

It names no absolute path. For real patients it has three decimals at most, no value of a single fold, and
nothing from which a count of 1 to 10 could be worked out.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any, TypeVar

import numpy as np

from ..core.cohort import Question
from ..results.baseline import Change, Mark
from ..results.cohort import CALIBRATION, CohortResult, Counted, Group
from ..results.experiment import Experiment
from ..results.explanation import CodeLoss, Explained
from ..results.figures import RISK_CURVES, DatasetFigures, Figures
from ..results.record import Record
from ..results.summary import (
    HIDDEN,
    DatasetCounts,
    DatasetResult,
    MethodCounts,
    MethodResult,
    MetricResult,
    RunWarning,
    Summary,
)
from .ranks import friedman, in_order, mean_ranks
from .redaction import WITHHELD, redacted_study, without_paths
from .small_counts import is_small, publishable_steps

Studied = TypeVar("Studied", bound=CohortResult)
Value = TypeVar("Value")

DECIMALS = 3
FEWEST_FOLDS = 5  # from fewer, the means of several rates can be solved for each fold's cells
RARE = 0.02  # below this prevalence, three decimals of a risk would not draw a curve
AS_GIVEN = ("parameters", "study", "prevalence")  # by the user, and so not rounded


def published(record: Value, *exact: Summary) -> Value:
    """Of a summary, an experiment, an explanation, or figures together with their exact summary."""
    return _mapped(_view(record, *exact), str, without_paths)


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
    warnings = [one for one in summary.warnings if all(one not in own.warnings for own in summary.datasets)]
    if not all(one.simulated for one in datasets):
        warnings = _worded(warnings, *summary.datasets)
    return summary.but(
        datasets=datasets, ranks=_rounded(ranks), friedman=_rounded(test or None), warnings=warnings
    )


@_view.register
def _experiment(experiment: Experiment) -> Experiment:
    return experiment


def _dataset(dataset: DatasetResult) -> DatasetResult:
    counts, ranking = dataset.counts, dataset.ranking_metric
    dataset = _redacted(dataset).but(external=dataset.external and _redacted(dataset.external), counts=None)
    if dataset.simulated or counts is None:
        return dataset.but(methods=[one.but(counts=None) for one in dataset.methods])
    # A method's probabilities tell how common the outcome was in training.
    hidden = is_small(*counts.tested, *counts.trained)
    methods = {method.name: _method(method, ranking, counts, hidden) for method in dataset.methods}
    unshown = {
        name for name, method in methods.items() if method.status == "ok" and method.metrics[ranking].hidden
    }
    for name in methods if dataset.reference in unshown else unshown:
        methods[name] = methods[name].but(versus_reference=None)
    unnamed = {name for name, own in zip(dataset.target_names, counts.targets, strict=True) if is_small(*own)}
    names = [name for name in dataset.target_names if name not in unnamed]

    def groups(rows: Sequence[Group]) -> list[Group]:
        return [] if hidden else [_group(row, unshown) for row in rows]

    view = dataset.but(
        ceiling=None if hidden else dataset.ceiling,
        target_names=names + [None] * len(unnamed),  # a gap's place would hint at the name
        methods=in_order(methods.values(), ranking, dataset.higher_is_better),
        subgroups=groups(dataset.subgroups),
        by_target=groups([row for row in dataset.by_target if row.name not in unnamed]),
        external=dataset.external and _unnamed(dataset.external, unnamed, dataset.targets),
        warnings=_worded(dataset.warnings, dataset),
        hidden=hidden,
    )
    return _rounded(_withholding(_unnamed(view, unnamed, dataset.targets)))


def _group(row: Group, unshown: set[str]) -> Group:
    """Observed over expected would give the cases, if those are hidden."""
    metrics = CALIBRATION if "cases" in row.withhold else ()
    methods = _without(unshown, row.methods or {})
    return row.but(methods={name: _without(metrics, own) for name, own in methods.items()})


def _redacted(cohort: Studied) -> Studied:
    return cohort.but(study=redacted_study(cohort.study))


def _unnamed(cohort: Studied, targets: set[str | None], total: int) -> Studied:
    """Without the names and codes of these targets, which have few cases or controls."""
    if not targets:
        return cohort
    question, study = cohort.question, cohort.study
    if total == 1 or any(
        str(name).lower() in f"{question.title} {question.outcome}".lower() for name in targets
    ):
        outcome = "an outcome whose name is hidden" if total == 1 else f"each of {total} diseases"
        question, study = replace(question, title="", outcome=outcome), study and _without(["title"], study)
    if study and isinstance(section := study.get("outcome"), dict):
        if total == 1:
            section = section | dict.fromkeys(section.keys() & {"codes", "targets"}, WITHHELD)
        elif isinstance(lists := section.get("targets"), dict) and targets & lists.keys():
            section = section | {"targets": _without(targets, lists) | {"others": WITHHELD}}
        study = study | {"outcome": section}
    return cohort.but(question=question, study=study)


def _worded(warnings: Sequence[RunWarning], *datasets: DatasetResult) -> list[RunWarning]:
    """A cohort's notes name no count and no patient, so a warning that is one is kept whole."""
    notes = {note for one in datasets for cohort in (one, one.external) if cohort for note in cohort.notes}
    return [RunWarning(text=one.text if one.text in notes else one.wording) for one in warnings]


def _withholding(value: Value) -> Value:
    """Without what was marked when it was counted, however deep it lies."""

    def walk(item: Any) -> Any:
        if isinstance(item, list):
            return [walk(one) for one in item if not (isinstance(one, Counted) and one.unlisted)]
        if isinstance(item, dict):
            return {key: walk(one) for key, one in item.items()}
        if not isinstance(item, Counted):
            return item
        gone = {field: HIDDEN if isinstance(getattr(item, field), str) else None for field in item.withhold}
        return item.but(**walk(vars(item)) | gone)

    return walk(value)


def _without(keys: Container[Any], table: dict[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in table.items() if key not in keys}


def _method(method: MethodResult, ranking: str, dataset: DatasetCounts, hidden: bool) -> MethodResult:
    counts = method.counts or MethodCounts()
    hidden = hidden or _has_small(counts.two_scores)  # then AUROC and AUPRC give the four cells too
    ks = _publishable_ks(method, ranking)
    metrics = {
        name: _withheld(result) if hidden or _k(name, counts) not in ks else _metric(result, counts)
        for name, result in method.metrics.items()
    }
    if is_small(dataset.with_several_diseases):
        # Precision gives the number of new diseases, and so that of the patients who got two.
        metrics |= {name: _withheld(one) for name, one in metrics.items() if name.startswith("precision@")}
    error = f"{method.exception}; its message is in private/errors.txt" if method.exception else method.error
    versus = method.versus_reference and method.versus_reference.but(mcnemar_p=None)  # it gives two counts
    by_decisions = method.status == "ok" and (method.metrics[ranking].uses_decisions or counts.two_scores)
    if versus and (metrics[ranking].ci is None or (by_decisions and is_small(*counts.discordant))):
        versus = versus.but(ci=None, p=None, p_unadjusted=None, p_no_worse=None, detectable=None)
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
    return MetricResult(higher_is_better=result.higher_is_better, ideal=result.ideal, hidden=True)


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
    view, methods = _dataset(dataset), {}
    shown = {one.name: one for one in view.finished}
    unshown = {one.label for one in dataset.subgroups} - {
        one.label for one in view.subgroups if one.methods is not None
    }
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
            methods[method.name] = drawn.but(curves=curves, subgroups=_without(unshown, drawn.subgroups))
    return _rounded(figures.but(methods=methods, per=per))


@_view.register
def _explanation(explained: Explained) -> Explained:
    def code(row: CodeLoss) -> CodeLoss:
        """A small cell hides the other cells and the ratio, from which it would follow."""
        cases, controls = row.cases or 0, row.controls or 0
        other_cases, other_controls = row.without or (0, 0)
        hidden = ["target"] * is_small(cases + other_cases, controls + other_controls)
        if is_small(
            cases, controls, other_cases, other_controls, *row.at_times_without or (), *row.discordant or ()
        ):
            hidden += ["cases", "controls", "odds_ratio", "odds_ratio_low", "odds_ratio_high"]
        return row.but(
            **dict.fromkeys(
                ["without", "at_times_without", "discordant", *([] if explained.simulated else hidden)]
            )
        )

    view = explained.but(codes=list(map(code, explained.codes)), tested=None)
    if explained.simulated:
        return view
    if is_small(*explained.tested or ()):
        view = view.but(hidden=True, intact=None, codes=[], groups=[], demographics=[], periods=[])
    return _rounded(view.but(tables=None))


def _rounded(value: Value) -> Value:
    return _mapped(value, float, lambda number: round(number, DECIMALS) + 0.0, AS_GIVEN)


def _mapped(value: Any, kind: type, change: Any, kept: Container[str] = ()) -> Any:
    """A record with every value of this kind changed, however deep it lies, but for the fields that are `kept`."""
    if isinstance(value, Record | Question):
        fields = _mapped(_without(kept, vars(value)), kind, change, kept)
        return value.but(**fields) if isinstance(value, Record) else replace(value, **fields)
    if isinstance(value, dict):
        return {key: _mapped(item, kind, change, kept) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_mapped(item, kind, change, kept) for item in value)
    return change(value) if isinstance(value, kind) else value
