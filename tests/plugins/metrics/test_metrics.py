from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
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
    return Predictions(labels, at_risk, scores, random.random(shape), decisions, np.where(labels, 0.1, 2))


@given(seeds)
def test_metrics_of_one_target_equal_scikit_learn(seed):
    one = fold(seed, 30, 1)
    y, _, score, probability, decision, weight = (column[one.at_risk] for column in vars(one).values())
    expected = {
        "accuracy": sk.accuracy_score(y, decision),
        "sensitivity": sk.recall_score(y, decision),
        "specificity": sk.recall_score(~y, ~decision),
        "auroc": sk.roc_auc_score(y, score),
        "auprc": sk.average_precision_score(y, score, sample_weight=weight),
        "ppv": sk.precision_score(y, decision, sample_weight=weight),
        "npv": sk.precision_score(~y, ~decision, sample_weight=weight),
        "brier": sk.brier_score_loss(y, probability, sample_weight=weight),
    }
    assert {name: METRICS[name](one) for name in expected} == pytest.approx(expected)


@given(seeds)
def test_auroc_of_several_targets_is_the_mean_among_those_at_risk(seed):
    one = fold(seed, 20, 3)
    each = [
        sk.roc_auc_score(one.labels[rows, t], one.scores[rows, t]) for t, rows in enumerate(one.at_risk.T)
    ]
    assert METRICS["auroc"](one) == pytest.approx(np.mean(each))


@given(seeds, st.sampled_from([("recall@1", 1), ("recall@5", 5), ("recall@10", 10), ("precision@5", 5)]))
def test_top_k_is_the_mean_over_every_way_to_break_ties(seed, metric):
    (name, k), one = metric, fold(seed, 4, 6)
    hits = shown = 0
    for labels, at_risk, scores in zip(one.labels, one.at_risk, one.scores, strict=True):
        tops = [
            sorted(order, key=lambda t: -scores[t])[:k] for order in permutations(np.flatnonzero(at_risk))
        ]
        hits += np.mean([sum(labels[t] for t in top) for top in tops])
        shown += len(tops[0])
    total = shown if name.startswith("precision") else (one.labels & one.at_risk).sum()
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
    everybody = replace(one, scores=scores, weights=random.uniform(0.5, 2, scores.shape))
    inside, many = everybody[np.arange(12)], np.tile(np.arange(12), copies)
    value, fitted = metric.compute(inside), everybody[many]
    changes = [copies * (metric.compute(everybody[np.append(many, row)]) - value) for row in range(9, 18)]
    assert copies * metric.influence(fitted, everybody)[9:] == pytest.approx(changes, abs=0.003)
    assert metric.influence(inside, inside) == pytest.approx(metric.influence(inside, everybody)[:12])
    assert metric.influence(inside, inside).sum() == pytest.approx(0)


@settings(max_examples=20)
@given(seeds)
def test_a_controls_influence_on_auprc_is_the_jackknifes(seed):
    one, [auprc] = fold(seed, 20, 1), [metric for metric in harness_metrics() if metric.name == "auprc"]
    controls = np.flatnonzero(one.at_risk & ~one.labels)
    without = np.array([auprc.compute(one[np.arange(20) != row]) for row in controls])
    influences = auprc.influence(one, one)[controls]
    assert influences - influences.mean() == pytest.approx(without.mean() - without)
