import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from harness_plugins.methods.kernels import rbf_svm


def features(rng, patients, width=12):
    return (rng.random((patients, width)) * (rng.random((patients, width)) < 0.4)).astype(np.float32)


def problem(seed, patients, targets=1):
    rng = np.random.default_rng(seed)
    x = features(rng, patients)
    labels = x[:, :targets] + x[:, -1:] * x[:, -2:-1] + rng.normal(0, 0.3, (patients, targets)) > 0.5
    labels[:2] = [[True], [False]]
    return x, labels, features(rng, 50)


def svc(x, y, new, cost, gamma):
    return SVC(C=cost, gamma=gamma, class_weight="balanced", tol=1e-5).fit(x, y).decision_function(new)


@given(st.integers(0, 999), st.integers(0, 9), st.integers(0, 600), st.integers(0, 40), st.floats(0.001, 30))
def test_the_kernel_and_its_expansion_are_the_gaussians(seed, patients, centres, width, gamma):
    rng = np.random.default_rng(seed)
    x, y = features(rng, patients, width), features(rng, centres, width)
    weights = rng.normal(size=(3, centres)).astype(np.float32)
    expected = np.exp(-gamma * cdist(x, y, "sqeuclidean"))
    np.testing.assert_allclose(rbf_svm.kernel(x, y, gamma), expected, atol=1e-6 * (1 + gamma))
    np.testing.assert_allclose(rbf_svm.expand(x, y, gamma, weights), expected @ weights.T, atol=1e-4)


@given(st.integers(0, 999), st.integers(2, 600), st.sampled_from([0.1, 2, 30]), st.sampled_from([1 / 32, 1]))
def test_decisions_equal_svcs(seed, patients, cost, gamma):
    x, labels, new = problem(seed, patients)
    bounds = rbf_svm.balanced_bounds(labels, np.ones_like(labels), cost)
    machine = rbf_svm.fit_exact(x, bounds, gamma)
    difference = machine.decision(new)[:, 0] - svc(x, labels[:, 0], new, cost, gamma)
    assert np.ptp(difference) < 0.02
    if not np.isclose(machine.weights.T, np.unique(bounds)).any(axis=1).all():
        assert np.abs(difference).max() < 0.01  # with every weight at its bound, the intercept is not unique


def test_identical_patients_with_different_labels_get_svcs_decisions():
    x, labels, new = problem(0, 400)
    x = x[:, :3].round()
    machine = rbf_svm.fit_exact(x, rbf_svm.balanced_bounds(labels, np.ones_like(labels), 2), 1 / 32)
    expected = svc(x, labels[:, 0], new[:, :3], 2, 1 / 32)
    np.testing.assert_allclose(machine.decision(new[:, :3])[:, 0], expected, atol=0.01)


@pytest.mark.parametrize("nystroem", [False, True])
def test_each_target_is_fitted_on_those_at_risk_of_it(nystroem):
    x, labels, new = problem(0, 1500, targets=3)
    labels[:, 2] = False
    at_risk = np.column_stack([np.ones(1500, bool), x[:, 1] < 0.8, np.ones(1500, bool)])
    bounds = rbf_svm.balanced_bounds(labels, at_risk, 2)
    fit = (
        rbf_svm.fit_nystroem(x, bounds, 1 / 32, 0, 300) if nystroem else rbf_svm.fit_exact(x, bounds, 1 / 32)
    )
    decisions = fit.decision(new)
    for target, rows in enumerate(at_risk.T[:2]):
        expected = svc(x[rows], labels[rows, target], new, 2, 1 / 32)
        np.testing.assert_allclose(decisions[:, target], expected, atol=0.15 if nystroem else 0.01)
    assert not decisions[:, 2].any()
