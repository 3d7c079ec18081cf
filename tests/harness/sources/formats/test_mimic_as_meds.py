"""The MIMIC-IV demo, written as each ETL spells and dates it."""

from pathlib import Path

import pandas as pd
import pytest
from public_cohorts import read
from studies import cohort, everything, rows

from builders import public_data
from harness import Cohort

NEXT = {"outcome": {"groups": "chronic"}, "design": {"kind": "next-disease"}}
FIVE_YEARS = {
    "outcome": {"codes": ["icd9:428", "icd10:I50"]},
    "design": {"kind": "landmark", "date": "first-visit", "horizon_days": 1825},
}


@pytest.fixture(scope="module")
def demo():
    folder = public_data("mimic-iv-demo")
    names = ("patients", "admissions", "diagnoses_icd", "procedures_icd", "prescriptions")
    people, stays, *coded = (read(folder, f"{name}.csv.gz") for name in names)
    people["born"] = (people.anchor_year.astype(int) - people.anchor_age.astype(int)).astype(str) + "-01-01"
    coded = [table.merge(stays[["hadm_id", "dischtime"]]) for table in coded]
    return {"format": "mimic", "path": str(folder)}, people, stays, *coded


def write(name, stay_column, parts):
    frames = [
        pd.DataFrame(
            {
                "subject_id": table.subject_id,
                "time": table.get(time),
                "code": code,
                stay_column: table.get("hadm_id"),
            }
        ).dropna(subset="time" if time else "code")
        for table, time, code in parts
    ]
    frame = pd.concat(frames).astype({"subject_id": int, stay_column: "Int64"})
    Path(f"{name}/data").mkdir(parents=True)
    frame.assign(time=pd.to_datetime(frame.time, format="ISO8601")).to_parquet(f"{name}/data/0.parquet")
    return {"format": "meds", "path": name}


def as_meds(people, stays, diagnoses, procedures, drugs):
    drugs = drugs.assign(starttime=drugs.starttime.fillna(drugs.dischtime))
    procedures = procedures.assign(dischtime=known_from(procedures))  # a few are charted weeks later
    extract = [
        (people, None, "GENDER//" + people.gender),
        (people, "born", "MEDS_BIRTH"),
        (people, "dod", "MEDS_DEATH"),
        (stays, "admittime", "HOSPITAL_ADMISSION//" + stays.admission_type),
        (stays, "admittime", "RACE//" + stays.race),
        (stays, "edregtime", "ED_REGISTRATION"),
        (stays, "dischtime", "HOSPITAL_DISCHARGE//" + stays.discharge_location.fillna("UNK")),
        (diagnoses, "dischtime", "DIAGNOSIS//ICD//" + diagnoses.icd_version + "//" + diagnoses.icd_code),
        (procedures, "dischtime", "PROCEDURE//ICD//" + procedures.icd_version + "//" + procedures.icd_code),
        (drugs, "starttime", "MEDICATION//START//" + drugs.drug + "//UNK"),
    ]
    old_procedures = "ICD9Proc/" + procedures.icd_code.str[:2] + "." + procedures.icd_code.str[2:]
    etl = [
        (people, "born", "MIMIC_IV_Gender/" + people.gender),
        (people, "born", "MEDS_BIRTH"),
        (people, "dod", "MEDS_DEATH"),
        (stays, "admittime", "MIMIC_IV_Admission/" + stays.admission_type),
        (stays, "admittime", "MIMIC_IV_Race/" + stays.race),
        (diagnoses, "dischtime", "ICD" + diagnoses.icd_version + "CM/" + diagnoses.icd_code),
        (
            procedures,
            "chartdate",
            old_procedures.where(procedures.icd_version == "9", "ICD10PCS/" + procedures.icd_code),
        ),
        (drugs, "starttime", "MIMIC_IV_Drug/" + drugs.drug),
    ]
    return write("extract", "hadm_id", extract), write("etl", "visit_id", etl)


def known_from(table):
    """The discharge, or a record's own date if that is later."""
    return table.filter(["dischtime", "starttime", "chartdate"]).fillna("").max(axis=1)


def comparable(made):
    """Without the admissions and the like, which the mimic format does not read."""
    people, *rest = everything(made)
    care = [
        (who, *row[:2], [event for event in row[2] if not event[1].startswith("other:")])
        for who, row in people
    ]
    return care, rest[:2], rest[3:], made.shifted_dates


@pytest.mark.parametrize("study", [NEXT, FIVE_YEARS], ids=["next-disease", "landmark"])
def test_both_etls_give_the_cohort_of_the_mimic_format(demo, study):
    source, *tables = demo
    expected = comparable(cohort(source=source, **study))
    for meds in as_meds(*tables):
        assert comparable(cohort(source=meds, **study)) == expected


def test_controls_are_seen_within_a_year_of_the_horizon_and_frames_give_the_same_histories(demo):
    source, people, stays, diagnoses, procedures, drugs = demo
    made = cohort(source=source, **FIVE_YEARS)
    day = pd.to_datetime(diagnoses.dischtime.str[:10])
    first, last = day.groupby(diagnoses.subject_id).min(), day.groupby(diagnoses.subject_id).max()
    onset = (
        day[diagnoses.icd_code.str.match("428|I50")].groupby(diagnoses.subject_id).min().reindex(first.index)
    )
    case, dead = (onset - first).dt.days <= 1825, people.set_index("subject_id").dod.notna()
    kept = (onset != first) & (case | dead | ((last - first).dt.days + 365 >= 1825))
    assert {who: label for who, (_, label, _) in rows(made).items()} == case[kept].to_dict()

    systems = procedures.icd_version.map({"9": "icd9proc:", "10": "icd10pcs:"})
    events = pd.concat(
        table.assign(patient=table.subject_id, date=known_from(table), code=code)[["patient", "date", "code"]]
        for table, code in (
            (stays, "event:discharge"),
            (diagnoses, "icd" + diagnoses.icd_version + ":" + diagnoses.icd_code),
            (procedures, systems + procedures.icd_code),
            (drugs, "drug:" + drugs.drug.str.lower()),
        )
    )
    given = pd.DataFrame({"cutoff": first, "label": case})[kept].rename_axis("patient").reset_index()
    frames = Cohort.from_frames(given, events)
    assert rows(frames) == rows(made) and frames.shifted_dates
