"""How often the comparison calls a method better: when all are truly equal, and when one gains 0.05 AUROC.

Simulated. Each method is a linear discriminant, refitted in every fold, on its own noisy view of the same patients.
The splits, the tests and the verdicts are the harness's own.
"""

import numpy as np
import pytest
from scipy.stats import norm

from harness import Cohort, Histories, Labelled, Predictions
from harness.analysis.evaluation import Evaluation, Fold, MethodPredictions
from harness.analysis.leaderboard import leaderboard
from harness.engine.registry import load_registry
from harness.engine.splits import make_splits
from harness.results.summary import MethodResult

RUNS, PATIENTS, FEATURES = 400, 1000, 20
AUROC, GAIN = 0.75, 0.05  # with unlimited training data
SHARED = 0.5  # the part of the noise that all methods have in common


def verdicts(seed, aurocs, metric, **protocol):
    random = np.random.default_rng(seed)
    labels = (np.arange(PATIENTS) % 2 == 0)[:, None]
    nobody = Histories.from_events([], [], [], [], [], np.zeros(PATIENTS), np.zeros(PATIENTS))
    everybody = np.ones_like(labels)
    cohort = Cohort(
        Labelled(nobody, labels, everybody, ["t"], [[]]), np.arange(PATIENTS).astype(str), simulated=True
    )
    splits = make_splits("simulated", cohort, seed=seed, **protocol)
    common = random.normal(size=(PATIENTS, FEATURES))
    methods = []
    for number, auroc in enumerate(aurocs):
        noise = np.sqrt(SHARED) * common + np.sqrt(1 - SHARED) * random.normal(size=common.shape)
        x = noise + (labels - 0.5) * norm.ppf(auroc) * np.sqrt(2 / FEATURES)
        scores = [x[split.test] @ (x[split.train].T @ (labels[split.train] - 0.5)) for split in splits]
        folds = [
            Predictions.of_scores(labels[split.test], everybody[split.test], score)
            for split, score in zip(splits, scores, strict=True)
        ]
        methods.append(MethodPredictions(MethodResult(name=str(number), status="ok"), folds))
    folds = [Fold(split.repeat, split.fold, split.test, split.train, split.tuning) for split in splits]
    board = leaderboard(
        Evaluation("simulated", "", cohort, cohort, folds, methods, [metric], metric, "0"), seed
    )
    return {row.name: row.versus_reference.verdict for row in board.methods if row.name != "0"}


@pytest.mark.parametrize("methods", [2, 18])
@pytest.mark.parametrize("repeats", [1, 5])
def test_false_alarms_and_power(methods, repeats, capsys):
    metric = load_registry().metric("auroc")
    equal = [verdicts(seed, [AUROC] * methods, metric, repeats=repeats) for seed in range(RUNS)]
    one_ahead = [AUROC, AUROC + GAIN, *[AUROC] * (methods - 2)]
    found = [verdicts(seed, one_ahead, metric, repeats=repeats)["1"] == "better" for seed in range(RUNS)]
    better = np.mean(["better" in run.values() for run in equal])
    either = np.mean([set(run.values()) != {"no evidence"} for run in equal])
    with capsys.disabled():
        print(
            f"\n{methods} methods, --repeats {repeats}: any better {better:.1%}, "
            f"any better or worse {either:.1%}, power {np.mean(found):.1%}"
        )
    assert better <= 0.05
