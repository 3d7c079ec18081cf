import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from evaluations import METRICS, cohort_with, evaluation_of
from harness import Metric, Sampling
from harness.analysis.measurement import Measurer
from harness.analysis.subsets import Subsets
from harness.engine.splits import make_splits

RANDOM = np.random.default_rng(0)
LABELS, WEIGHT = RANDOM.random((600, 3)) < 0.3, RANDOM.uniform(1, 5, 600)
SCORES = LABELS - 0.5 + RANDOM.normal(size=(600, 3))
MEMBER = np.arange(600) % 3 == 0


def test_a_subset_of_one_split_is_measured_as_a_cohort_of_its_own():
    cohort = cohort_with(LABELS[:, 0], weight=WEIGHT)
    whole, part = (
        evaluation_of(cohort[rows], {"a": SCORES[rows, 0]}, ranking=Metric("plain", METRICS["ppv"].compute))
        for rows in (slice(None), MEMBER)
    )
    expected = {name: one.result() for name, one in Measurer(part, 0).measure(part.methods[0]).items()}
    for name, found in Subsets(whole).measure(MEMBER, whole.metrics)["a"].items():
        assert (found.mean, *found.ci) == approx((expected[name].mean, *expected[name].ci))


def test_one_target_of_a_subgroup_is_ranked_within_folds_and_weighted():
    cohort = cohort_with(LABELS, weight=WEIGHT)
    splits = make_splits("d", cohort, folds=3, repeats=2)
    subsets = Subsets(evaluation_of(cohort, {"a": [SCORES + one.fold for one in splits]}, splits))
    found = subsets.measure(MEMBER, [METRICS["auroc"], METRICS["brier"]], target=2)["a"]
    rows = [one.test[MEMBER[one.test]] for one in splits[:3]]
    each = [roc_auc_score(LABELS[one, 2], SCORES[one, 2], sample_weight=WEIGHT[one]) for one in rows]
    assert found["auroc"].mean == approx(
        np.average(each, weights=[WEIGHT[one] @ LABELS[one, 2] for one in rows])
    )
    risks, every = (
        np.concatenate([expit(SCORES[one, 2] + k) for k, one in enumerate(rows)]),
        np.concatenate(rows),
    )
    assert found["brier"].mean == approx(
        brier_score_loss(LABELS[every, 2], risks, sample_weight=WEIGHT[every])
    )
    assert found["auroc"].ci[0] < found["auroc"].mean < found["auroc"].ci[1]


@pytest.mark.parametrize("share", [0.2, 0.9])
def test_a_case_control_sample_fixes_the_cases_of_the_whole_and_not_those_of_a_subgroup(share):
    labels, random = np.arange(600) < 300, np.random.default_rng(0)
    cohort = cohort_with(labels, sampling=Sampling(on_outcome=True))
    subsets = Subsets(evaluation_of(cohort, {"even": np.zeros(600)}))
    member = np.arange(600) % 10 < 10 * share
    low, high = subsets.measure(member, [METRICS["observed-expected"]])["even"]["observed-expected"].ci
    cases, controls = random.binomial(300, share, (2, 20_000))
    assert (high - low) / 2 == approx(1.96 * np.std(2 * cases / (cases + controls)), rel=0.05)


def test_a_subset_with_nobody_or_no_case_has_no_figure():
    evaluation = evaluation_of(cohort_with(LABELS[:, 0]), {"a": SCORES[:, 0]})
    for member in (MEMBER & False, ~LABELS[:, 0]):
        found = Subsets(evaluation).measure(member, evaluation.metrics)["a"]
        assert (found["auroc"].mean, found["calibration-slope"].mean) == (None, None)
