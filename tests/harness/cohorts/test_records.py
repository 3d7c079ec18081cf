"""Ids, patients and records as they come."""

import random
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import (
    EVENTS,
    LANDMARK,
    OBSERVED,
    PATIENTS,
    THREE_PATIENTS,
    cohort,
    day,
    everything,
    left_out,
    rows,
    three_patients,
    write_csv,
)

from harness import BadInput
from harness.cohorts import histories as gathering
from harness.core import events as packed
from harness.store import allowance

BIG = 2**53


def with_ids(patients, events):
    """Each id's only event in the history tells whose it is."""
    write_csv("patients.csv", "id,birth,sex", [(who, 1950, "F") for who in patients])
    frame = pd.DataFrame(
        {"id": events, "date": "2008-01-01", "code": [str(100 + n) for n in range(len(events))]}
    )
    pd.concat([frame, frame.assign(date="2009-12-31", code="714.0")]).to_parquet("events.parquet")
    made = cohort(events={"path": "events.parquet"})
    return {who: [code for _, code, _ in events] for who, (_, _, events) in rows(made).items()}


@pytest.mark.parametrize(
    ("patients", "events"),
    [
        (["007", "7"], ["007", " 7"]),
        ([str(BIG), str(BIG + 1)], [BIG, BIG + 1]),
        (["123", "124"], [123.0, 124.0]),
        (["123", "124"], ["123.0", "124.0"]),
    ],
)
def test_ids_are_neither_merged_nor_lost(patients, events):
    assert with_ids(patients, events) == {patients[0]: ["icd9:100"], patients[1]: ["icd9:101"]}


def test_ids_that_lost_zeros_or_digits_are_reported(caplog):
    assert with_ids(["007", "8", "9"], [7, 8, 9]) == {"8": ["icd9:101"], "9": ["icd9:102"]}
    assert 'ids such as "7", and the patients have "007"' in caplog.text
    with pytest.raises(BadInput, match=r"4 of 6 records belong to no patient"):
        with_ids(["007", "008", "9"], [7, 8, 9])
    with pytest.raises(BadInput, match=r"events.parquet, row 1: .*lost digits"):
        with_ids([BIG], [float(BIG)])
    with pytest.raises(BadInput, match=r'patients.csv, line 2: "1.23457E\+15".*lost digits'):
        with_ids(["1.23457E+15"], ["1.23457E+15"])


def test_every_record_that_is_left_out_is_counted_under_its_reason():
    three_patients(
        ("a", "2008-03-04", "4019"),
        ("nobody", "2008-03-04", "401.9"),
        ("a", "NA", "401.9"),
        ("a", "2008-03-04", "NULL"),
        ("a", "1950-06-14", "401.9"),
        ("a", "2899-01-01", "401.9"),
        ("a", "2008-03-04", "NoDx"),
        ("a", "9999-12-31", "401.9"),
        ("dead", "2001-01-02", "401.9"),
        ("old", "2008-03-04", "401.9"),
    )
    patients = [
        ("a", "1950-06-15", "female", "2000-01-01", "9999-12-31", ""),
        ("a", "1950-06-15", "", "2000-01-01", "9999-12-31", ""),
        ("b", "1960-01-20", "2", "", "", ""),
        ("c", "", "8532", "", "", ""),
        ("dead", "1950", "M", "2000-01-01", "", "2001-01-01"),
        ("old", "1804-01-01", "M", "", "", ""),
        ("", "1950", "M", "", "", ""),
    ]
    write_csv("patients.csv", "id,birth,sex,start,end,death", patients)
    made = cohort(patients=OBSERVED)
    assert rows(made) == THREE_PATIENTS
    assert made.labelled.histories.sex.tolist() == [0, -1]
    assert left_out(made) == {
        "not under observation at the cut-off": 1,
        "older than 120, so the birth is wrong": 1,
        "outcome recorded by the end of the gap": 1,
        "patient row with no id": 1,
        "patient row of unknown sex (kept)": 1,
        "patient row of unknown birth (kept)": 1,
        "patient row that ends in the far future (kept)": 2,
        "record of no known patient": 1,
        "record with no code": 1,
        "record whose cell is no code of its system": 1,
        "record with no date": 1,
        "record dated after today": 1,
        "record before birth": 1,
        "record after death": 1,
        "record dated before 1800 or after 2900": 1,
        "record in no history of the cohort": 4,
        "record of a code that the patient already had that day": 1,
    }


