import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from evaluations import METRICS
from harness.analysis.calibration import Calibration, calibrated, platt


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
