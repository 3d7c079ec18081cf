from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sources import read_source
from studies import EVENTS, PATIENTS, cohort, day, left_out, rows, three_patients, write_csv

from harness import BadInput

LABS = EVENTS | {"path": "labs.csv", "system": "lab", "value": "result", "unit": "unit"}


def read_labs(results, **keys):
    """One patient's results of `lab:x`, a day apart. Each is a cell, or a cell and its unit."""
    write_csv("patients.csv", "id,birth,sex", [("a", 1950, "F")])
    cells = [result if isinstance(result, tuple) else (result, "") for result in results]
    write_csv(
        "labs.csv",
        "id,date,code,result,unit",
        [("a", day(-9000 + n), "x", *one) for n, one in enumerate(cells)],
    )
    return read_source(events=LABS | keys)


def test_results_are_read_as_laboratories_write_them(caplog):
    expected = {
        **{
            "5.4": 5.4,
            " 7 ": 7,
            "-3.5": -3.5,
            "\u22122": -2,
            "0": 0,
            "1.025": 1.025,
            "1e3": 1000,
            "999": 999,
        },
        **{"5,4": 5.4, "1 200": 1200, "1,200.5": 1200.5, "6.1 H": 6.1, "6.2*": 6.2},
        **{"<0.5": 0.5, ">100": 100, "≥ 60": 60, "<=0,1": 0.1, ">9999": 9999},
        **dict.fromkeys(["", "NaN", "N/A"]),
        **dict.fromkeys(["haemolysed", "0-2", "1/80", "3 see Dr Smith", "1,200"]),
        **dict.fromkeys(["inf", "-Infinity", "9999999", "-999", "9999.9", "1e40"]),
    }
    found = read_labs(expected)
    assert found.values() == [("lab:x", value) for value in expected.values()]
    assert list(found.counts.values()) == [5, 5, 6]
    assert [
        word in reason for word, reason in zip(("limit", "text", "nines"), found.counts, strict=True)
    ] == [True] * 3
    assert '"<0.5"' in caplog.text and '"0-2"' in caplog.text


def test_a_column_of_decimal_commas_has_points_for_thousands():
    assert [value for _, value in read_labs(["5,4", "1,025", "1.200", "<1,250"]).values()] == [
        5.4,
        1.025,
        1200,
        1.25,
    ]


def test_an_answer_a_unit_and_each_half_of_a_pressure_make_codes_of_their_own(caplog):
    results = [("90", "mg/dL"), ("95", "MG/DL"), ("5.4 mmol/L", "mg/dL"), "100 mg/dl", "7"]
    found = read_labs([*results, ("POS", "mg/dL"), "Not detected", ("120/80", "mm[Hg]")])
    assert found.values() == [
        ("lab:x//mg/dl", 90),
        ("lab:x//mg/dl", 95),
        ("lab:x//mmol/l", 5.4),
        ("lab:x//mg/dl", 100),
        ("lab:x", 7),
        ("lab:x=positive", None),
        ("lab:x=negative", None),
        ("lab:x/diastolic//mmhg", 80),
        ("lab:x/systolic//mmhg", 120),
    ]
    assert list(found.counts.values()) == [2]
    assert "lab:x in no unit and mg/dl and mmol/l" in caplog.text
    assert read_labs(results[:1]).values() == found.values()[:1]


def test_a_skewed_test_keeps_its_extremes_and_an_absurd_value_is_counted():
    skewed = np.random.default_rng(0).lognormal(2, 2, 2000).round(3).tolist()
    found = read_labs(skewed)
    assert [value for _, value in found.values()] == pytest.approx(skewed) and not found.counts
    found = read_labs([*range(90, 180), 12_000])
    assert found.counts == {"record whose result is far beyond the others of its code (kept)": 1}


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"system": "vitals"}, "measurement:vitals/x"),
        ({"system": None}, "measurement:x"),
        ({"system": "vitals", "kind": "other"}, "other:vitals/x"),
        ({"system": "attr"}, "attr:x"),
        ({"system": None, "code": None, "code_is": "loinc:8480-6"}, "loinc:8480-6"),
    ],
)
def test_a_value_makes_a_measurement_unless_the_kind_is_given(keys, code):
    assert read_labs(["120"], **keys).values() == [(code, 120)]


