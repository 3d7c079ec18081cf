import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import nnls
from sklearn.decomposition import non_negative_factorization

from harness_plugins.methods.kernels import nmf

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def long_tailed(patients, codes, seed=0):
    present = np.random.default_rng(seed).random((patients, codes)) < 0.6 / np.arange(1, codes + 1) ** 0.7
    return sparse.csr_array(present.astype(np.float32))


def error(v, w, h):
    return np.linalg.norm(v.toarray() - w @ h.T)


def scikit_learn(v, start, **options):
    w, h, _ = non_negative_factorization(v, start[0].copy(), start[1].T.copy(), init="custom", **options)
    return w, h.T


@pytest.mark.parametrize("rank", [2, 10, 40])
def test_it_reaches_scikit_learns_error(rank):
    v = long_tailed(300, 200)
    start = nmf.random_start(v, rank, seed=0)
    goal = 1.005 * error(v, *scikit_learn(v, start))
    assert error(v, *nmf.factorise(v, *start)) <= goal
    assert error(v, *nmf.factorise(v, *nmf.commonest_start(v, rank))) <= goal


def test_the_multiplicative_solver_takes_scikit_learns_steps():
    v = long_tailed(60, 40)
    start = nmf.random_start(v, 5, seed=0)
    w, h = nmf.factorise(v, *start, "mu", tolerance=0, iterations=7)
    expected_w, expected_h = scikit_learn(v, start, solver="mu", max_iter=7, tol=0)
    np.testing.assert_allclose(w @ h.T, expected_w @ expected_h.T, atol=1e-4)


@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from(["hals", "mu"]))
def test_factors_stay_non_negative_and_the_error_never_rises(seed, rank, solver):
    v = long_tailed(20, 12, seed)
    start = nmf.random_start(v, rank, seed)
    fits = [nmf.factorise(v, *start, solver, tolerance=0, iterations=count) for count in range(5)]
    assert all(factor.min() >= 0 for fit in fits for factor in fit)
    assert (np.diff([error(v, *fit) for fit in fits]) < 1e-4).all()


@given(st.integers(0, 999), st.integers(1, 9))
def test_projection_is_non_negative_least_squares(seed, rank):
    v = long_tailed(8, 30, seed)
    h = np.random.default_rng(seed).random((30, rank)) ** 4
    expected = [nnls(h, row)[0] for row in v.toarray()]
    np.testing.assert_allclose(nmf.project(v, h), expected, atol=1e-3)


def test_a_dead_component_projects_to_zero():
    h = np.array([[1.0, 0], [1, 0]])
    assert nmf.project(sparse.csr_array([[1.0, 0]]), h).tolist() == [[0.5, 0]]
