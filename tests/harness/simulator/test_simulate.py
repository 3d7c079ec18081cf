import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import BadInput, Histories, Scenario, Window, simulate
from harness_plugins.datasets import chronic_synthetic, psa_synthetic, ra_synthetic

SCENARIOS = [ra_synthetic.SCENARIO, psa_synthetic.SCENARIO, chronic_synthetic.SCENARIO]
ARRAYS = ("indptr", "code", "days_before", "amount")


@given(st.sampled_from(SCENARIOS), st.integers(0, 2**31), st.integers(2, 40), st.floats(0, 3))
def test_any_small_cohort_is_in_order_with_no_repeat_and_no_empty_history(scenario, seed, patients, signal):
    cohort = simulate(scenario, seed, patients, signal)
    ours = cohort.labelled.histories
    tidy = Histories.from_events(
        ours.codes, ours.row, ours.code, ours.days_before, ours.amount, ours.age, ours.sex
    )
    assert ours.codes == tidy.codes
    assert all(np.array_equal(getattr(ours, name), getattr(tidy, name)) for name in ARRAYS)
    assert ours.visits().min() >= 1 and ours.days_before.min() >= 0
    assert ((cohort.true_risk >= 0) & (cohort.true_risk <= 1)).all()
    assert len(set(cohort.patient)) == patients


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_seed_decides_the_patients(scenario):
    first, again, other = (simulate(scenario, seed, 50) for seed in (1, 1, 2))
    assert np.array_equal(first.labelled.histories.code, again.labelled.histories.code)
    assert np.array_equal(first.true_risk, again.true_risk)
    assert not np.array_equal(first.true_risk, other.true_risk)
    assert not set(first.patient) & set(other.patient)


def test_the_true_risk_of_one_episode_is_bayes_rule_worked_by_hand():
    group = Scenario.Group(age=(50, 10), female=0.5, visits=(4, 2), diagnoses=5)
    episode = Scenario.Episode(["attr:fall"], per_year=365.25 / 100, rate_ratio=3, within_days=50)
    outcome = Scenario.Onset("fracture", "icd9:820.8", group, episodes=[episode])
    scenario = Scenario("falls", group, (18, 90), (2000, 2005), Window(365), "icd9", "", outcome)
    cohort = simulate(scenario, 0, 400, controls=3)
    histories = cohort.labelled.histories
    recent = (histories.code == histories.codes.index("attr:fall")) & (histories.days_before < 50)
    falls = np.bincount(histories.row[recent], minlength=400)
    odds = np.exp(-1.5 + 0.5) * 3.0**falls / 3  # Poisson with means 1.5 and 0.5, at prior odds of 1:3
    agrees = np.isclose(cohort.true_risk[:, 0], odds / (1 + odds))
    assert agrees[falls == 0].all()
    assert agrees.mean() > 0.97  # two falls on one day are one event


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"patients": 10**12}, "from 2 to 500,000. harness synth"),
        ({"patients": 0}, "from 2 to 500,000"),
        ({"patients": 10.5}, "valid integer"),
        ({"patients": 10**5000}, "hundreds of digits"),
        ({"patients": 10, "signal": -1}, "from 0 to 3"),
        ({"patients": 10, "signal": float("nan")}, "from 0 to 3"),
        ({"patients": 10, "controls": 0}, "above 0"),
        ({"patients": 10, "controls": 0.001}, "no control"),
    ],
)
def test_absurd_settings_are_refused(settings, message):
    with pytest.raises(BadInput, match=message):
        simulate(ra_synthetic.SCENARIO, 0, **settings)
