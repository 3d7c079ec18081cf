from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics as sk

from harness import Predictions
from harness_plugins.metrics import harness_metrics

METRICS = {metric.name: metric.compute for metric in harness_metrics()}
seeds = st.integers(0, 10**6)


def fold(seed, patients, targets):
    random, shape = np.random.default_rng(seed), (patients, targets)
    at_risk, labels, decisions = (random.random(shape) < share for share in (0.8, 0.4, 0.5))
    at_risk[:2], labels[0], labels[1], decisions[0], decisions[1] = True, True, False, False, True
    scores = random.integers(4, size=shape).astype(float)  # with many ties
    weights = np.broadcast_to(random.choice([0.1, 1, 2.5], (patients, 1)), shape)
    return Predictions(labels, at_risk, scores, random.random(shape), decisions, weights)


@given(seeds)
def test_metrics_of_one_target_equal_scikit_learn(seed):
    one = fold(seed, 30, 1)
    y, _, score, probability, decision, weight = (column[one.at_risk] for column in vars(one).values())
    expected = {
        "accuracy": sk.accuracy_score(y, decision, sample_weight=weight),
        "sensitivity": sk.recall_score(y, decision, sample_weight=weight),
        "specificity": sk.recall_score(~y, ~decision, sample_weight=weight),
        "auroc": sk.roc_auc_score(y, score, sample_weight=weight),
        "auprc": sk.average_precision_score(y, score, sample_weight=weight),
        "ppv": sk.precision_score(y, decision, sample_weight=weight),
        "npv": sk.precision_score(~y, ~decision, sample_weight=weight),
        "brier": sk.brier_score_loss(y, probability, sample_weight=weight),
        "log-loss": sk.log_loss(y, probability, sample_weight=weight),
    }
    assert {name: METRICS[name](one) for name in expected} == pytest.approx(expected)


@settings(max_examples=15)
@given(seeds, st.sampled_from([-1, 0.2, 1, 50]), st.sampled_from([-3, 0]))
def test_slope_and_observed_over_expected_equal_statsmodels_with_their_errors(seed, slope, level):
    from statsmodels.genmod.families import Binomial, Poisson
    from statsmodels.genmod.generalized_linear_model import GLM

    random, one = np.random.default_rng(seed), fold(seed, 500, 1)
    true = random.normal(size=(500, 1))
    labels, predicted = random.random((500, 1)) < expit(true + level), expit(true / slope - 1)
    one = replace(one, labels=labels, probabilities=predicted)
    y, p, w = (cells[one.at_risk] * 1.0 for cells in (one.labels, one.probabilities, one.weights))
    ones = np.ones((len(y), 1))
    line = GLM(y, np.c_[logit(p), ones], Binomial(), var_weights=w).fit(cov_type="HC0", tol=1e-12)
    rate = GLM(y, ones, Poisson(), exposure=p, var_weights=w).fit(cov_type="HC0", tol=1e-12)
    ratio = np.exp(rate.params[0])
    expected = {
        "calibration-slope": (line.params[0], line.bse[0]),
        "observed-expected": (ratio, ratio * rate.bse[0]),
    }
    for metric in harness_metrics():
        if metric.name in expected:
            found = metric.compute(one), np.linalg.norm(metric.influence(one, one))
            assert found == pytest.approx(expected[metric.name], rel=1e-4)


@pytest.mark.parametrize(
    "risks",
    [[0.3] * 4, [0.9, 0.8, 0.2, 0.1], [0.1, 0.2, 0.2, 0.9]],
    ids=["constant", "separated", "touching"],
)
def test_there_is_no_slope_unless_cases_and_controls_overlap(risks):
    labels, risks = np.array([[True], [True], [False], [False]]), np.array(risks)[:, None]
    one = Predictions(labels, labels | True, risks, risks, labels, np.ones((4, 1)))
    assert np.isnan(METRICS["calibration-slope"](one))