@pytest.mark.parametrize("stray", ["2023-05-05", "2899-05-05"])
def test_neither_an_open_end_nor_a_stray_date_outlasts_the_source(stray):
    three_patients(("b", stray, "401.9"))
    ends = {"a": "9999-12-31", "b": "", "c": stray}
    write_csv("patients.csv", "id,birth,sex,end", [(who, 1950, "F", end) for who, end in ends.items()])
    with pytest.raises(BadInput, match=r"ends on 2010-01-30.*last usable cut-off is 2008-01-31"):
        cohort(patients={"end": "end"}, design=LANDMARK | {"horizon_days": 730})


def test_dates_that_are_mostly_in_the_future_are_shifted_and_end_with_each_patient():
    three_patients()
    events = [("a", 0, "401"), ("a", 9, "714.0"), ("b", 0, "401"), ("c", 900, "401"), ("c", 1300, "401")]
    write_csv("events.csv", "id,date,code", [(who, day(50_000 + when), code) for who, when, code in events])
    made = cohort(patients={"birth": None}, design=LANDMARK | {"date": "first-visit"})
    assert made.shifted_dates and made.patient.tolist() == ["a", "c"]
    with pytest.raises(BadInput, match="shifted"):
        cohort(patients={"birth": None})


def test_an_outcome_needs_a_usable_date_under_observation():
    outcomes = {"late": day(70), "too late": day(71), "undated": "", "unborn": "1900-01-01", "gone": day(70)}
    facts = {who: ("", day(10) if "late" in who else "") for who in outcomes} | {"gone": (day(10), "")}
    facts["well"] = "", ""
    write_csv(
        "patients.csv",
        "id,birth,sex,start,end,death",
        [(who, 1950, "F", "", *own) for who, own in facts.items()],
    )
    events = [(who, day(when), "401") for who in facts for when in (0, 400)]
    write_csv("events.csv", "id,date,code", events + [(who, when, "714.0") for who, when in outcomes.items()])
    made = cohort(patients=OBSERVED)
    assert rows(made) == {who: (str(day(0)), who == "late", [(0, "icd9:401", 1)]) for who in ("late", "well")}
    assert left_out(made)["an outcome or excluded record with no usable date or code"] == 3
    assert left_out(made)["lost to follow-up"] == 1


def test_months_are_covered_whole_and_a_short_year_of_birth_precedes_the_records():
    three_patients(("c", day(0), "401"), ("d", day(0), "401"), ("e", day(-30), "401"))
    people = [("a", "15/06/50", "2008-12", "12/2009", ""), ("b", "15/06/20", "Dec 2008", "31/12/99", "")]
    people += [
        ("d", "15/06/08", "2008-12", "2009-01", ""),
        ("d", "15/06/08", "2009-02", "10/03/09", "2009-03"),
    ]
    write_csv(
        "patients.csv",
        "id,birth,start,end,death",
        [*people, ("e", "15/06/50", "", "2009-11", ""), ("c", *[""] * 4)],
    )
    made = cohort(patients=OBSERVED | {"sex": None, "date_format": "%d/%m/%y"})
    assert made.patient.tolist() == ["a", "b", "d"]
    assert made.labelled.histories.age == pytest.approx([58.5, 88.5, 0.5], abs=0.06)


