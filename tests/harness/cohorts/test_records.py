"""Ids, patients and records as they come."""

import random

import pandas as pd
import pytest
from studies import (
    LANDMARK,
    OBSERVED,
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
        ("a", "1950-06-14", "714.0"),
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
        "record with no date": 1,
        "record before birth": 1,
        "record after death": 1,
        "record dated before 1800 or after 2900": 1,
        "record in no history of the cohort": 4,
        "record of a code that the patient already had that day": 1,
    }


def test_an_open_end_does_not_outlast_the_source():
    three_patients()
    write_csv("patients.csv", "id,birth,sex,end", [(who, 1950, "F", "9999-12-31") for who in "abc"])
    made = cohort(patients={"end": "end"}, design=LANDMARK | {"horizon_days": 730})
    assert made.patient.tolist() == ["a"] and left_out(made)["lost to follow-up"] == 1
    assert any("the horizon ends after the source does" in note for note in made.notes)


@pytest.mark.parametrize(
    ("row", "fact"), [(("a", "1951-06-15", "F"), "birth"), (("a", "1950-06-15", "M"), "sex")]
)
def test_two_rows_that_disagree_are_refused(row, fact):
    three_patients()
    write_csv("patients.csv", "id,birth,sex", [("a", "1950-06-15", "F"), row])
    with pytest.raises(BadInput, match=f'patient "a" that disagree on {fact}'):
        cohort()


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


def test_icd9_codes_that_were_numbers_are_not_trusted(caplog):
    three_patients(("a", "2008-01-01", "42"))
    cohort()
    assert "leading zeros were lost" in caplog.text
    pd.read_csv("events.csv").to_parquet("events.parquet")
    with pytest.raises(BadInput, match="holds ICD-9 codes as numbers"):
        cohort(events={"path": "events.parquet"})


@pytest.mark.parametrize("cell", ["-30", "inf", "thirty", "1.200"])
def test_an_amount_that_is_not_plain_is_refused(cell):
    three_patients()
    write_csv("events.csv", "id,date,code,days", [("a", day(0), "401", "7,5"), ("a", day(9), "714.0", cell)])
    with pytest.raises(BadInput, match=f'events.csv, line 3: "{cell}" in column "days"'):
        cohort(events={"amount": "days"})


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
