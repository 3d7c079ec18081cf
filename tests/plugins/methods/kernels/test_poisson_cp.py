import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import kl_div

from harness_plugins.methods.kernels import poisson_cp as cp

EXAMPLE = cp.Counts.of(sparse.coo_array(np.array([[[2, 0], [0, 1]], [[1, 0], [3, 0]]])))
START = np.array([[1, 0.5], [0.5, 1]]), np.array([[1, 0.5], [0.5, 1]]), np.array([[1, 1], [0.5, 1]])

B, C = np.array([[0.6, 0.1], [0.3, 0.2], [0.1, 0.7]]), np.array([[0.8, 0.5], [0.2, 0.5]])
NEW_PATIENT = sparse.coo_array(np.array([[[2, 0], [0, 0], [1, 0]]]))
FIRST_SLICE = np.array([[True, False]] * 3)


def dense(factors):
    return np.einsum("ir,jr,kr->ijk", *factors)


def test_one_sweep_of_the_worked_example():
    assert cp.divergence(EXAMPLE, START) == pytest.approx(4.729096, abs=1e-6)
    a, b, c = factors = cp.sweep(EXAMPLE, START)
    assert_allclose(a, [[0.859259, 0.355556], [0.488889, 0.966667]], atol=1e-6)
    assert_allclose(b, [[1.068132, 0.317647], [0.485668, 1.141212]], atol=1e-6)
    assert_allclose(c, [[1.404418, 1.585378], [0.162119, 0.342365]], atol=1e-6)
    assert cp.divergence(EXAMPLE, factors) == pytest.approx(3.091804, abs=1e-6)
    assert dense(factors).sum() == pytest.approx(7)


def test_500_more_sweeps_of_the_worked_example():
    _, loss = cp.fit(EXAMPLE, cp.sweep(EXAMPLE, START), tolerance=0, sweeps=500)
    assert loss == pytest.approx(2.249341, abs=1e-6)


def test_rank_one_is_the_product_of_the_margins():
    factors, loss = cp.fit(EXAMPLE, cp.random_start(EXAMPLE, 1, np.random.default_rng(0)))
    assert dense(factors)[0, 0, 0] == pytest.approx(3 * 3 * 6 / 49)
    assert loss == pytest.approx(3.492288, abs=1e-6)


def test_the_worked_fold_in_sees_the_first_slice_only():
    x = cp.Counts.of(NEW_PATIENT, FIRST_SLICE)
    assert_allclose(cp.fold_in(x, B, C, steps=1), [[2.496709, 2.005265]], atol=1e-6)
    assert_allclose(a := cp.fold_in(x, B, C), [[2.666667, 1.733333]], atol=1e-6)
    assert_allclose(a @ (B * C[1]).T, [[0.406667, 0.333333, 0.66]], atol=1e-6)


def test_without_its_mask_the_worked_fold_in_takes_the_future_for_zeros():
    a = cp.fold_in(cp.Counts.of(NEW_PATIENT), B, C)
    assert_allclose(a @ (B * C[1]).T, [[0.323342, 0.200947, 0.232817]], atol=1e-6)


def test_fold_in_ignores_a_code_whose_row_is_zero():
    x = cp.Counts.of(sparse.coo_array(np.array([[[2, 0], [0, 0], [1, 0], [9, 0]]])), FIRST_SLICE[[0] * 4])
    assert_allclose(cp.fold_in(x, np.vstack([B, [0, 0]]), C), [[2.666667, 1.733333]], atol=1e-6)


def test_repeated_coordinates_are_summed():
    index = [0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1], [0, 0, 1, 0, 0, 0]
    x = cp.Counts.of(sparse.coo_array(([1, 1, 1, 1, 1, 2], index), (2, 2, 2)))
    assert cp.divergence(x, START) == pytest.approx(4.729096, abs=1e-6)


@given(st.integers(0, 999), st.tuples(*[st.integers(1, 6)] * 3), st.integers(1, 4), st.sampled_from([0.6, 1]))
def test_each_update_keeps_the_total_and_never_raises_the_loss(seed, shape, rank, unmasked):
    rng = np.random.default_rng(seed)
    tensor, mask = rng.poisson(0.8, shape), rng.random(shape[1:]) < unmasked
    x = cp.Counts.of(sparse.coo_array(tensor), mask)
    factors, previous = cp.random_start(x, rank, rng), np.inf
    for mode in [0, 1, 2] * 3:
        factors = cp.update(x, factors, mode)
        model, loss = dense(factors)[:, mask], cp.divergence(x, factors)
        assert model.sum() == pytest.approx(tensor[:, mask].sum())
        assert loss == pytest.approx(kl_div(tensor[:, mask], model).sum(), abs=1e-9)
        assert loss <= previous + 1e-9
        previous = loss


@pytest.mark.parametrize("rank", [2, 3])
def test_it_reaches_pyttbs_loss(rank):
    pyttb = pytest.importorskip("pyttb")
    rng = np.random.default_rng(0)
    tensor = rng.poisson(dense([rng.gamma(0.7, size=(size, rank)) for size in (40, 15, 5)]))
    x = cp.Counts.of(sparse.coo_array(tensor))
    start = cp.random_start(x, rank, rng)
    theirs = pyttb.tensor(tensor.astype(float)).to_sptensor()
    model = pyttb.cp_apr(theirs, rank, init=pyttb.ktensor(list(start)), maxiters=60, printitn=0)[0]
    assert cp.fit(x, start)[1] == pytest.approx(kl_div(tensor, model.full().data).sum(), rel=1e-3)


def test_a_tensor_of_26_billion_cells_is_fitted_from_its_non_zeros():
    rng, shape = np.random.default_rng(0), (100_000, 13_000, 20)
    half = rng.integers(2, size=400_000)  # two blocks that share no patient, code or slice
    index = tuple(2 * rng.integers(size // 2, size=len(half)) + half for size in shape)
    cp.sweep(EXAMPLE, START)
    tracemalloc.start()
    x = cp.Counts.of(sparse.coo_array((np.ones(len(half)), index), shape))
    (_, _, c), _ = cp.fit(x, cp.random_start(x, 2, rng))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert np.abs(np.diff((c / c.sum(axis=0)).argmax(axis=1))).all()
