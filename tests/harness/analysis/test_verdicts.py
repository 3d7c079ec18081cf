from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from evaluations import METRICS, cohort_with, evaluation_of
from harness.analysis.evaluation import MethodPredictions
from harness.analysis.leaderboard import leaderboard
from harness.engine.splits import make_splits
from harness.results.summary import MethodResult

LABELS = np.arange(400) % 2 == 0
COHORT = cohort_with(LABELS)


def differences(evaluation):
    return {row.name: row.versus_reference for row in leaderboard(evaluation, seed=0).methods}


def of_strength(seed=0, **strengths):
    """Methods that share most of their noise."""
    random = np.random.default_rng(seed)
    common = random.normal(size=400)
    return {
        name: one * (LABELS - 0.5) + common + 0.1 * random.normal(size=400) for name, one in strengths.items()
    }


def test_a_single_split_gives_the_worked_example_of_delongs_test():
    scores = {"b": [0.7, 0.3, 0.6, 0.2, 0.4, 0.6, 0.1, 0.5], "a": [0.9, 0.8, 0.5, 0.4, 0.5, 0.3, 0.2, 0.1]}
    found = differences(evaluation_of(cohort_with(np.arange(8) < 4), scores))["a"]
    assert (found.difference, found.p) == approx((0.90625 - 0.59375, 2 * stats.t.sf(1.305582, 3)), abs=1e-6)
    assert (found.test, found.verdict, found.p_no_worse) == ("DeLong", "no evidence", None)


@pytest.mark.parametrize(("metric", "sign"), [("auroc", 1), ("brier", -1)])
def test_the_verdict_follows_the_metrics_direction_and_the_margin(metric, sign):
    scores = of_strength(reference=1, ahead=1.5, close=0.9, behind=0.3)
    scores["same"] = scores["reference"]
    plain, within = (
        differences(evaluation_of(COHORT, scores, ranking=METRICS[metric], margin=margin))
        for margin in (None, 0.04)
    )
    assert sign * plain["ahead"].difference > 0
    assert [(plain[name].verdict, within[name].verdict) for name in list(scores)[1:]] == [
        ("better", "better"),
        ("worse", "no worse"),
        ("worse", "worse"),
        ("no evidence", "no worse"),
    ]


@settings(max_examples=25)
@given(
    st.integers(0, 999), st.floats(0.85, 1.05), st.floats(0.001, 0.03), st.sampled_from(["auroc", "brier"])
)
def test_a_lone_method_is_no_worse_just_when_its_interval_clears_the_margin(seed, strength, margin, metric):
    scores = of_strength(seed, reference=1, ours=strength)
    found = differences(evaluation_of(COHORT, scores, ranking=METRICS[metric], margin=margin))["ours"]
    clears = found.ci[0] > -margin if metric == "auroc" else found.ci[1] < margin
    assert (found.verdict in ("no worse", "better")) == clears == (found.p_no_worse < 0.05)


def test_a_failed_method_counts_in_both_adjustments():
    alone = evaluation_of(COHORT, of_strength(reference=1, ours=0.95), margin=0.02)
    failed = MethodPredictions(MethodResult(name="failed", status="failed"))
    one, two = (differences(one)["ours"] for one in (alone, replace(alone, methods=[*alone.methods, failed])))
    assert (two.p, two.p_no_worse) == approx((2 * one.p, 2 * one.p_no_worse))


@pytest.mark.parametrize("protocol", ["kfold", "holdout"])
def test_identical_constant_and_perfect_scores_get_a_p(protocol):
    splits = make_splits("d", COHORT, protocol)
    kinds = {"constant": np.zeros(400), "the same": np.ones(400), "perfect": LABELS * 1.0}
    scores = {name: [one] * len(splits) for name, one in kinds.items()}
    plain, within = (differences(evaluation_of(COHORT, scores, splits, margin=one)) for one in (None, 0.2))
    assert (plain["the same"].p, plain["the same"].verdict) == (1, "no evidence")
    assert (within["the same"].verdict, plain["perfect"].verdict) == ("no worse", "better")


def test_the_ceiling_is_the_auroc_of_the_true_risk_whatever_ranks_the_methods():
    scores = of_strength(only=1)
    cohort = replace(COHORT, true_risk=scores["only"][:, None])
    board = leaderboard(evaluation_of(cohort, scores, ranking=METRICS["brier"]), seed=0)
    assert board.ceiling == approx({"auroc": roc_auc_score(LABELS, scores["only"])})


def test_a_difference_of_the_detectable_size_is_found_four_times_in_five():
    scores = of_strength(reference=1, a=1, b=1, c=1)
    found = differences(evaluation_of(COHORT, scores))["a"]
    error = np.ptp(found.ci) / 2 / stats.norm.ppf(0.975)
    drawn = np.random.default_rng(0).normal(found.detectable, error, 20_000)
    assert (3 * 2 * stats.norm.sf(drawn / error) < 0.05).mean() == approx(0.8, abs=0.01)


@pytest.mark.parametrize("name", ["calibration-slope", "observed-expected"])
def test_a_metric_that_is_best_at_one_rewards_neither_side(name):
    random = np.random.default_rng(0)
    true = random.normal(-1, 1, 3000)
    cohort = cohort_with(random.random(3000) < expit(true))
    scores = {"right": true, "high": true / 3 - 2.5, "low": 3 * true + 4}
    board = leaderboard(evaluation_of(cohort, scores, ranking=METRICS[name].distance()), seed=0)
    assert board.methods[0].name == "right"
    assert [one.versus_reference.verdict for one in board.methods[1:]] == ["worse", "worse"]
    assert max(one.value(name) for one in board.methods) > 2.5


def test_the_true_risk_is_not_called_worse_than_a_model_that_is_fitted_to_the_samples_risk():
    """The fitted one's ratio is 1 in every sample, while the true one's varies with the cases that were drawn."""
    random, verdicts = np.random.default_rng(0), []
    for _ in range(30):
        true = random.normal(-2, 1, 1000)
        labels = random.random(1000) < expit(true)
        fitted = (
            true + brentq(lambda shift, x=true, y=labels: expit(x + shift).sum() - y.sum(), -1, 1) + 0.002
        )
        scores, ranking = {"fitted": fitted, "true": true}, METRICS["observed-expected"].distance()
        verdicts.append(
            differences(evaluation_of(cohort_with(labels), scores, ranking=ranking))["true"].verdict
        )
    assert verdicts.count("no evidence") >= 28


def test_the_ceiling_is_weighted():
    scores, weight = of_strength(only=1), np.random.default_rng(0).uniform(1, 9, 400)
    board = leaderboard(
        evaluation_of(replace(COHORT, true_risk=scores["only"][:, None], weight=weight), scores), 0
    )
    assert board.ceiling == approx({"auroc": roc_auc_score(LABELS, scores["only"], sample_weight=weight)})