@pytest.mark.parametrize(
    ("row", "fact"),
    [(("1951-06-15", "F", ""), "birth"), (("1950-06-15", "M", ""), "sex"), (("", "", "2012-01-02"), "death")],
)
def test_two_rows_that_disagree_are_refused(row, fact):
    three_patients()
    write_csv("patients.csv", "id,birth,sex,death", [("a", "1950-06-15", "F", "2012-01-01"), ("a", *row)])
    with pytest.raises(BadInput, match=f'patient "a" that disagree on {fact}'):
        cohort(patients={"death": "death"})


def test_sex_codes_are_given_and_a_birth_year_means_its_middle():
    three_patients()
    write_csv(
        "patients.csv", "id,birth,sex", [("a", "1958-12-31", "1.0"), ("b", "1958", "2"), ("c", "1958", "2")]
    )
    made = cohort(patients={"sex_codes": {"1": "male", "2": "female"}})
    assert made.labelled.histories.sex.tolist() == [1, 0]
    assert made.labelled.histories.age == pytest.approx([50, 50.5], abs=0.005)
    assert "span of the whole source" in made.notes[0]
    with pytest.raises(BadInput, match="matches on sex, but nobody's is known"):
        cohort(design={"kind": "case-control", "match": ["sex"]})


def test_icd9_codes_that_were_floats_are_refused():
    three_patients()
    pd.read_csv("events.csv").to_parquet("events.parquet")
    with pytest.raises(BadInput, match="holds ICD-9 codes as numbers"):
        cohort(events={"path": "events.parquet"})


def test_a_column_names_each_rows_system_and_a_table_its_kind():
    three_patients()
    claims = [
        ("a", day(0), 9, "V103", ["4019"]),
        ("a", day(1), 10, "", ["I509", "E119"]),
        ("b", day(0), 10, "V103; I10", []),
    ]
    frame = pd.DataFrame(
        [*claims, ("b", day(400), 9, "4280", None)], columns=["id", "date", "version", "dx1", "dx2"]
    )
    frame.to_parquet("claims.parquet")
    write_csv("race.csv", "id,date,code", [("b", day(0), "white")])
    versions = {"system": None, "system_column": "version", "system_codes": {"9": "icd9", "10": "icd10"}}
    tables = [EVENTS | versions | {"path": "claims.parquet", "code": "dx*"}]
    tables += [EVENTS | {"path": "race.csv", "system": "race", "kind": "other"}]
    outcome = {"codes": ["icd9:428.x", "icd10:I50"]}
    made = cohort(source={"patients": PATIENTS, "events": tables}, outcome=outcome)
    assert {
        who: (label, [code for _, code, _ in events]) for who, (_, label, events) in rows(made).items()
    } == {
        "a": (True, ["icd9:401.9", "icd9:V10.3"]),
        "b": (False, ["icd10:I10", "icd10:V10.3", "other:race/white"]),
    }
    tables[0]["system_codes"] = {"9": "icd9"}
    with pytest.raises(BadInput, match='"10" in column "version" names no system'):
        cohort(source={"patients": PATIENTS, "events": tables}, outcome=outcome)


@pytest.mark.parametrize(
    ("cells", "events", "message"),
    [
        (["I10", "I509", "J189"], {}, r'line 3: "I10" in column "code" is a code of icd10, as are 3 of 7'),
        (["flu"] * 5, {}, '"flu" in column "code" is no code of icd9'),
        (["1.5781E+13"], {"system": "local"}, "line 3: .* has lost digits"),
        ([], {"code": "code*"}, 'column "code_poa" holds values such as "Y"'),
        ([], {"amount": "code_poa"}, 'line 2: "Y" in column "code_poa" is not an amount'),
    ],
)
def test_a_column_that_is_not_what_it_is_said_to_be_is_refused(cells, events, message):
    three_patients()
    cells = ["714.0", *cells, "401", "402", "403"]
    write_csv("events.csv", "id,date,code,code_poa", [("a", day(0), cell, "Y") for cell in cells])
    with pytest.raises(BadInput, match=message):
        cohort(events=events)


