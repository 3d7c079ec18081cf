import copy
import json
from pathlib import Path
from types import MappingProxyType

import pandas as pd
import pytest
from studies import EVENTS, LANDMARK, OUTCOME, PATIENTS, THREE_PATIENTS, rows, three_patients, write_study

from harness import BadInput
from harness.cohorts.designs import build_cohort
from harness.cohorts.study import dump_study, read_study


def study(patients=(), events=(), **sections):
    source = {"patients": PATIENTS | dict(patients), "events": [EVENTS | dict(events)]}
    return {"source": source, "outcome": OUTCOME, "design": LANDMARK} | sections


def frame(table):
    return {"path": None, "frame": table}


def test_a_dict_takes_what_a_python_user_writes():
    three_patients()
    given = study({"path": Path("patients.csv"), "sex_codes": {1: "male"}}, {"code": ("code",)})
    read = read_study(MappingProxyType(given))
    assert read.name == "study"
    assert rows(build_cohort(read)) == THREE_PATIENTS


@pytest.mark.parametrize("codes", [str, lambda code: [code, None]], ids=["text", "lists"])
def test_frames_give_the_cohort_of_their_files_and_are_not_changed(codes):
    three_patients()
    patients = pd.read_csv("patients.csv", index_col="id")
    events = pd.read_csv("events.csv", dtype=str, parse_dates=["date"]).iloc[::-1]
    events["code"] = events["code"].map(codes)
    given = study(frame(patients), frame(events))
    before = copy.deepcopy(given)
    assert rows(build_cohort(read_study(given, {"gap_days": 1, "min_records": 1}))) == THREE_PATIENTS
    assert repr(given) == repr(before)


def test_a_dump_has_the_keys_that_were_set_and_no_frame():
    read = read_study(study(frame(pd.DataFrame({"id": ["a secret"]})), design={"kind": "case-control"}))
    assert json.loads(json.dumps(dump_study(read))) == {
        "source": {
            "patients": {"patient": "id", "birth": "birth", "sex": "sex"},
            "events": [EVENTS | {"code": ["code"]}],
        },
        "outcome": OUTCOME,
        "design": {"kind": "case-control"},
    }
    assert "secret" not in repr(read)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (study(design={"kind": "given", "pth": "x"}), r'^study: \[design\] has no key "pth". Did you mean'),
        (study(frame("patients.csv")), "a pandas frame is needed, not a str"),
        (study({"frame": pd.DataFrame()}), "either path or sql, or in Python a frame"),
        (study(frame(pd.DataFrame({"ID ": [1]}))), r'frame of \[source.patients\] has no column "birth"'),
        (study(events={"code": None}), "needs code, or else code_is"),
        (study(events={"code_is": "event:discharge"}), "takes the place of code and system"),
        (study(events={"code_is": "discharge"}), "needs its system"),
        (study(events={"code_is": "Event:Death"}), r'death = "column" in \[source.patients\]'),
        (study(events={"unit": "unit"}), "unit goes with value"),
        (study(events={"system": None, "value": "result"}), 'events.csv has no column "result"'),
        (pd.DataFrame(), "or a dict, not a DataFrame"),
    ],
)
def test_a_fault_gets_one_message(given, message):
    three_patients()
    with pytest.raises(BadInput, match=message):
        build_cohort(read_study(given))


def test_overrides_reach_the_outcome():
    path = write_study(outcome=OUTCOME | {"among": "icd9:401"})
    outcome = read_study(path, {"codes": "icd9:428,icd10:I50", "min_records": "2", "among": "none"}).outcome
    assert (outcome.codes, outcome.min_records, outcome.among) == (["icd9:428", "icd10:I50"], 2, [])