@pytest.mark.parametrize("listed", ["loinc:2345-7", "loinc:2345-7//mg/dl"])
def test_a_cohort_has_the_values_and_a_list_finds_their_code(listed):
    three_patients()
    labs = {"id": ["a", "a", "b"], "date": day(-1), "code": "2345-7", "unit": ["mg/dL", "mg/dl", None]}
    pd.DataFrame(labs | {"result": [-90.0, 100, np.inf]}).to_parquet("labs.parquet")
    source = {"patients": PATIENTS, "events": [EVENTS, LABS | {"path": "labs.parquet", "system": "loinc"}]}
    made = cohort(source=source, outcome={"codes": "icd9:714.0", "among": listed})
    assert list(rows(made)) == (["a"] if "//" in listed else ["a", "b"])
    assert rows(made)["a"][2][1] == (1, "loinc:2345-7//mg/dl", 1)
    assert made.labelled.histories.value[:2] == pytest.approx([np.nan, 5], nan_ok=True)
    assert "record that reverses a claim" not in left_out(made)


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"system": "vitals"}, 'set value = "result"'),
        ({"amount": "result"}, 'If "result" holds results, give it as value'),
        ({"system": "drug", "amount": "result"}, ""),
    ],
)
def test_results_that_are_not_read_as_values_get_a_word(keys, warning, caplog):
    read_labs(["120"], value=None, unit=None, **keys)
    assert warning in caplog.text and bool(caplog.text) == bool(warning)


def test_one_value_for_several_columns_of_codes_is_refused():
    with pytest.raises(BadInput, match="one column of codes"):
        read_labs(["1"], code=["code", "unit"], unit=None)


def test_omop_reads_measurements_and_the_numbers_of_observations():
    write_csv("person.csv", "person_id,year_of_birth", [(1, 1950)])
    concepts = [(1, "LOINC", "2345-7", "Glucose"), (2, "UCUM", "mg/dL", "milligram per deciliter")]
    concepts += [(3, "SNOMED", "38341003", "Hypertension"), (4, "ICD10CM", "I10", "Essential hypertension")]
    write_csv("concept.csv", "concept_id,vocabulary_id,concept_code,concept_name", concepts)
    header = "person_id,condition_start_date,condition_concept_id,condition_source_concept_id"
    write_csv("condition_occurrence.csv", header, [(1, day(0), 3, 4)])
    results = [
        (1, 90, "", 2, "mg%", ""),
        (1, "", "", 0, "MG/DL", "<20"),
        (1, -1, "", 77, "", ""),
        (8, "", 9191, 0, "", ""),
    ]
    write_csv(
        "measurement.csv",
        "person_id,measurement_date,measurement_concept_id,value_as_number,value_as_concept_id,"
        "unit_concept_id,unit_source_value,value_source_value",
        [(1, day(when), *result) for when, result in enumerate(results, 1)],
    )
    header = "person_id,observation_date,observation_concept_id,value_as_number"
    write_csv("observation.csv", header, [(1, day(9), 9, 20)])
    found = read_source({"format": "omop", "path": "."})
    assert found.values()[1:] == [
        ("loinc:2345-7//mg/dl", 90),
        ("loinc:2345-7//mg/dl", 20),
        ("loinc:2345-7//omop:77", -1),
        ("measurement:8=positive", None),
        ("other:omop/9", 20),
    ]
    assert found.names["icd10:I10"] == "Essential hypertension"
    assert found.names["loinc:2345-7//mg/dl"] == "Glucose (mg/dl)"


def test_meds_gives_values_to_dated_and_static_rows_and_amounts_to_drugs():
    events = [
        (None, "BMI", 31, None),
        (day(1), "LAB//na//mEq/L", 140, None),
        (day(2), "LOINC/2345-7", -5, "mmol/L"),
    ]
    frame = pd.DataFrame(
        [*events, (day(3), "ATC/M01AB", 28, "mg")], columns=["time", "code", "numeric_value", "unit"]
    )
    for folder in ("data", "metadata"):
        Path(folder).mkdir()
    frame.assign(subject_id=1).astype({"time": "M8[us]"}).to_parquet("data/0.parquet")
    codes = {"code": ["BMI", "LAB//na//mEq/L", "ATC/M01AB"], "description": ["Body mass", "Sodium\nNa", None]}
    pd.DataFrame(codes).to_parquet("metadata/codes.parquet")
    found = read_source({"format": "meds", "path": "."})
    assert found.values() == [
        ("attr:BMI", 31),
        ("lab:na//mEq/L", 140),
        ("loinc:2345-7//mmol/l", -5),
        ("atc:M01AB", None),
    ]
    assert found.names == {"attr:BMI": "Body mass", "lab:na//mEq/L": "Sodium"}


