import numpy as np
import pandas as pd
import pytest

from harness import BadInput, Cohort
from harness.engine.fingerprints import data_digest

PATIENTS = pd.DataFrame(
    {"patient": [7, 12], "cutoff": "2008-03-04", "label": [1, 0], "age": [60, None], "sex": ["F", "male"]}
)
EVENTS = pd.DataFrame(
    {
        "patient": [7, 7, 7, 12],
        "date": ["2008-03-01", "2008-03-04", "2008-03-05", "2008-02-04"],
        "code": ["icd9:a", "icd9:b", "icd9:future", "icd9:a"],
    }
)


def test_the_cut_off_day_is_history_and_later_events_are_dropped_and_counted():
    cohort = Cohort.from_frames(PATIENTS, EVENTS)
    histories = cohort.labelled.histories
    assert cohort.patient.tolist() == ["12", "7"]
    assert histories.codes == ("icd9:a", "icd9:b")
    assert histories.days_before.tolist() == [29, 3, 0]
    assert histories.sex.tolist() == [1, 0]
    assert np.isnan(histories.age[0])
    assert [(step.reason, step.records) for step in cohort.attrition] == [("records after the cut-off", 1)]


@pytest.mark.parametrize(
    "events",
    [
        EVENTS[::-1],
        pd.concat([EVENTS, EVENTS]),
        EVENTS.astype({"patient": float}),
        EVENTS.astype({"patient": str}),
        EVENTS.assign(date=pd.to_datetime(EVENTS["date"])),
        EVENTS.assign(date=EVENTS["date"].str.replace("-", "").astype(int)),
        EVENTS.assign(
            date=(pd.to_datetime(EVENTS["date"]) + pd.Timedelta("23h")).dt.tz_localize("Etc/GMT+8")
        ),
    ],
)
def test_other_spellings_of_the_events_give_the_same_cohort(events):
    clean = Cohort.from_frames(PATIENTS, EVENTS)
    assert data_digest(Cohort.from_frames(PATIENTS[::-1], events).labelled) == data_digest(clean.labelled)


@pytest.mark.parametrize(
    ("patients", "events", "message"),
    [
        (
            PATIENTS.rename(columns={"cutoff": "cut_off"}),
            EVENTS,
            'no column "cutoff". Did you mean "cut_off"',
        ),
        (PATIENTS.assign(patient=7), EVENTS, "disagree"),
        (PATIENTS.assign(label=[1, None]), EVENTS, '"label"'),
        (PATIENTS.assign(sex=[1, 2]), EVENTS, '"sex" holds "2"'),
        (PATIENTS, EVENTS.assign(date="03/04/2008"), "03/04/2008"),
        (PATIENTS, EVENTS.assign(date=2008), '"2008"'),
        (PATIENTS, EVENTS.assign(patient="007"), "same ids"),
    ],
)
def test_what_cannot_be_read_is_named(patients, events, message):
    with pytest.raises(BadInput, match=message):
        Cohort.from_frames(patients, events)
