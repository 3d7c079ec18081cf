import numpy as np
import pytest

from harness import Metric, Predictions
from harness.analysis.evaluation import Evaluation, Fold, MethodPredictions
from harness.analysis.measurement import measure
from harness.results.summary import MethodResult
from toys import load


@pytest.mark.parametrize(("patients", "targets"), [(500, 1), (20_000, 12)], ids=["whole", "m out of n"])
def test_the_bootstrap_interval_of_a_mean_is_the_normal_one(patients, targets):
    cohort = load(0, patients, targets)
    scores = np.random.default_rng(0).normal(size=(patients, targets))
    predictions = Predictions.of_scores(cohort.labelled.labels, cohort.labelled.at_risk, scores)
    method = MethodPredictions(MethodResult(name="m", status="ok"), [predictions])
    metric, fold = (
        Metric("mean", lambda fold: fold.scores.mean()),
        Fold(0, 0, np.arange(patients), *np.empty((2, 0), int)),
    )
    evaluation = Evaluation("d", "", cohort, cohort, [fold], [method], [metric], metric, "m")
    margins = np.array(measure(evaluation, method, seed=0)["mean"].estimate().ci) - scores.mean()
    assert margins == pytest.approx(np.array([-1.96, 1.96]) / np.sqrt(scores.size), rel=0.2)
