import csv
import json
from pathlib import Path

import pandas as pd
import pytest
from studies import (
    LANDMARK,
    OUTCOME,
    cohort,
    day,
    everything,
    left_out,
    rows,
    three_patients,
    write_csv,
    write_study,
)

import harness
from harness import BadInput
from harness.report.scores import write_scores

IDS = ["007", "7", "=1+1", "'=1+1", "-5", "-x", "@a", "+1", 'a,"b"', "é", "x", "y"]
TARGETS = {"targets": {'Joint\'s "pain"': ["icd9:714"], "pressure": ["icd9:401"]}}


@pytest.mark.parametrize(
    ("outcome", "design", "given"),
    [
        (OUTCOME, LANDMARK | {"gap_days": 2}, {"gap_days": 2, "horizon_days": 365}),
        (
            OUTCOME,
            {"kind": "case-control", "controls": 2, "match": ["sex"], "min_history_days": 0},
            {"match": ["sex"], "horizon_days": 1},
        ),
        (TARGETS, {"kind": "next-disease"}, {"horizon_days": 1}),
    ],
    ids=["landmark", "case-control", "next-disease"],
)
def test_an_export_is_private_text_that_reads_back_as_the_same_cohort(outcome, design, given):
    write_csv("patients.csv", "id,birth,sex", [(who, 1950, "F") for who in IDS])
    events = [(who, day(-9), ["250", "401"][n % 2]) for n, who in enumerate(IDS)]
    events += [(who, day(400), "401") for who in IDS[4:]] + [
        (who, day(9 + n), "714.0") for n, who in enumerate(IDS[:4])
    ]
    write_csv("events.csv", "id,date,code", events)
    made = harness.cohort(write_study(outcome=outcome, design=design), export="out.csv")
    again = cohort(outcome=outcome, design={"kind": "given", "path": "out.csv"} | given)
    assert len(made) > 8
    assert (everything(again), again.window, again.sampling) == (everything(made), made.window, made.sampling)

    assert Path("out.csv").stat().st_mode & 0o077 == 0
    header, *lines = csv.reader(Path("out.csv").read_text("utf-8").splitlines())
    assert header[:7] == ["patient", "cutoff", "label", "set", "age", "sex", "events"]
    assert [line[0] for line in lines if line[0][0] in "=+-@"] == ["-5"]


def test_an_export_replaces_only_an_export():
    three_patients()
    records = Path("events.csv").read_bytes()
    with pytest.raises(BadInput, match="is not an export"):
        harness.cohort(write_study(), export="events.csv")
    assert Path("events.csv").read_bytes() == records
    Path("out.csv").write_text("patient,cutoff,label,set,age,sex,events\n")
    harness.cohort(write_study(), export="out.csv")
    assert Path("out.csv").read_text().splitlines()[1:] == [
        "a,2008-12-31,1,,58.55,female,1",
        "b,2008-12-31,0,,48.95,male,1",
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("b", day(0), "maybe"), 'given.csv, line 3: "maybe" in column "label"'),
        (("b", "", 0), 'patient "b" lacks'),
        (("a", day(0), 0), 'patient "a" at one cut-off that differ'),
    ],
)
def test_a_given_row_that_is_unclear_is_refused(row, message):
    three_patients()
    write_csv("given.csv", "patient,cutoff,label", [("a", day(0), 1), row])
    with pytest.raises(BadInput, match=message):
        cohort(design={"kind": "given", "path": "given.csv"})


def test_a_given_cohort_needs_no_outcome_and_counts_strangers():
    three_patients()
    write_csv(
        "given.csv", "patient,cutoff,label", [("a", day(0), "TRUE"), ("b", day(0), "0.0"), ("z", day(0), 0)]
    )
    made = cohort(outcome=None, design={"kind": "given", "path": "given.csv"})
    assert made.labelled.labels.ravel().tolist() == [True, False]
    assert left_out(made)["given, but not in the source"] == 1


def test_the_command_prints_exact_figures_for_the_owner(cli):
    three_patients()
    code, out, _ = cli("cohort", write_study(), "--format", "json")
    summary = json.loads(out)
    assert code == 0
    assert [summary[key] for key in ("patients", "cases", "controls", "events", "codes")] == [2, 1, 1, 2, 2]
    assert {
        "reason": "outcome recorded by the end of the gap",
        "patients": 1,
        "records": 0,
        "rows": 0,
    } in summary["attrition"]
    assert [row["cases"] for row in summary["table_one"]][:3] == ["1", "58.5", "1 (100.0)"]
    assert cli("cohort", "study.toml")[1].startswith("study: 2 patients, 1 cases, 1 controls")
    code, out, err = cli("cohort", "stdy.toml")
    assert (code, out) == (2, "") and 'Did you mean "study.toml"' in err


def test_many_cases_without_a_control_bring_a_warning(caplog):
    three_patients(("d", day(-100), "401"), ("d", day(50), "714.0"))
    write_csv(
        "patients.csv",
        "id,birth,sex",
        [("a", 1950, "F"), ("b", 1951, "F"), ("c", 1950, "F"), ("d", 1990, "F")],
    )
    made = cohort(design={"kind": "case-control", "min_history_days": 0, "match": ["age"]})
    assert made.patient.tolist() == ["a", "b"]
    assert left_out(made)["case: no control could be found"] == 1
    assert "Over 10 % of the cases have no control" in caplog.text


def test_scores_and_exports_write_an_id_alike():
    write_scores(Path("scores.csv"), pd.DataFrame({"patient": ["-1000", "-x", "'=1"], "score": 0}))
    written = [line.partition(",")[0] for line in Path("scores.csv").read_text().splitlines()[1:]]
    assert written == ["-1000", "'-x", "''=1"]


def test_a_cut_off_with_a_time_hides_the_rest_of_its_day():
    times = {"401": "07:59", "402": "8:00:00 AM", "403": "08:00:01+02:00", "404": "1:00 PM", "405": ""}
    three_patients(*((who, f"{day(0)} {time}", code) for code, time in times.items() for who in "ab"))
    write_csv("given.csv", "patient,cutoff,label", [("a", f"{day(0)}T08:00", 1), ("b", day(0), 0)])
    made = cohort(outcome=None, design={"kind": "given", "path": "given.csv", "history_days": 1})
    seen = {who: [code[5:] for _, code, _ in events] for who, (*_, events) in rows(made).items()}
    assert seen == {"a": ["401", "402", "405"], "b": list(times)}


def test_a_case_that_was_used_up_as_a_control_is_counted():
    three_patients(("b", day(200), "714.0"))
    made = cohort(design={"kind": "case-control", "min_history_days": 0})
    assert left_out(made)["case drawn as a control before its onset (kept)"] == 1
    assert any("drawn as controls before their onset" in note for note in made.notes)
