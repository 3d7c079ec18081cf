import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from harness.analysis.contributions import contributions
from harness.analysis.statistics import corrected_t, from_bootstrap, holm, mcnemar, placements


def delong(labels, *scores):
    first, second = (
        contributions(labels[:, None], np.ones((len(labels), 1), bool), one[:, None]) for one in scores
    )
    return (first - second).estimate()


def test_the_corrected_t_gives_the_worked_example():
    result = corrected_t([0.02, 0.01, 0.03, 0, 0.04], 1 / 4)
    assert result.p == approx(0.132419, abs=1e-6)
    assert result.ci == approx((0.02 - 0.029449, 0.02 + 0.029449), abs=1e-6)


def test_an_uncorrected_t_of_2_611_over_100_folds_has_a_one_sided_p_of_0_227():
    noise = stats.zscore(np.random.default_rng(0).normal(size=100), ddof=1)
    assert corrected_t(noise + 2.611 / 10, 1 / 9).p / 2 == approx(0.227, abs=1e-3)


@given(st.integers(0, 10**6), st.integers(2, 20))
def test_without_overlap_it_is_students_t(seed, count):
    values = np.random.default_rng(seed).normal(size=count)
    ours, theirs = corrected_t(values, 0), stats.ttest_1samp(values, 0)
    assert (ours.p, *ours.ci) == approx((theirs.pvalue, *theirs.confidence_interval()))


def test_without_spread_p_is_one_for_no_difference_and_otherwise_undefined():
    assert corrected_t([0, 0, 0], 0.5).p == 1
    assert corrected_t([0.1, 0.1, 0.1], 0.5).p is None


def test_delong_gives_the_worked_example():
    labels = np.arange(8) < 4
    first, second = np.array(
        [[0.9, 0.8, 0.5, 0.4, 0.5, 0.3, 0.2, 0.1], [0.7, 0.3, 0.6, 0.2, 0.4, 0.6, 0.1, 0.5]]
    )
    result = delong(labels, first, second)
    assert (result.value, result.p) == approx((0.90625 - 0.59375, 0.191695), abs=1e-6)
    assert delong(labels, first, first).p == 1


def test_delong_gives_the_published_variance_of_the_wfns_grades():
    grades = np.repeat([1, 2, 3, 4, 5] * 2, [2, 12, 1, 8, 18, 37, 20, 3, 8, 4])
    labels = np.arange(113) < 41
    assert placements(labels, grades)[0].mean() == approx(0.823678861789)
    low, high = delong(labels, grades, np.zeros(113)).ci  # a constant score has no variance of its own
    assert ((high - low) / 2 / stats.norm.ppf(0.975)) ** 2 == approx(0.00146991470882363)


def test_holm_gives_the_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.01, None]) == [0.02, None]


@pytest.mark.parametrize("seed", range(6))
def test_mcnemar_equals_mlxtend(seed):
    from mlxtend import evaluate

    labels, ours, theirs = np.random.default_rng(seed).random((3, 10 * seed + 3)) < [[0.7], [0.8], [0.4]]
    table = evaluate.mcnemar_table(labels, ours, theirs)
    assert mcnemar(ours == labels, theirs == labels) == approx(evaluate.mcnemar(table, exact=True)[1])


def test_a_bootstrap_of_normal_replicates_gives_the_normal_interval():
    result = from_bootstrap(2.0, stats.norm.ppf(np.arange(1, 20_000) / 20_000, loc=2))
    assert (*result.ci, result.p) == approx((0.04, 3.96, 0.0455), abs=2e-3)
