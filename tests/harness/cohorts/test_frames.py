import numpy as np
import pandas as pd
import pytest

from harness import BadInput, Cohort
from harness.engine.fingerprints import data_digest
from harness.engine.splits import make_splits

PATIENTS = pd.DataFrame(
    {"patient": [7, 12], "cutoff": "2008-03-04", "label": [1, 0], "age": [60, None], "sex": ["F", "male"]}
)
EVENTS = pd.DataFrame(
    {
        "patient": [7, 7, 7, 12],
        "date": ["2008-03-01", "2008-03-04", "2008-03-05", "2008-02-04"],
        "code": ["icd9:4019", "fever", "icd9:714", "ICD-9-CM:401.9"],
    }
)


def test_the_cut_off_day_is_history_and_later_events_are_dropped_and_counted():
    cohort = Cohort.from_frames(PATIENTS, EVENTS)
    histories = cohort.labelled.histories
    assert cohort.patient.tolist() == ["12", "7"]
    assert histories.codes == ("fever", "icd9:401.9")
    assert histories.days_before.tolist() == [29, 3, 0]
    assert histories.sex.tolist() == [1, 0]
    assert np.isnan(histories.age[0])
    assert [(step.reason, step.records) for step in cohort.attrition] == [
        ("record in no history of the cohort", 1)
    ]


def test_other_spellings_of_the_events_give_the_same_cohort():
    late = (pd.to_datetime(EVENTS["date"]) + pd.Timedelta("23h")).dt.tz_localize("Etc/GMT+8")
    clean = data_digest(Cohort.from_frames(PATIENTS, EVENTS).labelled)
    for events in (
        pd.concat([EVENTS, EVENTS])[::-1].astype({"patient": float, "code": "category"}),
        EVENTS.assign(
            date=EVENTS["date"].str.replace("-", "").astype(int), code=[[one] for one in EVENTS.code]
        ),
        EVENTS.astype({"patient": str}).assign(date=late).rename(columns=str.upper),
    ):
        assert data_digest(Cohort.from_frames(PATIENTS[::-1], events).labelled) == clean


def test_the_patients_may_be_a_few_of_those_in_the_events(caplog):
    cohort = Cohort.from_frames(PATIENTS[1:], EVENTS, gap_days=7, horizon_days=30)
    assert cohort.patient.tolist() == ["12"] and not caplog.text
    assert (cohort.window.gap_days, cohort.window.horizon_days) == (7, 30)


def test_a_temporal_split_is_refused_without_the_horizon():
    with pytest.raises(BadInput, match="horizon is unknown"):
        make_splits("clinic", Cohort.from_frames(PATIENTS, EVENTS), "temporal")


@pytest.mark.parametrize(
    ("patients", "events", "message"),
    [
        (
            PATIENTS.rename(columns={"cutoff": "cut_off"}),
            EVENTS,
            'no column "cutoff". Did you mean "cut_off"',
        ),
        (PATIENTS.assign(patient=7), EVENTS, "disagree|differ"),
        (PATIENTS.assign(label=[1, None]), EVENTS, "lacks its label"),
        (PATIENTS.assign(sex=[1, 2]), EVENTS, '"2" in column "sex"'),
        (PATIENTS, EVENTS.assign(date="03/04/2008"), "03/04/2008"),
        (PATIENTS, EVENTS.assign(date=2008), '"2008"'),
        (PATIENTS, EVENTS.assign(patient="007"), "belong to no patient"),
    ],
)
def test_what_cannot_be_read_is_named(patients, events, message):
    with pytest.raises(BadInput, match=message):
        Cohort.from_frames(patients, events)