@settings(max_examples=20)
@given(seeds, st.sampled_from([1, 7]))
def test_a_weight_counts_as_so_many_copies_of_the_row(seed, targets):
    one, copies = fold(seed, 40, targets), np.random.default_rng(seed).integers(1, 5, 40)
    weighted = replace(one, weights=copies[:, None].repeat(targets, axis=1))
    copied = replace(one, weights=np.ones((40, targets)))[np.arange(40).repeat(copies)]
    for metric in harness_metrics():
        if metric.applies in ("any", "one" if targets == 1 else "several"):
            assert metric.compute(weighted) == pytest.approx(metric.compute(copied), nan_ok=True)


@given(seeds)
def test_auroc_of_several_targets_is_the_mean_among_those_at_risk(seed):
    one = fold(seed, 20, 3)
    each = [
        sk.roc_auc_score(one.labels[rows, t], one.scores[rows, t], sample_weight=one.weights[rows, t])
        for t, rows in enumerate(one.at_risk.T)
    ]
    assert METRICS["auroc"](one) == pytest.approx(np.mean(each))


@given(seeds, st.sampled_from([("recall@1", 1), ("recall@5", 5), ("recall@10", 10), ("precision@5", 5)]))
def test_top_k_is_the_mean_over_every_way_to_break_ties(seed, metric):
    (name, k), one = metric, fold(seed, 4, 6)
    hits = shown = 0
    for labels, at_risk, scores, weight in zip(
        one.labels, one.at_risk, one.scores, one.weights[:, 0], strict=True
    ):
        tops = [
            sorted(order, key=lambda t: -scores[t])[:k] for order in permutations(np.flatnonzero(at_risk))
        ]
        hits += weight * np.mean([sum(labels[t] for t in top) for top in tops])
        shown += weight * len(tops[0])
    total = shown if name.startswith("precision") else one.weights[one.labels & one.at_risk].sum()
    assert METRICS[name](one) == pytest.approx(hits / total)


@pytest.mark.parametrize(
    ("metric", "targets"),
    [
        pytest.param(metric, targets, id=f"{metric.name} of {targets}")
        for metric in harness_metrics()
        for targets in {"one": [1], "several": [12], "any": [1, 3]}[metric.applies]
    ],
)
@settings(max_examples=3)
@given(seeds)
def test_an_influence_is_the_change_from_one_more_patient_among_many(metric, targets, seed):
    """The infinitesimal jackknife, for patients in the fold and outside it."""
    one, copies = fold(seed, 18, targets), 300
    random = np.random.default_rng(seed)
    scores = one.scores + (random.random(one.scores.shape) < 0.3) * random.normal(size=one.scores.shape)
    everybody = replace(one, scores=scores, weights=random.uniform(0.5, 2, (18, 1)).repeat(targets, axis=1))
    inside, many = everybody[np.arange(12)], np.tile(np.arange(12), copies)
    assume(np.isfinite(metric.compute(inside)))
    value, fitted = metric.compute(inside), everybody[many]
    changes = [copies * (metric.compute(everybody[np.append(many, row)]) - value) for row in range(9, 18)]
    assert copies * metric.influence(fitted, everybody)[9:] == pytest.approx(
        changes, abs=0.003, rel=0.05 * metric.pooled
    )
    assert metric.influence(inside, inside) == pytest.approx(metric.influence(inside, everybody)[:12])
    assert metric.influence(inside, inside).sum() == pytest.approx(0, abs=1e-8)


@settings(max_examples=20)
@given(seeds)
def test_a_controls_influence_on_auprc_is_the_jackknifes(seed):
    one, [auprc] = fold(seed, 20, 1), [metric for metric in harness_metrics() if metric.name == "auprc"]
    one = replace(one, weights=np.where(one.labels, 0.1, 2))
    controls = np.flatnonzero(one.at_risk & ~one.labels)
    without = np.array([auprc.compute(one[np.arange(20) != row]) for row in controls])
    influences = auprc.influence(one, one)[controls]
    assert influences - influences.mean() == pytest.approx(without.mean() - without)
