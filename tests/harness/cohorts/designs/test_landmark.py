import pandas as pd
import pytest
from studies import EVENTS, LANDMARK, PATIENTS, cohort, day, three_patients, write_csv, write_study

import harness
from harness import BadInput


@pytest.mark.parametrize(
    "text", ["icd9:250,icd9:999", '["icd9:250", "icd9:999"]', "['icd9:250']", "[icd9:250, icd9:999]"]
)
def test_a_list_may_be_set_in_any_usual_way(text):
    three_patients()
    assert harness.cohort(write_study(), set={"exclude": text}).patient.tolist() == ["a"]


@pytest.mark.parametrize(
    "date",
    [
        f"{day(0)},{day(1)}",
        f"[{day(1)}, {day(0)}]",
        f'["{day(0)}", "{day(1)}"]',
        pd.date_range(day(0), day(1)),
    ],
)
def test_several_days_give_a_row_each(date):
    three_patients()
    made = harness.cohort(write_study(), set={"study.date": date})
    assert (made.patient.tolist(), made.cutoff.tolist()) == (list("aabb"), [day(0), day(1)] * 2)


def test_a_target_of_which_nobody_is_at_risk_is_refused():
    three_patients()
    outcome = {"targets": {"again": ["icd9:401"], "arthritis": ["icd9:714"]}}
    with pytest.raises(BadInput, match=r'at risk of "again".*recurrent = true'):
        cohort(outcome=outcome, design=LANDMARK | {"date": {"each": ["icd9:401"]}})


def test_with_shifted_dates_a_washout_counts_from_each_patients_first_record():
    three_patients(("a", day(0), "888"), ("b", day(0), "888"))
    source = {"shifted_dates": True, "patients": PATIENTS, "events": [EVENTS]}
    design = {"kind": "landmark", "date": {"first": ["icd9:888"]}, "horizon_days": 30}
    assert cohort(source=source, design=design).patient.tolist() == ["a", "b"]
    assert cohort(source=source, design=design | {"min_history_days": 200}).patient.tolist() == ["a"]


def test_a_study_of_frames_shows_its_attrition_and_table_one():
    three_patients()
    patients, events = (
        {**table, "path": None, "frame": pd.read_csv(table["path"], dtype=str)}
        for table in (PATIENTS, EVENTS)
    )
    study = {
        "source": {"patients": patients, "events": [events]},
        "outcome": {"codes": ["icd9:714"]},
        "design": LANDMARK,
    }
    made = harness.cohort(study)
    for shown in (repr(made), made._repr_html_()):
        assert all(words in shown for words in ("2 patients", "outcome recorded by the end", "Table 1"))
    assert "<table" in shown and repr(made[:0]) == "cohort: no rows"


def test_tests_that_outlast_the_diagnoses_add_no_follow_up_for_a_disease():
    people = range(20)
    write_csv("patients.csv", "id,birth,sex,end", [(who, 1950, "F", day(900)) for who in people])
    diagnoses = [(who, day(when), "401") for who in people for when in range(-400, 101, 5)]
    write_csv("events.csv", "id,date,code", [*diagnoses, (0, day(50), "714.0")])
    write_csv(
        "tests.csv", "id,date,code", [(who, day(when), "x") for who in people for when in range(0, 901, 5)]
    )
    source = {"patients": PATIENTS, "events": [EVENTS, EVENTS | {"path": "tests.csv", "system": "drug"}]}
    with pytest.raises(BadInput, match=f"The source ends on {day(100)}"):
        cohort(source=source)
    assert len(cohort(source=source, outcome={"codes": ["drug:x"], "recurrent": True})) == 20
    assert len(cohort(source=source | {"patients": PATIENTS | {"end": "end"}})) == 20
