"""One dataset's part of the summary, with exact figures."""

import math
from dataclasses import asdict

import numpy as np

from ..core.cohort import Cohort
from ..core.predictions import Predictions
from ..results.summary import DatasetResult, Difference, LeftOut, Size
from .contributions import contributions
from .counts import dataset_counts, method_counts
from .evaluation import Evaluation, MethodPredictions
from .measurement import Measured, measure
from .ranks import in_order
from .statistics import LEVEL, holm, mcnemar
from .table_one import table_one


def leaderboard(evaluation: Evaluation, seed: int) -> DatasetResult:
    cohort, tested, ranking = evaluation.cohort, evaluation.tested, evaluation.ranking.name
    measured = {method.name: measure(evaluation, method, seed) for method in evaluation.finished}
    versus = _versus_reference(evaluation, {name: metrics[ranking] for name, metrics in measured.items()})
    methods = [
        method.result.but(
            metrics={
                metric.name: measured[method.name][metric.name].result(metric)
                for metric in evaluation.metrics
            },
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


def _versus_reference(evaluation: Evaluation, measured: dict[str, Measured]) -> dict[str, Difference]:
    if evaluation.reference not in measured:
        return {}
    reference = next(one for one in evaluation.methods if one.name == evaluation.reference)
    family = [one for one in evaluation.methods if one is not reference]
    tests = [_paired(one, reference, measured) if one.folds else None for one in family]
    results = {}
    for method, test, p in zip(
        family, tests, holm([test.p_unadjusted if test else None for test in tests]), strict=True
    ):
        if test:
            direction = "better" if (test.difference or 0) > 0 else "worse"
            results[method.name] = test.but(
                p=p, verdict=direction if p is not None and p < 1 - LEVEL else test.verdict
            )
    return results


def _paired(
    method: MethodPredictions, reference: MethodPredictions, measured: dict[str, Measured]
) -> Difference:
    ours, theirs, single = method.folds[0], reference.folds[0], len(method.folds) == 1
    test, mcnemar_p = "bootstrap" if single else "corrected resampled t", None
    if single and ours.labels.shape[1] == 1:
        first, second = (contributions(one.labels, one.at_risk, one.scores) for one in (ours, theirs))
        test, estimate = "DeLong", (first - second).estimate()
        mcnemar_p = mcnemar(*((one.decisions == one.labels)[one.at_risk] for one in (ours, theirs)))
    else:
        estimate = (measured[method.name] - measured[reference.name]).estimate()
    return Difference(
        difference=estimate.value,
        ci=estimate.ci,
        p=None,
        p_unadjusted=estimate.p,
        test=test,
        verdict="no evidence",
        mcnemar_p=mcnemar_p,
    )


def _ceiling(evaluation: Evaluation) -> dict[str, float | None] | None:
    """The ranking metric of the true risk, on the same folds."""
    data, risk = evaluation.tested.labelled, evaluation.tested.true_risk
    if risk is None:
        return None
    truth = Predictions.of_scores(data.labels, data.at_risk, risk)
    value = float(np.mean([evaluation.ranking.compute(truth[fold.rows]) for fold in evaluation.folds]))
    return {evaluation.ranking.name: value if math.isfinite(value) else None}


def _size(cohort: Cohort) -> Size:
    return Size(patients=len(cohort), cases=int(cohort.labelled.cases.any(axis=1).sum()))


def _partly_simulated(evaluation: Evaluation) -> list[str]:
    if evaluation.cohort.simulated == evaluation.tested.simulated:
        return []
    return [f"the {'training' if evaluation.cohort.simulated else 'test'} data is simulated"]
