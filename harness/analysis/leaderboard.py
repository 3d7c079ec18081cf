"""One dataset's part of the summary, with exact figures."""

import math

from ..results.summary import DatasetResult, MethodResult, featured
from .cohort import cohort_result
from .counts import dataset_counts, fold_headcounts, method_counts
from .evaluation import Evaluation
from .measurement import Measurer
from .ranks import in_order
from .sizes import split_sizes
from .subgroups import subgroup_rows, target_rows
from .verdicts import versus_reference


def leaderboard(evaluation: Evaluation, seed: int) -> DatasetResult:
    cohort, tested, ranking = evaluation.cohort, evaluation.tested, evaluation.ranking
    methods = in_order(measured_methods(evaluation, seed), ranking.name, ranking.higher_is_better)
    own, external = cohort_result(cohort), None if tested is cohort else cohort_result(tested)
    parts = split_sizes(evaluation)
    shown = featured([method.name for method in methods if method.status == "ok"], evaluation.reference)
    return DatasetResult(
        **vars(own.but(notes=[*own.notes, *_partly_simulated(evaluation)])),
        name=evaluation.name,
        simulated=evaluation.simulated,
        external=external,
        targets=len(cohort.labelled.targets),
        splits=len(evaluation.folds),
        ceiling=_ceiling(evaluation, seed),
        reference=evaluation.reference,
        ranking_metric=ranking.name,
        higher_is_better=ranking.higher_is_better,
        at_sampled_ratio=cohort.sampling.at_sampled_ratio or tested.sampling.at_sampled_ratio,
        prevalence=tested.sampling.reweight_to,
        target_names=list(map(str, cohort.labelled.targets)),
        window=cohort.window,
        digest=evaluation.digest,
        methods=methods,
        parts=parts,
        subgroups=subgroup_rows(evaluation, shown, parts["test"]),
        by_target=target_rows(evaluation, shown),
        warnings=list(dict.fromkeys(evaluation.warnings)),
        counts=dataset_counts(evaluation),
    )


def measured_methods(evaluation: Evaluation, seed: int) -> list[MethodResult]:
    """With every interval and test."""
    ranking, heads = evaluation.ranking.name, fold_headcounts(evaluation)
    measurer, metrics, ranked = Measurer(evaluation, seed), {}, {}
    for method in evaluation.finished:
        measured = measurer.measure(method)
        metrics[method.name] = {name: one.result() for name, one in measured.items()}
        ranked[method.name] = measured[ranking]
    versus = versus_reference(evaluation, ranked)
    return [
        method.result.but(
            metrics=metrics[method.name],
            versus_reference=versus.get(method.name),
            counts=method_counts(evaluation, method, heads),
        )
        if method.folds
        else method.result
        for method in evaluation.methods
    ]


def _ceiling(evaluation: Evaluation, seed: int) -> dict[str, float | None] | None:
    """The default ranking metric of the true risk, on the same folds."""
    if evaluation.tested.true_risk is None:
        return None
    value = Measurer(evaluation, seed).ceiling()
    return {evaluation.default_ranking.name: value if math.isfinite(value) else None}


def _partly_simulated(evaluation: Evaluation) -> list[str]:
    if evaluation.cohort.simulated == evaluation.tested.simulated:
        return []
    return [f"the {'training' if evaluation.cohort.simulated else 'test'} data is simulated"]
