"""The published view of a summary: its cohorts, targets, groups and warnings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ...results.cohort import CALIBRATION, CohortResult, Group, SubgroupResult
from ...results.summary import (
    DatasetResult,
    MethodResult,
    RunWarning,
    Summary,
)
from ..ranks import friedman, in_order, mean_ranks
from ..redaction import WITHHELD, redacted_study
from ..small_counts import is_small
from .methods import method_view
from .records import rounded, withholding, without

Studied = TypeVar("Studied", bound=CohortResult)


def summary_view(summary: Summary) -> Summary:
    datasets = list(map(dataset_view, summary.datasets))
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
        datasets=datasets, ranks=rounded(ranks), friedman=rounded(test or None), warnings=warnings
    )


def dataset_view(dataset: DatasetResult) -> DatasetResult:
    counts, ranking = dataset.counts, dataset.ranking_metric
    dataset = _redacted(dataset).but(external=dataset.external and _redacted(dataset.external), counts=None)
    if dataset.simulated or counts is None:
        return dataset.but(methods=[one.but(counts=None) for one in dataset.methods])
    # A method's probabilities tell how common the outcome was in training.
    hidden = is_small(*counts.tested, *counts.trained)
    tells_share = dataset.splits == 1 and any(
        "cases" in size.withhold for part, size in dataset.parts.items() if part in ("training", "tuning")
    )  # which a constant method's one risk would give
    methods = {
        one.name: method_view(one, ranking, counts, hidden or (tells_share and _is_constant(one)))
        for one in dataset.methods
    }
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
    return rounded(withholding(_unnamed(view, unnamed, dataset.targets)))


def _is_constant(method: MethodResult) -> bool:
    cells = method.counts.two_scores if method.counts else []
    return bool(cells) and not any(cases or controls for cases, _, controls, _ in cells)


def _group(row: Group, unshown: set[str]) -> Group:
    """Observed over expected would give the cases, if those are hidden."""
    metrics = CALIBRATION if "cases" in row.withhold else ()
    methods = {
        name: without(metrics, own)
        for name, own in without(unshown, row.methods or {}).items()
        if not tells_of_few(row, name, next(iter(own.values()), None))
    }
    return row.but(methods=None if row.methods and not methods else methods)


def tells_of_few(row: Group, method: str, ranking: SubgroupResult | None) -> bool:
    """The interval of a constant or a perfect score rests on the group's size alone."""
    is_extreme = ranking is not None and round(ranking.mean, 9) in (0, 0.5, 1)
    return method in row.unshown or (is_extreme and "cases" in row.withhold)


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
        question, study = replace(question, title="", outcome=outcome), study and without(["title"], study)
    if study and isinstance(section := study.get("outcome"), dict):
        if total == 1:
            section = section | dict.fromkeys(section.keys() & {"codes", "targets"}, WITHHELD)
        elif isinstance(lists := section.get("targets"), dict) and targets & lists.keys():
            section = section | {"targets": without(targets, lists) | {"others": WITHHELD}}
        study = study | {"outcome": section}
    return cohort.but(question=question, study=study)


def _worded(warnings: Sequence[RunWarning], *datasets: DatasetResult) -> list[RunWarning]:
    """A cohort's notes name no count and no patient, so a warning that is one is kept whole."""
    notes = {note for one in datasets for cohort in (one, one.external) if cohort for note in cohort.notes}
    return [RunWarning(text=one.text if one.text in notes else one.wording) for one in warnings]