CELLS = {
    "401.9": 1,
    "7140": 1,
    "4019 ,25000;V103": 3,
    "4019|NoDx": 2,
    "OTHER": 1,
    "": 1,
    "NA": 1,
}  # and their records
DAYS = [
    "",
    "1700-01-01",
    "1940-01-01",
    "2899-01-01",
    "9999-12-31",
    *(day(n) for n in (-900, -9, 0, 9, 50, 200, 400)),
]
ROWS = st.tuples(
    st.sampled_from(["a", "b", "c", "dead", "dead", "nobody", ""]),
    st.sampled_from(DAYS),
    st.sampled_from(list(CELLS)),
    st.sampled_from(["", "30", "-30", "1,200"]),
    st.sampled_from(["", '"', 'five" tall', '"dry cough']),
)


@settings(max_examples=10)
@given(
    st.lists(ROWS, min_size=15, max_size=30),
    st.sampled_from([LANDMARK, {"kind": "case-control"}, {"kind": "next-disease"}]),
)
def test_every_row_read_is_in_a_history_or_under_exactly_one_reason(drawn, design):
    people = [
        (who, 1950, "F", day(-999), day(999), day(5) if who == "dead" else "") for who in [*"abcxy", "dead"]
    ]
    write_csv("patients.csv", "id,birth,sex,start,end,death", people)
    sound = [(who, day(when), "401.9", "", "") for who in "xy" for when in range(-40, 0)] + [
        ("x", day(9), "7140", "", "")
    ]
    lines = ["\t".join(map(str, row)) for row in [("id", "date", "code", "days", "note"), *drawn, *sound]]
    Path("events.tsv").write_text("\n".join(lines))
    made = cohort(design=design, patients=OBSERVED, events={"path": "events.tsv", "amount": "days"})
    steps = [step for step in made.attrition if "(kept)" not in step.reason]
    read = sum(CELLS[row[2]] for row in [*drawn, *sound])
    assert len(made.labelled.histories.code) + sum(step.records for step in steps) == read
    assert len(made) + sum(step.patients for step in steps) == len(people)
    assert len({step.reason for step in steps}) == len(steps)


def test_the_cohort_does_not_depend_on_row_order_threads_or_blocks(monkeypatch):
    draw = random.Random(0)
    patients = [(who, draw.randint(1950, 1960), draw.choice("FM")) for who in range(300)]
    codes = ["714.0", *range(400, 440)]
    events = [
        (draw.randrange(300), day(draw.randrange(900)), draw.choice(codes), draw.randint(1, 3))
        for _ in range(4000)
    ]

    def built(seed, threads, block):
        monkeypatch.setattr(allowance, "cores", lambda: threads)
        monkeypatch.setattr(packed, "CHUNK", block)
        monkeypatch.setattr(gathering, "BLOCK_EVENTS", block)
        write_csv("patients.csv", "id,birth,sex", draw.sample(patients, len(patients)))
        write_csv("events.csv", "id,date,code,days", draw.sample(events, len(events)))
        design = {"kind": "case-control", "controls": 2, "match": ["age", "sex"]}
        return everything(cohort(seed, design=design, events={"amount": "days"}))

    assert built(0, 1, 10**6) == built(0, 4, 100) != built(1, 1, 10**6)


def test_a_date_of_death_that_stands_for_alive_is_refused():
    three_patients()
    write_csv("patients.csv", "id,birth,sex,death", [(who, 1950, "F", "1900-01-01") for who in "abc"])
    with pytest.raises(BadInput, match="1900-01-01 as the death of 3 patients"):
        cohort(patients={"death": "death"})


def test_a_system_that_is_icd_under_another_name_is_not_missed():
    three_patients()
    events = [("a", day(9), "7140", "icd9"), ("b", day(9), "7140", "ICD9 local")]
    write_csv("events.csv", "id,date,code,version", events)
    with pytest.raises(BadInput, match='has codes of "icd9 local"'):
        cohort(events={"system": None, "system_column": "version"})
