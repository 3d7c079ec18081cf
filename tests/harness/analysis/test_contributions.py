import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from harness import Predictions
from harness.analysis.contributions import contributions
from harness_plugins.metrics.top_k import recall


def drawn(seed, patients, targets):
    random = np.random.default_rng(seed)
    labels, at_risk = random.random((2, patients, targets)) < [[[0.3]], [[0.9]]]
    return labels, at_risk, np.round(labels + random.normal(size=labels.shape))  # with ties


@given(st.integers(0, 1000))
def test_one_target_gives_auroc(seed):
    labels, at_risk, scores = drawn(seed, 60, 1)
    expected = roc_auc_score(labels[at_risk], scores[at_risk])
    assert contributions(labels, at_risk, scores).estimate().value == pytest.approx(expected)


@given(st.integers(0, 1000), st.integers(2, 12))
def test_several_targets_give_recall_at_five_or_for_few_targets_at_one(seed, targets):
    data = drawn(seed, 40, targets)
    assert contributions(*data).estimate().value == pytest.approx(
        recall(Predictions.of_scores(*data), 5 if targets > 5 else 1)
    )


def test_the_interval_of_recall_matches_a_bootstrap_of_patients():
    data = drawn(0, 400, 12)
    predictions, random = Predictions.of_scores(*data), np.random.default_rng(0)
    replicates = [recall(predictions[random.integers(400, size=400)], 5) for _ in range(600)]
    expected = np.quantile(replicates, [0.025, 0.975])
    assert contributions(*data).estimate().ci == pytest.approx(expected, abs=0.004)