@pytest.mark.parametrize("version", [3, 4])
def test_mimic_reads_labs_with_or_without_a_stay(version):
    life, code = ("dob", "icd9_code") if version == 3 else ("anchor_year,anchor_age", "icd_code,icd_version")
    icd = ["4280", 9][: version - 2]
    write_csv(
        "patients.csv",
        f"subject_id,gender,{life}",
        [(1, "F", *(["1950-01-01"] if version == 3 else [2008, 58]))],
    )
    write_csv("admissions.csv", "subject_id,hadm_id,admittime,dischtime", [(1, 7, day(10), day(15))])
    write_csv("diagnoses_icd.csv", f"subject_id,hadm_id,{code}", [(1, 7, *icd)])
    write_csv("d_icd_diagnoses.csv", f"{code},long_title", [(*icd, "Heart failure")])
    write_csv("d_labitems.csv", "itemid,label,fluid", [(50912, "Creatinine", "Blood")])
    labs = [("", 5, "1.1", 1.1), (7, 9, "___", 1.2), ("", 12, ">20", ""), ("", 30, "___", "")]
    write_csv(
        "labevents.csv",
        "subject_id,itemid,valueuom,hadm_id,charttime,value,valuenum",
        [(1, 50912, "mg/dL", stay, f"{day(when)} 06:00:00", *result) for stay, when, *result in labs],
    )
    found = read_source({"format": "mimic", "path": "."})
    results = [(record.day, record.value) for record in found.records if record.code == "lab:50912//mg/dl"]
    assert results == [(5, 1.1), (15, 1.2), (15, 20), (30, None)]
    assert found.names == {"icd9:428.0": "Heart failure", "lab:50912//mg/dl": "Creatinine, Blood (mg/dl)"}


def test_synthea_reads_observations_and_descriptions():
    write_csv("patients.csv", "Id,BIRTHDATE,DEATHDATE,GENDER", [("a", "1950-01-01", "", "F")])
    write_csv("conditions.csv", "START,PATIENT,CODE,DESCRIPTION", [(day(0), "a", 59621000, "Hypertension")])
    observations = [
        ("8480-6", "Systolic", 128, "mm[Hg]"),
        ("72166-2", "Smoking", "Never", ""),
        ("QALY", "", 50, "a"),
    ]
    write_csv(
        "observations.csv",
        "DATE,PATIENT,CODE,DESCRIPTION,VALUE,UNITS",
        [(f"{day(when)}T09:30:00Z", "a", *row) for when, row in enumerate(observations, 1)],
    )
    found = read_source({"format": "synthea", "path": "."})
    assert found.values()[1:] == [
        ("loinc:8480-6//mmhg", 128),
        ("loinc:72166-2", None),
        ("measurement:QALY//a", 50),
    ]
    assert found.names == {
        "snomed:59621000": "Hypertension",
        "loinc:8480-6//mmhg": "Systolic (mmhg)",
        "loinc:72166-2": "Smoking",
    }


def test_meds_reads_a_short_text_where_there_is_no_number():
    results = [(1.025, "high"), (None, "<0.5"), (None, "NEG"), (None, "___"), (None, "7 " + "long note " * 9)]
    frame = pd.DataFrame(results, columns=["numeric_value", "text_value"]).astype(
        {"numeric_value": "float32"}
    )
    frame = frame.assign(subject_id=1, code="LAB//x", time=pd.date_range("2008-01-01", periods=len(frame)))
    frame.loc[len(frame)] = {"subject_id": 1, "code": "SMOKER", "text_value": "yes"}
    frame.astype({"time": "datetime64[us]"}).to_parquet("data.parquet")
    found = read_source({"format": "meds", "path": "."})
    assert found.values() == [
        ("attr:SMOKER=yes", None),
        *(("lab:x", 1.025), ("lab:x", 0.5), ("lab:x=negative", None), ("lab:x", None), ("lab:x", None)),
    ]
    assert list(found.counts.values()) == [1]
