import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score

from harness import Predictions
from harness.analysis import curves
from harness.analysis.curves import recall_by_k, step_ends
from harness_plugins.metrics.top_k import recall


def fold(labels, risk, weights=1.0):
    labels, risk = (np.reshape(values, (len(labels), -1)) for values in (labels, risk))
    weights = np.broadcast_to(np.reshape(weights, (-1, 1)), labels.shape)
    return Predictions(labels, np.ones_like(labels), risk, risk, risk > 0.5, weights)


def risk_bands(folds, simulated):
    """Of one row a patient."""
    return curves.risk_bands(folds, [np.ones(len(one.labels)) for one in folds], simulated)


def calibrated(patients, seed=0, shift=-1.0):
    random = np.random.default_rng(seed)
    risk = expit(random.normal(shift, 1.5, patients))
    return random.random(patients) < risk, risk


def test_areas_under_the_curves_match_scikit_learn_with_weights():
    labels, risk = calibrated(20_000)
    weights = np.where(labels, 0.1, 1.4)
    bands = risk_bands([fold(labels, risk, weights)], simulated=False)
    alarms, found = np.transpose(bands.roc())
    assert np.trapezoid(found, alarms) == pytest.approx(roc_auc_score(labels, risk), abs=0.002)
    precision = np.transpose(bands.precision_recall())[1]
    expected = average_precision_score(labels, risk, sample_weight=weights)
    assert precision.mean() == pytest.approx(expected, abs=0.015)
    assert precision[-1] == pytest.approx(np.average(labels, weights=weights), rel=1e-3)


def test_calibration_shows_true_risks_on_the_diagonal_and_halved_ones_above_it():
    labels, risk = calibrated(100_000)
    for factor in (1, 2):
        predicted, observed = np.transpose(
            risk_bands([fold(labels, risk / factor)], False).calibration()["calibration"]
        )
        assert 8 <= len(predicted) <= 11
        assert observed == pytest.approx(factor * predicted, abs=0.02)


def test_the_interval_of_a_point_is_wilsons_and_repeated_rows_do_not_narrow_it():
    labels = np.arange(200) < 50
    expected = binomtest(50, 200).proportion_ci(method="wilson")
    for copies in (1, 3):
        rows = fold(np.tile(labels, copies), np.full(200 * copies, 0.3))
        drawn = curves.risk_bands([rows], [np.full(200 * copies, 1 / copies)], False).calibration()
        assert [drawn[f"calibration-{end}"][0][1] for end in ("low", "high")] == pytest.approx(
            expected, abs=1e-4
        )


def test_the_spread_gives_the_percentiles_of_the_risks():
    labels, risk = calibrated(20_000)
    risks, below = np.transpose(risk_bands([fold(labels, risk)], False).spread())
    assert np.interp([0.1, 0.5, 0.9], below, risks) == pytest.approx(
        np.quantile(risk, [0.1, 0.5, 0.9]), abs=0.005
    )


def test_a_weight_of_two_is_a_row_twice_in_recall_against_k():
    random = np.random.default_rng(0)
    labels, scores, weights = random.random((60, 6)) < 0.2, random.random((60, 6)), random.integers(1, 3, 60)
    twice = fold(np.repeat(labels, weights, axis=0), np.repeat(scores, weights, axis=0))
    expected = recall_by_k([twice], [np.ones(weights.sum())], True)
    assert recall_by_k([fold(labels, scores, weights)], [np.ones(60)], True) == expected


def test_net_benefit_matches_its_definition():
    labels, risk = calibrated(20_000)
    for threshold, benefit in risk_bands([fold(labels, risk)], False).net_benefit(np.linspace(0, 0.85, 30)):
        flagged = risk >= threshold
        expected = (flagged & labels).mean() - (flagged & ~labels).mean() * threshold / (1 - threshold)
        assert benefit == pytest.approx(expected, abs=0.004)


def test_perfect_and_constant_risks_keep_their_curves():
    labels = np.arange(100) < 40
    assert risk_bands([fold(labels, labels * 1.0)], False).roc() == [(0, 0), (0, 1), (1, 1)]
    constant = risk_bands([fold(labels, np.full(100, 0.4))], False)
    assert constant.roc() == [(0, 0), (1, 1)]
    assert {precision for _, precision in constant.precision_recall()} == {0.4}


@given(st.integers(0, 1000), st.integers(60, 2000), st.floats(-3, 3))
def test_no_band_holds_one_to_ten_real_cases_or_controls(seed, patients, shift):
    labels, risk = calibrated(patients, seed, shift)
    bands = risk_bands([fold(labels, risk)], simulated=False)
    assert (bands is None) == (min(labels.sum(), (~labels).sum()) < 33)
    if bands:
        counts = np.rint(np.array([bands.cases, bands.controls]) * patients)
        assert counts.sum(axis=1).tolist() == [labels.sum(), (~labels).sum()]
        assert not ((counts >= 1) & (counts <= 10)).any()


def test_a_step_waits_for_eleven_and_leaves_no_small_rest():
    counts = np.array([[6], [5], [30], [4], [0]])
    assert step_ends(counts[:, 0], 0, counts) == [2, 4, 5]
    assert step_ends(counts[:, 0], 0) == [1, 2, 3, 4, 5]


def test_recall_against_k_matches_the_metric():
    random = np.random.default_rng(0)
    labels = random.random((60, 12)) < 0.1
    predictions = fold(labels, np.round(labels + random.normal(size=labels.shape), 1))
    _, found = np.transpose(recall_by_k([predictions], [np.ones(60)], simulated=True))
    terms = [recall(predictions, k) for k in range(1, 13)]
    assert found == pytest.approx([hits.sum() / new.sum() for hits, new in terms], abs=1e-4)
