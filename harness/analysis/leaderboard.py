"""One dataset's part of the summary, with exact figures."""

import math
from dataclasses import asdict

import numpy as np

from ..core.cohort import Cohort
from ..core.predictions import Predictions
from ..results.summary import DatasetResult, LeftOut, Size
from .counts import dataset_counts, method_counts
from .evaluation import Evaluation
from .measurement import Measurer
from .ranks import in_order
from .table_one import table_one
from .verdicts import versus_reference


def leaderboard(evaluation: Evaluation, seed: int) -> DatasetResult:
    cohort, tested, ranking = evaluation.cohort, evaluation.tested, evaluation.ranking.name
    measurer, metrics, ranked = Measurer(evaluation, seed), {}, {}
    for method in evaluation.finished:
        measured = measurer.measure(method)
        metrics[method.name] = {name: one.result() for name, one in measured.items()}
        ranked[method.name] = measured[ranking]
    versus = versus_reference(evaluation, ranked)
    methods = [
        method.result.but(
            metrics=metrics[method.name],
            versus_reference=versus.get(method.name),
            counts=method_counts(evaluation, method),
        )
        if method.folds
        else method.result
        for method in evaluation.methods
    ]
    return DatasetResult(
        name=evaluation.name,
        simulated=evaluation.simulated,
        **vars(_size(cohort)),
        external=None if tested is cohort else _size(tested),
        targets=len(cohort.labelled.targets),
        splits=len(evaluation.folds),
        ceiling=_ceiling(evaluation),
        reference=evaluation.reference,
        ranking_metric=ranking,
        higher_is_better=evaluation.ranking.higher_is_better,
        at_sampled_ratio=cohort.sampling.at_sampled_ratio or tested.sampling.at_sampled_ratio,
        prevalence=tested.sampling.reweight_to,
        target_names=list(map(str, cohort.labelled.targets)),
        window=cohort.window,
        digest=evaluation.digest,
        notes=[*cohort.notes, *_partly_simulated(evaluation)],
        methods=in_order(methods, ranking, evaluation.ranking.higher_is_better),
        attrition=[LeftOut(**asdict(step)) for step in cohort.attrition],
        table_one=table_one(cohort),
        counts=dataset_counts(evaluation),
    )


def _ceiling(evaluation: Evaluation) -> dict[str, float | None] | None:
    """The default ranking metric of the true risk, on the same folds."""
    data, risk = evaluation.tested.labelled, evaluation.tested.true_risk
    if risk is None:
        return None
    metric, truth = evaluation.default_ranking, Predictions.of_scores(data.labels, data.at_risk, risk)
    value = float(np.mean([metric.compute(truth[fold.rows]) for fold in evaluation.folds]))
    return {metric.name: value if math.isfinite(value) else None}


def _size(cohort: Cohort) -> Size:
    return Size(patients=len(cohort), cases=int(cohort.labelled.cases.any(axis=1).sum()))


def _partly_simulated(evaluation: Evaluation) -> list[str]:
    if evaluation.cohort.simulated == evaluation.tested.simulated:
        return []
    return [f"the {'training' if evaluation.cohort.simulated else 'test'} data is simulated"]
