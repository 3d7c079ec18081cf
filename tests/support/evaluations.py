"""Evaluations with made-up scores, for tests of the statistics."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from harness import Predictions
from harness.analysis.evaluation import Evaluation, Fold, MethodPredictions
from harness.results.summary import MethodResult
from harness_plugins.metrics import harness_metrics
from toys import load

METRICS = {metric.name: metric for metric in harness_metrics()}


def cohort_with(labels, **fields):
    labels = np.reshape(labels, (len(labels), -1))
    cohort = load(0, *labels.shape)
    return replace(cohort, labelled=replace(cohort.labelled, labels=labels), **fields)


def evaluation_of(cohort, scores, splits=None, ranking=None, **fields):
    """`scores` has, for each method, everybody's scores in each split. With no splits, everybody is tested once.

    The first method is the reference.
    """
    data, nobody = cohort.labelled, np.arange(0)
    folds = [Fold(one.repeat, one.fold, one.test, one.train, one.tuning) for one in splits or []]
    folds = folds or [Fold(0, 0, np.arange(len(cohort)), nobody, nobody)]
    weights = np.broadcast_to(1.0 if cohort.weight is None else cohort.weight[:, None], data.labels.shape)
    methods = []
    for name, flat in scores.items():
        pairs = list(zip(np.reshape(flat, (len(folds), *data.labels.shape)), folds, strict=True))
        tested = [
            Predictions(data.labels, data.at_risk, one, expit(one), one > 0, weights)[fold.rows]
            for one, fold in pairs
        ]
        tuning = [one[fold.tuning] for one, fold in pairs]
        methods.append(MethodPredictions(MethodResult(name=name, status="ok"), tested, tuning))
    applies = ("any", "one" if len(data.targets) == 1 else "several")
    metrics = {name: metric for name, metric in METRICS.items() if metric.applies in applies}
    ranking = ranking or METRICS["auroc"]
    metrics = list((metrics | {ranking.name: ranking}).values())
    return Evaluation("d", "", cohort, cohort, folds, methods, metrics, ranking, methods[0].name, **fields)
