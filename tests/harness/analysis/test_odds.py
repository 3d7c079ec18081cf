import numpy as np
import pytest
from scipy.stats import norm
from scipy.stats.contingency import odds_ratio as scipy_odds_ratio

from harness.analysis.odds import odds_ratio, two_by_two, weighted_odds_ratio


def test_one_table_gives_the_sample_ratio_and_woolfs_interval():
    expected = scipy_odds_ratio([[30, 70], [12, 88]], kind="sample")
    estimate = odds_ratio(np.array([[30, 70, 12, 88]]))
    assert estimate.value == pytest.approx(expected.statistic)
    assert estimate.ci == pytest.approx(tuple(expected.confidence_interval()))


def test_matched_pairs_give_the_ratio_of_the_discordant_pairs():
    pairs = [(True, False)] * 24 + [(False, True)] * 8 + [(True, True)] * 30 + [(False, False)] * 5
    sets = np.repeat(np.arange(len(pairs)) * 7, 2)
    estimate = odds_ratio(two_by_two(np.ravel(pairs), np.tile([True, False], len(pairs)), sets))
    factor = np.exp(norm.ppf(0.975) * np.sqrt(1 / 24 + 1 / 8))
    assert estimate.value == pytest.approx(3)
    assert estimate.ci == pytest.approx((3 / factor, 3 * factor))


def test_an_empty_cell_gets_half_a_patient_and_an_empty_margin_no_ratio():
    assert odds_ratio(np.array([[20, 5, 0, 25]])).value == pytest.approx(20.5 * 25.5 / (5.5 * 0.5))
    assert odds_ratio(np.array([[20, 0, 25, 0]])).value is None
    assert odds_ratio(two_by_two(np.zeros(0, bool), np.zeros(0, bool))).value is None


def test_copies_of_a_patients_row_change_neither_the_ratio_nor_its_interval_and_weights_do():
    exposed, case = (
        np.repeat(np.array(cells, bool), [30, 70, 12, 88]) for cells in ([1, 0, 1, 0], [1, 1, 0, 0])
    )
    expected = scipy_odds_ratio([[30, 70], [12, 88]], kind="sample")
    rows = np.tile(np.arange(200), 3)
    estimate = weighted_odds_ratio(exposed[rows], case[rows], np.ones(600), rows)
    assert (estimate.value, *estimate.ci) == pytest.approx(
        (expected.statistic, *expected.confidence_interval())
    )
    weight = np.where(exposed & ~case, 2.0, 1)
    assert weighted_odds_ratio(exposed, case, weight, rows[:200]).value == pytest.approx(30 * 88 / (70 * 24))
