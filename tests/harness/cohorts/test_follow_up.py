"""Weights for those lost to follow-up, against a worked example, a library and a known risk."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.duration.survfunc import CumIncidenceRight
from studies import EVENTS, LANDMARK, OBSERVED, PATIENTS, cohort, day, write_csv, write_study

import harness
from harness import BadInput

NEVER = 10**4
pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning:statsmodels"
)  # of a variance that is not used


def followed(onset, death, leaves, horizon):
    """A study of people with these days. One more record, of somebody else, makes the source last."""
    people = [
        (f"p{who:05}", 1950, "F", day(-9), day(end), day(dies) if dies < NEVER else "")
        for who, (dies, end) in enumerate(zip(death, leaves, strict=True))
    ]
    others = [(f"z{who}", 1950, "F", day(1), day(horizon), "") for who in range(2 + len(people) // 50)]
    write_csv("patients.csv", "id,birth,sex,start,end,death", people + others)
    events = [(person[0], day(0), "401") for person in people]
    events += [
        (people[who][0], day(when), "714.0")
        for who, when in enumerate(onset)
        if when <= min(death[who], horizon)
    ]
    write_csv("events.csv", "id,date,code", events)
    return {"patients": OBSERVED, "design": LANDMARK | {"horizon_days": horizon}}


def test_a_worked_example_in_the_summary(cli):
    """Of six, one falls ill on day 2, one is lost on 3, one falls ill on 5, one dies on 6, and one is lost on 7."""
    study = followed([2, NEVER, 5, *[NEVER] * 3], [*[NEVER] * 3, 6, NEVER, NEVER], [10, 3, 10, 10, 7, 10], 10)
    assert cohort(**study).weight == pytest.approx([1, 1.25, 1.25, 2.5])
    summary = json.loads(cli("cohort", "study.toml", "--format", "json")[1])
    assert [summary[key] for key in ("rows", "risk", "lost", "died")] == pytest.approx([4, 0.375, 2, 1])
    assert "Risk: 37.50 %, weighted" in cli("cohort", "study.toml")[1]


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_the_weighted_risk_is_the_aalen_johansen_estimate(seed):
    onset, death, leaves = np.random.default_rng(seed).geometric([[0.03], [0.02], [0.06]], (3, 300))
    made = cohort(**followed(onset, death, leaves, 20))
    first = np.min([onset, death, leaves], axis=0)
    curve = CumIncidenceRight(first, np.select([onset == first, death == first], [1, 2], 0))
    assert made.risk_among() == pytest.approx(curve.cinc[0][curve.times <= 20][-1])


def test_weights_come_back_from_an_export_and_given_ones_count_as_copies():
    onset, death, leaves = np.random.default_rng(0).geometric([[0.03], [0.02], [0.06]], (3, 60))
    copies = np.arange(60) % 3 + 1
    risk = cohort(**followed(*(days.repeat(copies) for days in (onset, death, leaves)), 20)).risk_among()
    study = followed(onset, death, leaves, 20)
    rows = pd.DataFrame({"patient": [f"p{who:05}" for who in range(60)], "cutoff": day(0), "weight": copies})
    rows.to_csv("given.csv", index=False)
    design = {"kind": "given", "path": "given.csv", "horizon_days": 20}
    made = harness.cohort(write_study(**study | {"design": design}), export="export.csv")
    assert made.risk_among() == pytest.approx(risk)
    assert cohort(**study | {"design": design | {"path": "export.csv"}}).weight == pytest.approx(made.weight)


def test_a_horizon_that_few_reach_is_refused_with_one_that_will_do():
    study = followed([2] + [NEVER] * 20, [NEVER] * 21, [30, 30, *range(1, 20)], 30)
    with pytest.raises(BadInput, match=r"only 1 of the 20 .* at most 18 days"):
        cohort(**study)
    assert cohort(**study | {"design": LANDMARK | {"horizon_days": 18}}).follow_up.lost == 17


def test_deaths_that_follow_the_end_of_observation_get_a_note():
    study = followed([NEVER] * 4, [3, 6, NEVER, NEVER], [3, 5, 10, 10], 10)
    made = cohort(**study, outcome={"codes": ["event:death"]})
    assert made.labelled.labels.ravel().tolist() == [True, False, False]
    assert any("after observation has ended" in note for note in made.notes)


def test_death_is_refused_where_only_the_living_can_be_lost():
    study = followed([NEVER] * 4, [9, NEVER, NEVER, NEVER], [10] * 4, 10)
    with Path("events.csv").open("a", newline="") as file:
        file.write(f"p00001,{day(4)},401\r\np00002,{day(10)},714.0\r\np00003,{day(12)},401\r\n")
    source = {"shifted_dates": True, "patients": PATIENTS | {"death": "death"}, "events": [EVENTS]}
    design = {"kind": "landmark", "date": {"first": ["icd9:401"]}, "horizon_days": 10}
    with pytest.raises(BadInput, match=r"death would be overstated.*at most 4 days"):
        cohort(source=source, design=design, outcome={"codes": ["event:death"]})
    made = cohort(source=source, design=design)
    assert len(made) == 3 and "overstated" in made.notes[-1]
    assert not any("overstated" in note for note in cohort(**study).notes)


def test_months_of_death_are_too_coarse_for_a_short_horizon():
    """From 15 January, twelve die in each of the next twelve months."""
    people = [(who, 1950, "F", f"2009-{who % 12 + 1:02}" if who < 144 else "") for who in range(200)]
    write_csv("patients.csv", "id,birth,sex,death", people)
    write_csv(
        "events.csv", "id,date,code", [(who, day(when), "401") for who in range(200) for when in (0, 500)]
    )
    study = {"patients": {"death": "death"}, "outcome": {"codes": ["event:death"]}}
    with pytest.raises(BadInput, match="12 of 24 deaths are known only by the month"):
        cohort(**study, design=LANDMARK | {"date": day(15), "horizon_days": 30})
    made = cohort(**study, design=LANDMARK | {"date": day(15)})
    assert made.labelled.cases.sum() == 132 and "rough" in made.notes[-1]
    with pytest.raises(BadInput, match="12 of 24 deaths"):
        cohort(**study, design=LANDMARK | {"date": day(31), "horizon_days": 30})
    write_csv("given.csv", "patient,cutoff,label", [(who, day(15), who < 144) for who in range(200)])
    assert cohort(**study, design={"kind": "given", "path": "given.csv"}).labelled.cases.sum() == 144


def test_each_site_that_is_left_out_has_its_own_curve():
    random, site = np.random.default_rng(0), np.arange(600) % 2
    onset, leaves = random.geometric(0.02, 600), random.geometric(np.where(site, 0.08, 0.005))
    study = followed(onset, [NEVER] * 600, leaves, 20)
    people = pd.read_csv("patients.csv")
    people.assign(site=np.resize(["north", "south"], len(people))).to_csv("patients.csv", index=False)
    path = write_study(**study | {"patients": OBSERVED | {"strata": ["site"]}})
    rows = harness.run(
        "prevalence", path, protocol="leave-one-out", by="Site", jobs=1, report=False
    ).predictions
    for number, name in enumerate(["north", "south"]):
        own, first = rows[rows["site"] == name], np.minimum(onset, leaves)[site == number]
        curve = CumIncidenceRight(first, (onset[site == number] == first).astype(int))
        assert np.average(own["label"], weights=own["weight"]) == pytest.approx(
            curve.cinc[0][curve.times <= 20][-1]
        )


def test_a_site_that_closes_before_the_horizon_is_not_tested():
    site = np.arange(120) % 3
    study = followed(np.where(np.arange(120) % 4, NEVER, 3), [NEVER] * 120, np.where(site, 20, 5), 20)
    people = pd.read_csv("patients.csv")
    people.assign(site=np.resize(["closed", "north", "south"], len(people))).to_csv(
        "patients.csv", index=False
    )
    path = write_study(**study | {"patients": OBSERVED | {"strata": ["site"]}})
    run = harness.run("prevalence", path, protocol="leave-one-out", by="site", jobs=1, report=False)
    assert set(run.predictions["site"]) == {"north", "south"} and set(run.predictions["weight"]) == {1}
    assert any("under a tenth" in note for note in run.summary["datasets"][0]["notes"])
