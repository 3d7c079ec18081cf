"""A MEDS benchmark's task, and a given cohort with several rows a patient."""

from pathlib import Path

import pandas as pd
import pytest
from studies import cohort, day, events_of, three_patients, write_csv

import harness
from harness import BadInput

MEDS = {"source": {"format": "meds", "path": "."}, "design": {"kind": "given", "path": "task"}}


def parquet(path, columns, rows):
    frame = pd.DataFrame(rows, columns=columns.split(","))
    Path(path).parent.mkdir(exist_ok=True)
    frame.astype({name: "datetime64[us]" for name in frame if name.endswith("time")}).to_parquet(path)


@pytest.fixture
def meds():
    events = [
        (who, f"2015-01-01 {hour:02}:00", "LAB//lactate", hour) for who in (1, 2, 3) for hour in (0, 8, 9)
    ]
    parquet("data/0.parquet", "subject_id,time,code,numeric_value", events)
    parquet(
        "metadata/subject_splits.parquet", "subject_id,split", [(1, "train"), (2, "held_out"), (3, "spare")]
    )


def test_a_meds_task_keeps_its_rows_times_and_split(meds):
    header = "subject_id,prediction_time,boolean_value"
    parquet("task/a.parquet", header, [(1, "2015-01-01 08:00", True), (1, "2015-01-01 07:59", False)])
    parquet("task/b.parquet", header, [(2, "2015-01-01 00:00", False), (3, "2015-01-01 23:00", True)])
    made = harness.cohort(MEDS, export="export.csv")
    assert made.patient.tolist() == ["1", "1", "2", "3"]
    assert made.labelled.labels.ravel().tolist() == [False, True, False, True]
    assert made.labelled.histories.value == pytest.approx([0, 4, 0, 17 / 3])
    assert made.role.tolist() == ["train", "train", "test", ""]
    again = harness.cohort(MEDS | {"design": {"kind": "given", "path": "export.csv"}})
    assert (again.cutoff.tolist(), again.role.tolist()) == (made.cutoff.tolist(), made.role.tolist())


def test_a_meds_time_at_midnight_hides_the_rest_of_the_day(meds):
    parquet("task/a.parquet", "subject_id,prediction_time,boolean_value", [(1, "2015-01-01", True)])
    assert harness.cohort(MEDS, export="export.csv").labelled.histories.value.tolist() == [0]
    again = harness.cohort(MEDS | {"design": {"kind": "given", "path": "export.csv"}})
    assert again.labelled.histories.value.tolist() == [0]


def test_a_labelled_row_stays_if_its_outcome_is_later_that_day():
    three_patients(("a", f"{day(0)} 15:00", "714.0"), ("b", f"{day(0)} 08:00", "714.0"))
    write_csv("given.csv", "patient,cutoff,label", [(who, "31/12/08 08:00", 1) for who in "abc"])
    assert cohort(
        design={"kind": "given", "path": "given.csv", "date_format": "%d/%m/%y"}
    ).patient.tolist() == ["a"]


def test_a_meds_task_that_is_not_yes_or_no_is_refused(meds):
    parquet("task/a.parquet", "subject_id,prediction_time,float_value", [(1, "2015-01-01", 2.5)])
    with pytest.raises(BadInput, match="labels in float_value"):
        harness.cohort(MEDS)


def test_several_rows_a_patient_are_no_case_control_sample():
    three_patients()
    rows = [("b", day(400), 1, "Test"), ("b", day(0), 0, "test"), ("a", day(0), 1, "validation")]
    write_csv("given.csv", "Patient,Cutoff,Label,Split", rows)
    made = cohort(design={"kind": "given", "path": "given.csv"})
    assert (made.patient.tolist(), made.role.tolist()) == (["a", "b", "b"], ["tuning", "test", "test"])
    assert list(map(len, events_of(made.labelled.histories))) == [1, 1, 2]
    assert (made.patients, made.sampling.on_outcome) == (2, False)


@pytest.mark.parametrize(
    ("header", "cell", "message"),
    [
        ("label,weight", (1, 0), "a weight above 0"),
        ("label,split", (1, "later"), '"later" in column "split" is not a split'),
        ("outcome", (1,), 'no labels in a column "label"'),
    ],
)
def test_what_is_unclear_is_refused(header, cell, message):
    three_patients()
    write_csv("given.csv", f"patient,cutoff,{header}", [("a", day(0), *cell)])
    with pytest.raises(BadInput, match=message):
        cohort(design={"kind": "given", "path": "given.csv"})
