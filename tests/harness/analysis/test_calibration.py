import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from evaluations import METRICS, cohort_with
from harness import Cohort, Histories, Labelled, Sampling
from harness.analysis.calibration import Calibration, calibrated, platt, weight_of


@given(
    st.integers(0, 10**6),
    st.sampled_from([1e-6, 1, 1e6]),
    st.sampled_from([1.5, 30]),
    st.sampled_from([3, 25, 40]),
)
def test_platt_scaling_is_a_logistic_regression_on_smoothed_labels(seed, scale, separation, cases):
    labels = np.arange(80) < cases
    scores = np.random.default_rng(seed).standard_t(4, size=80) + separation * labels
    assume(scores[labels].mean() > scores[~labels].mean())
    soft = np.where(labels, (cases + 1) / (cases + 2), 1 / (80 - cases + 2))
    x = np.tile(scores, 2)[:, None]
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(x, np.arange(160) < 80, np.r_[soft, 1 - soft])
    slope, intercept = platt(scores * scale, labels, 0.3)
    assert expit(slope * scale * scores + intercept) == approx(theirs.predict_proba(x[:80])[:, 1], abs=1e-4)


def test_scores_that_tell_nothing_give_everybody_the_training_prevalence():
    labels = np.array([True, False, False])
    for scores, known in [([1, 1, 1], labels), ([0, 1, 2], labels), ([0, 1, 2], labels & False)]:
        slope, intercept = platt(np.array(scores, float), known, 0.2)
        assert (slope, expit(intercept)) == (0, approx(0.2))


def test_ninety_per_cent_sensitivity_and_specificity_give_a_ppv_of_0_9_per_cent_at_one_in_a_thousand():
    labels = (np.arange(200) < 100)[:, None]
    scores = np.where(labels ^ (np.arange(200) % 10 == 0)[:, None], 1.0, -1.0)
    calibration = Calibration(np.log([9.0]), np.zeros(1), np.array([0.5]))
    fold = calibrated(scores, calibration, labels, np.ones_like(labels), 0.001, 0.001)
    by_bayes = 0.9 * 0.001 / (0.9 * 0.001 + 0.1 * 0.999)
    assert METRICS["ppv"].compute(fold) == approx(by_bayes)
    assert fold.probabilities.max() == approx(by_bayes)
    assert (fold.decisions == (scores > 0)).all()


def fitted(cohort, scores, kind):
    """On the first half, with every other row tuning; and the predictions for the second half."""
    half = len(cohort) // 2
    train, tuning, test = np.arange(0, half, 2), np.arange(1, half, 2), np.arange(half, len(cohort))
    calibration, data = Calibration.fit(scores[tuning], cohort, train, tuning, kind), cohort.labelled
    population = cohort.sampling.reweight_to
    cells = data.labels[test], data.at_risk[test]
    return calibrated(
        scores[test], calibration, *cells, population, population, weight_of(cohort, test)
    ), test


def test_weighted_platt_scaling_is_a_weighted_logistic_regression():
    random = np.random.default_rng(0)
    scores = random.normal(size=5000)
    labels, weight = random.random(5000) < expit(scores - 1), random.uniform(1, 9, 5000) * (1 + (scores > 0))
    weight[labels] /= 3
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(scores[:, None], labels, weight)
    assert platt(scores, labels, 0.3, weight) == approx((theirs.coef_[0, 0], theirs.intercept_[0]), abs=0.01)
    assert platt(scores, labels, 0.3, weight * 1000) == approx(platt(scores, labels, 0.3, weight))


def test_an_equation_that_is_five_times_too_high_keeps_its_risks_and_still_decides():
    random = np.random.default_rng(0)
    true = expit(random.normal(-3.6, 0.8, (20_000, 1)))
    cohort, claimed = cohort_with(random.random(true.shape) < true), (5 * true).clip(max=1)
    fold, test = fitted(cohort, claimed, "risk")
    assert (fold.probabilities == claimed[test]).all()
    assert METRICS["observed-expected"].compute(fold) == approx(0.2, abs=0.03)
    assert min(METRICS[name].compute(fold) for name in ("sensitivity", "specificity")) > 0.5


def test_log_odds_are_kept_even_if_too_extreme_and_need_no_tuning_rows():
    cohort, scores = cohort_with(np.arange(100) % 4 == 0), np.linspace(-9, 9, 100)[:, None]
    calibration = Calibration.fit(scores[:0], cohort, np.arange(100), np.arange(0), "log-odds")
    assert calibration.probabilities(scores) == approx(expit(scores))
    assert (calibration.decisions(scores) == (expit(scores) > 0.25)).all()
    assert not calibration.decisions(np.float32([[np.log(1 / 3)]])).any()


@pytest.mark.parametrize("kind", ["log-odds", "risk"])
def test_with_no_tuning_rows_the_prevalence_decides_and_a_target_with_no_case_flags_nobody(kind):
    cohort, risks = (
        cohort_with(np.c_[np.arange(100) < 25, np.zeros(100, bool)]),
        np.array([[0.2, 0.2], [0.3, 0.3]]),
    )
    scores = risks if kind == "risk" else np.log(risks / (1 - risks))
    calibration = Calibration.fit(scores[:0], cohort, np.arange(100), np.arange(0), kind)
    assert calibration.decisions(scores).tolist() == [[False, False], [True, False]]


def drop_out(random, x):
    """Onsets at a known rate, and three in four lost by the horizon at 1. The weights are the true ones."""
    rate = 0.08 * np.exp(x)
    onset, lost = random.exponential(1 / rate), random.exponential(1 / 1.4, len(x))
    end = np.minimum(onset, 1)
    return 1 - np.exp(-rate), onset <= 1, end <= lost, np.exp(1.4 * end)


def survey(random, x):
    """Those at high risk are drawn more often, whatever becomes of them."""
    risk, drawn = expit(x - 2.5), 0.05 + 0.5 * expit(2 * x)
    return risk, random.random(len(x)) < risk, random.random(len(x)) < drawn, 1 / drawn


@pytest.mark.parametrize("kind", ["rank", "log-odds", "risk"])
@pytest.mark.parametrize("sampled", [False, True], ids=["cohort", "case-control"])
@pytest.mark.parametrize("design", [drop_out, survey])
def test_probabilities_match_the_known_risk_under_weights(design, sampled, kind):
    random = np.random.default_rng(0)
    x = random.normal(0, 0.8, 300_000)
    risk, labels, kept, weight = design(random, x)
    sampling = Sampling(True, prevalence=risk.mean()) if sampled else Sampling()
    kept &= labels | (random.random(len(x)) < (0.3 if sampled else 1))
    x, risk, labels, weight = (one[kept] for one in (x[:, None], risk, labels, weight))
    unweighted = LogisticRegression().fit(x, labels).decision_function(x)[:, None]
    scores = {"rank": 7 * x, "log-odds": unweighted, "risk": risk[:, None]}[kind]
    cohort = Cohort(
        Labelled(Histories([], np.zeros(len(x) + 1), [], []), labels[:, None], np.ones_like(x), ["t"], [[]]),
        x,
        weight=weight,
        sampling=sampling,
    )
    fold, test = fitted(cohort, scores, kind)
    assert np.abs(fold.probabilities[:, 0] - risk[test]).mean() < 0.07 * risk.mean()
    assert METRICS["observed-expected"].compute(fold) == approx(1, abs=0.07)
    assert METRICS["calibration-slope"].compute(fold) == approx(1, abs=0.12)
