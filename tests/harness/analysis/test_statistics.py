import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from harness.analysis.statistics import Estimate, holm, mcnemar


@settings(max_examples=20)
@given(st.floats(-1, 1), st.floats(0.01, 1), st.floats(-1, 1), st.integers(1, 99), st.booleans())
def test_an_estimate_has_the_interval_and_p_of_its_distribution(value, error, null, degrees, normal):
    estimate, expected = Estimate(value, error, degrees, normal), stats.norm() if normal else stats.t(degrees)
    assert estimate.ci == approx(value + error * np.array(expected.interval(0.95)))
    assert estimate.p(null) == approx(2 * expected.sf(abs(value - null) / error))


def test_without_spread_p_is_one_for_no_difference_and_otherwise_the_exact_binomials():
    assert Estimate(0, 0, degrees=6).p() == 1
    assert Estimate(0.5, 0, degrees=6).p() == approx(stats.binomtest(6, 6).pvalue)
    assert Estimate(1, 0, degrees=15).ci_within(0, 1) == approx(stats.binomtest(15, 15).proportion_ci())
    assert Estimate(0, 0, degrees=15).p(-0.001) == 1


def test_holm_gives_the_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.01, None]) == [0.02, None]


@pytest.mark.parametrize("seed", range(6))
def test_mcnemar_equals_mlxtend(seed):
    from mlxtend import evaluate

    labels, ours, theirs = np.random.default_rng(seed).random((3, 10 * seed + 3)) < [[0.7], [0.8], [0.4]]
    table = evaluate.mcnemar_table(labels, ours, theirs)
    assert mcnemar(ours == labels, theirs == labels) == approx(evaluate.mcnemar(table, exact=True)[1])
