import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import PredefinedSplit

from harness_plugins.methods.kernels import logistic


def problem(seed, strength):
    random = np.random.default_rng(seed)
    x = (random.random((300, 40)) < 0.2) * random.integers(1, 4, (300, 40))
    y = random.random(300) < expit(strength * (x - x.mean()) @ random.normal(size=40))
    return sparse.csr_array(x.astype(np.float32)), y.astype(np.int8)


@given(st.integers(0, 1000), st.sampled_from([0.1, 3, 300]))
def test_the_weights_are_scikit_learns(seed, penalty):
    x, y = problem(seed, 0.3)
    ours = logistic.fit(x, y, [penalty])
    theirs = LogisticRegression(C=1 / penalty, tol=1e-9, solver="newton-cholesky").fit(x.astype(float), y)
    np.testing.assert_allclose(
        [*ours.weights, ours.intercept], [*theirs.coef_[0], *theirs.intercept_], atol=5e-3
    )


def test_the_penalty_is_the_one_that_cross_validation_chooses():
    penalties, chosen = [0.01, 1, 100], []
    for strength in (0.05, 0.8):
        x, y = problem(0, strength)
        folds = np.empty(len(y), int)
        folds[np.argsort(y, kind="stable")] = np.arange(len(y)) % 3
        theirs = LogisticRegressionCV(
            Cs=[1 / penalty for penalty in penalties],
            cv=PredefinedSplit(folds),
            scoring="neg_log_loss",
            l1_ratios=(0,),
            max_iter=1000,
            use_legacy_attributes=False,
        ).fit(x, y)
        chosen.append(logistic.fit(x, y, penalties).penalty)
        assert chosen[-1] == 1 / theirs.C_
    assert chosen == [100, 1]
