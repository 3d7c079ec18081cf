"""One dataset's part of the summary: aggregates only, best method first."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.cohort import Cohort
from ..core.predictions import Predictions
from .evaluation import Entrant, Evaluation
from .measurement import Measured, measure
from .statistics import LEVEL, delong, holm, mcnemar
from .suppression import publishable, published_attrition
from .table_one import table_one

Json = dict[str, Any]


def leaderboard(evaluation: Evaluation, seed: int) -> Json:
    cohort, tested, ranking = evaluation.cohort, evaluation.tested, evaluation.ranking
    measured = {one.name: measure(evaluation, one, seed) for one in evaluation.entrants if one.predictions}
    versus = _versus_reference(
        evaluation, {name: metrics[ranking.name] for name, metrics in measured.items()}
    )
    rows = [
        {
            "name": entrant.name,
            **entrant.record,
            "metrics": {
                metric.name: measured[entrant.name][metric.name].summary(metric)
                for metric in evaluation.metrics
                if entrant.name in measured
            },
            "versus_reference": versus.get(entrant.name),
        }
        for entrant in evaluation.entrants
    ]
    rows.sort(
        key=lambda row: (
            row["status"] != "ok",
            -_or(ranking_value(row, ranking.name), -math.inf),
            row["name"],
        )
    )
    return {
        "name": evaluation.name,
        "simulated": evaluation.simulated,
        **_size(cohort),
        "external": None if tested is cohort else _size(tested),
        "targets": len(cohort.labelled.targets),
        "ceiling": _ceiling(evaluation),
        "reference": evaluation.reference,
        "ranking_metric": ranking.name,
        "at_sampled_ratio": cohort.sampling.at_sampled_ratio or tested.sampling.at_sampled_ratio,
        "prevalence": tested.sampling.reweight_to,
        "target_names": list(cohort.labelled.targets),
        "window": vars(cohort.window),
        "digest": evaluation.digest,
        "notes": [*cohort.notes, *_partly_simulated(evaluation)],
        "methods": rows,
        "attrition": published_attrition(cohort),
        "table_one": table_one(cohort),
    }


def ranking_value(method: Json, metric: str) -> float | None:
    return method["metrics"].get(metric, {}).get("mean")


def ranks_across(datasets: Sequence[Json]) -> list[Json]:
    """Each method's rank on each dataset, and their mean. Ties share a rank; failures share the last."""
    ranks: dict[str, dict[str, float]] = {}
    for dataset in datasets:
        values = [_or(ranking_value(row, dataset["ranking_metric"]), -math.inf) for row in dataset["methods"]]
        for row, value in zip(dataset["methods"], values, strict=True):
            rank = sum(other > value for other in values) + (values.count(value) + 1) / 2
            ranks.setdefault(row["name"], {})[dataset["name"]] = rank
    rows: list[Json] = [
        {"name": name, "mean_rank": sum(each.values()) / len(each), "ranks": each}
        for name, each in ranks.items()
    ]
    return sorted(rows, key=lambda row: (row["mean_rank"], row["name"]))


def _versus_reference(evaluation: Evaluation, measured: dict[str, Measured]) -> dict[str, Json]:
    if evaluation.reference not in measured:
        return {}
    reference = next(one for one in evaluation.entrants if one.name == evaluation.reference)
    family = [one for one in evaluation.entrants if one is not reference]
    tests = [_paired(one, reference, measured) if one.predictions else {} for one in family]
    results = {}
    for entrant, test, p in zip(
        family, tests, holm([test.get("p_unadjusted") for test in tests]), strict=True
    ):
        if test:
            sure = p is not None and p < 1 - LEVEL
            verdict = ("better" if test["difference"] > 0 else "worse") if sure else "no evidence"
            results[entrant.name] = {**test, "p": p, "verdict": verdict}
    return results


def _paired(entrant: Entrant, reference: Entrant, measured: dict[str, Measured]) -> Json:
    ours, theirs = entrant.predictions[0], reference.predictions[0]
    single = len(entrant.predictions) == 1
    extra: Json = {"test": "bootstrap" if single else "corrected resampled t"}
    if single and ours.labels.shape[1] == 1:
        cells = ours.at_risk
        labels = ours.labels[cells]
        estimate = delong(labels, ours.scores[cells], theirs.scores[cells])
        p = mcnemar(ours.decisions[cells] == labels, theirs.decisions[cells] == labels)
        extra = {"test": "DeLong", "mcnemar_p": p}
    else:
        estimate = (measured[entrant.name] - measured[reference.name]).estimate()
    return {
        "difference": estimate.value,
        "ci": estimate.ci and list(estimate.ci),
        "p_unadjusted": estimate.p,
        **extra,
    }


def _ceiling(evaluation: Evaluation) -> Json | None:
    """The ranking metric of the true risk, on the same folds."""
    data, risk = evaluation.tested.labelled, evaluation.tested.true_risk
    if risk is None:
        return None
    truth = Predictions.of_scores(data.labels, data.at_risk, risk)
    value = float(np.mean([evaluation.ranking.compute(truth[fold.rows]) for fold in evaluation.folds]))
    return {evaluation.ranking.name: value if math.isfinite(value) else None}


def _size(cohort: Cohort) -> Json:
    cases = int(cohort.labelled.cases.any(axis=1).sum())
    small = None in (publishable(count, cohort.simulated) for count in (cases, len(cohort) - cases))
    return {"patients": publishable(len(cohort), cohort.simulated), "cases": None if small else cases}


def _partly_simulated(evaluation: Evaluation) -> list[str]:
    if evaluation.cohort.simulated == evaluation.tested.simulated:
        return []
    return [f"the {'training' if evaluation.cohort.simulated else 'test'} data is simulated"]


def _or(value: float | None, default: float) -> float:
    return default if value is None else value
