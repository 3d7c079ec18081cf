import random
from pathlib import Path

import pandas as pd
import pytest
from sources import read_source
from studies import EVENTS, PATIENTS, cohort, day, left_out, rows, write_csv

ADMISSION, DISCHARGE = "event:admission", "event:discharge"
HIDDEN = "record of a stay with no discharge"
STAYS = {"path": "stays.csv", "patient": "id"}
TABLES = {
    "patients": PATIENTS | {"death": "death"},
    "events": [
        EVENTS,
        STAYS | {"date": "admitted", "code_is": ADMISSION},
        STAYS | {"date": "discharged", "code_is": DISCHARGE},
    ],
}

TWO_FILES = TABLES | {"events": [*TABLES["events"][:2], TABLES["events"][2] | {"path": "copy.csv"}]}


def write_tables(stays, records, deaths=()):
    people = sorted({row[0] for row in [*stays, *records]})
    write_csv(
        "patients.csv", "id,birth,sex,death", [(who, 1950, "F", day(dict(deaths).get(who))) for who in people]
    )
    write_csv(
        "stays.csv", "id,admitted,discharged", [(who, day(start), day(end)) for who, start, end in stays]
    )
    Path("copy.csv").write_bytes(Path("stays.csv").read_bytes())
    write_csv("events.csv", "id,date,code", [(who, day(when), code) for who, when, code in records])


@pytest.mark.parametrize("source", [TABLES, TWO_FILES], ids=["by row", "by order"])
def test_tables_date_what_falls_in_a_stay_by_its_discharge(source):
    cases = {  # the stays, and where the records of some days go
        "plain": ([(10, 15)], {9: 9, 10: 15, 12: 15, 15: 15, 16: 16}),
        "transfer": ([(10, 15), (15, 20)], {12: 15, 15: 20, 17: 20}),
        "nested": ([(10, 30), (15, 20)], {12: 30, 17: 30, 25: 30}),
        "day case": ([(10, 10), (20, 22)], {10: 10, 15: 15, 21: 22}),
        "and a day case": ([(10, 15), (15, 15)], {12: 15, 16: 16}),
        "repeated": ([(10, 15), (10, 15)], {12: 15, 40: 40}),
        "no admission": ([(1, 2), (None, 15), (20, 22)], {12: 12, 21: 22}),
        "no discharge": ([(10, None), (20, 22)], {9: 9, 10: None, 19: None, 21: 22, 23: 23}),
        "still there": ([(10, None)], {9: 9, 375: None, 376: 376}),
        "far future": ([(10, 2_900_000)], {12: None, 376: 376}),
        "discharged in 1900": ([(10, -39_811)], {9: 9, 12: None}),
        "died there": ([(10, None)], {12: 14}),
        "discharged after death": ([(10, 15)], {12: 14}),
    }
    write_tables(
        [(who, *stay) for who, (stays, _) in cases.items() for stay in stays],
        [(who, when, "401.9") for who, (_, days) in cases.items() for when in days],
        {"died there": 14, "discharged after death": 14},
    )
    found = read_source(source)
    for who, (stays, days) in cases.items():
        own = found._replace(records=[record for record in found.records if record.patient == who])
        assert own.days("icd9:401.9") == sorted(filter(None, days.values())), who
        assert own.days(ADMISSION) == sorted(start for start, _ in stays if start), who
    assert found.counts[HIDDEN] == 5 + 2 * (source is TABLES)  # by their rows, the two absurd discharges too
    assert "dated by its discharge" in "".join(found.notes)


@pytest.mark.parametrize("source", [TABLES, TWO_FILES], ids=["by row", "by order"])
def test_nothing_of_random_overlapping_stays_is_dated_before_their_discharge(source):
    draw = random.Random(0)
    stays = [
        (who, start, start + draw.randint(source is TWO_FILES, 9))
        for who in range(60)
        for start in draw.choices(range(40), k=4)
    ]
    write_tables(stays, [(who, when, 100 + when) for who in range(60) for when in range(50)])
    records = [record for record in read_source(source).records if record.code.startswith("icd9")]
    assert len(records) == 60 * 50
    for who, dated, code, *_ in records:
        when, own = int(code[-2:]), [(start, end) for other, start, end in stays if str(other) == who]
        ends = [end for start, end in own if start <= when <= end]
        assert dated >= max(ends) and dated in {end for _, end in own} if ends else dated == when
        assert source is TWO_FILES or dated == max(ends, default=when)


def test_admissions_without_any_discharge_move_nothing():
    write_tables([("a", 10, 15)], [("a", 12, "401.9")])
    found = read_source(TABLES | {"events": TABLES["events"][:2]})
    assert (found.days("icd9:401.9"), found.notes) == ([12], [])


def test_admissions_and_discharges_among_other_codes_make_stays_too():
    write_tables([("a", 0, 0)], [])
    events = [(10, "event", "admission"), (12, "icd9", "401.9"), (15, "event", "discharge")]
    write_csv("events.csv", "id,date,system,code", [("a", day(when), *code) for when, *code in events])
    found = read_source(events={"system": None, "system_column": "system"})
    assert [record[1:3] for record in found.records] == [(10, ADMISSION), (15, DISCHARGE), (15, "icd9:401.9")]


@pytest.mark.parametrize("outcome", [ADMISSION, "icd9:714.0"])
def test_an_outcome_with_no_date_or_in_an_unfinished_stay_makes_no_control(outcome):
    history = [(who, when, "401.9") for who in "abc" for when in (-9, 800)]
    write_tables(
        [("a", 10, 15), ("b", None, 5), ("b", 10, None)], [*history, ("a", 11, "714.0"), ("b", 11, "714.0")]
    )
    made = cohort(source=TABLES, outcome={"codes": outcome})
    assert {who: label for who, (_, label, _) in rows(made).items()} == {"a": True, "c": False}
    assert left_out(made)["an outcome or excluded record with no usable date or code"] == 1


@pytest.mark.parametrize(
    ("least", "labels"), [(1, {"after": False, "case": True, "other": False}), (2, {"other": False})]
)
def test_an_unfinished_stay_after_the_horizon_leaves_nobody_out(least, labels):
    admitted = {"within": 365, "after": 366, "case": 500}
    write_tables(
        [("other", 1, 2), *((who, when, None) for who, when in admitted.items())],
        [
            *((who, when, "401.9") for who in [*admitted, "other"] for when in (-9, 900)),
            *((who, when, "714.0") for who, when in [*admitted.items(), ("case", 30)]),
            *(("ill", when, "714.0") for when in (-9, -5)),
        ],
    )
    made = cohort(source=TABLES, outcome={"codes": "icd9:714.0", "min_records": least})
    assert {who: label for who, (_, label, _) in rows(made).items()} == labels


def test_omop_follows_the_visit_id_and_else_the_date():
    write_csv("person.csv", "person_id,year_of_birth", [(1, 1950)])
    visits = [
        (1, 9201, 10, 15, 0),
        (2, 9202, 12, 30, 0),
        (3, 77, 40, 45, 0),
        (4, 262, 60, 50, 0),
        (5, 9201, 70, 72, 32220),
    ]
    write_csv(
        "visit_occurrence.csv",
        "person_id,visit_occurrence_id,visit_concept_id,visit_start_date,visit_end_date,visit_type_concept_id",
        [(1, visit, kind, day(start), day(end), type_) for visit, kind, start, end, type_ in visits],
    )
    write_csv("concept_ancestor.csv", "ancestor_concept_id,descendant_concept_id", [(9201, 77)])
    moves = {(9, 1): 15, (20, 1): 20, (12, 2): 15, (16, 2): 16, (41, ""): 45, (55, 4): 60, (69, 5): None}
    write_csv(
        "condition_occurrence.csv",
        "person_id,condition_start_date,visit_occurrence_id,condition_concept_id",
        [(1, day(when), visit, 5) for when, visit in moves],
    )
    header = "person_id,drug_exposure_start_date,drug_concept_id,days_supply,quantity"
    write_csv(
        "drug_exposure.csv", header, [(1, day(11), 9, 30, 1), (1, day(12), 9, 30, 1), (1, day(12), 9, 30, -1)]
    )
    found = read_source({"format": "omop", "path": "."})
    assert found.days("omop:5") == sorted(filter(None, moves.values()))
    assert (found.days(ADMISSION), found.days(DISCHARGE)) == ([10, 40, 60, 70], [15, 45, 60])
    assert (found.days("drug:9"), found.counts[HIDDEN]) == ([15], 1)


def test_synthea_takes_its_inpatient_encounters():
    write_csv("patients.csv", "Id,BIRTHDATE,DEATHDATE,GENDER", [("a", "1950-01-01", "", "F")])
    write_csv(
        "encounters.csv",
        "Id,START,STOP,PATIENT,ENCOUNTERCLASS",
        [
            (visit, f"{day(start)}T08:00:00Z", f"{day(end)}T17:00:00Z", "a", kind)
            for visit, start, end, kind in (("f0-a", 10, 15, "inpatient"), ("f0-b", 20, 25, "wellness"))
        ],
    )
    conditions = [(day(9), "a", "f0-a", 59621000), (day(20), "a", "f0-b", 59621000)]
    write_csv("conditions.csv", "START,PATIENT,ENCOUNTER,CODE", conditions)
    found = read_source({"format": "synthea", "path": "."}, timed=True)
    assert [(when, code, hour) for _, when, code, _, hour in found.records] == [
        (10, ADMISSION, 8),
        (15, DISCHARGE, 17),
        (15, "snomed:59621000", 17),
        (20, "snomed:59621000", None),
    ]


def test_desynpuf_has_stand_ins_for_blank_dates_and_one_stay_for_a_claims_segments():
    header = "DESYNPUF_ID,BENE_BIRTH_DT,BENE_DEATH_DT,BENE_SEX_IDENT_CD"
    write_csv("DE1_0_2009_Beneficiary_Summary_File_Sample_1.csv", header, [("A", 19400101, "", 1)])
    claims = [
        (1, 20090110, 20090112, 20090109, 20090115),
        (1, "", "", 20090113, 20090115),
        (2, 20090120, 20090125, "", ""),
    ]
    header = "DESYNPUF_ID,ICD9_DGNS_CD_1,CLM_ID,CLM_FROM_DT,CLM_THRU_DT,CLM_ADMSN_DT,NCH_BENE_DSCHRG_DT"
    write_csv("Inpatient_Claims.csv", header, [("A", "4280", *claim) for claim in claims])
    write_csv("Carrier_Claims.csv", "DESYNPUF_ID,CLM_THRU_DT,ICD9_DGNS_CD_1", [("A", 20090121, "4019")])
    found = read_source({"format": "desynpuf", "path": "."})
    assert (found.days(ADMISSION), found.days(DISCHARGE)) == ([9, 20], [15, 25])
    assert (found.days("icd9:428.0"), found.days("icd9:401.9")) == ([15, 15, 25], [25])


@pytest.mark.parametrize(
    "stay",
    [
        [(10, "HOSPITAL_ADMISSION//URGENT", None, 7), (15, "HOSPITAL_DISCHARGE//HOME", None, 7)],
        [(10, "ADMISSION//CARDIAC", None, None), (15, "DISCHARGE", None, None)],
        [(10, "Visit/IP", 15, None), (2, "Visit/OP", 30, None)],
        [(10, "Visit//ERIP//start", None, 7), (15, "Visit//ERIP//end", None, None)],
        [(10, "MIMIC_IV_Admission/URGENT", 15, 7), (15, "MIMIC_IV_Discharge_Location/HOME", None, 7)],
    ],
    ids=lambda stay: stay[0][1],
)
@pytest.mark.parametrize("timed", [False, True])
def test_meds_keeps_a_stays_own_times_only_for_timed_cutoffs_and_never_for_its_billing(stay, timed):
    care = [
        (11, code, None, None) for code in ("LAB//na", "ICD9CM/428.0", "ICD9Proc/39.61", "ICU_ADMISSION//M")
    ]
    frame = pd.DataFrame([*stay, *care], columns=["time", "code", "end", "visit_id"]).assign(subject_id=1)
    for column in ("time", "end"):
        frame[column] = pd.Timestamp(day(0)) + pd.to_timedelta(frame[column].astype(float) + 0.5, "D")
    Path("data").mkdir()
    frame.to_parquet("data/0.parquet")
    found = read_source({"format": "meds", "path": "."}, timed)
    assert (found.days(ADMISSION), found.days(DISCHARGE)) == ([10], [15])
    assert found.days("icd9:428.0") == found.days("icd9proc:39.61") == [15]
    assert found.days("lab:na") == found.days("other:icu_admission/M") == [11 if timed else 15]
    assert ("keep their own times" in "".join(found.notes)) == timed


def test_a_discharge_outlives_an_admission_that_is_dated_before_birth():
    write_tables([("a", -39_811, 15), ("a", 20, 22)], [("a", 12, "401.9")])
    assert read_source(TABLES).days(DISCHARGE) == [15, 22]


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "-08:00", "Asia/Tokyo"])
@pytest.mark.parametrize("format_", ["omop", "meds", "mimic", "synthea"])
def test_a_stay_in_zoned_parquet_keeps_its_days_as_written(format_, zone):
    start, end = (
        pd.Timestamp(day(n)).replace(hour=hour).tz_localize(zone) for n, hour in ((10, 2), (15, 22))
    )
    tables = {
        "omop": {
            "person": {"person_id": 1, "year_of_birth": 1950},
            "condition_occurrence": {
                "person_id": 1,
                "condition_start_date": start,
                "condition_concept_id": 5,
            },
            "visit_occurrence": {"person_id": 1, "visit_concept_id": 9201}
            | {"visit_start_datetime": start, "visit_end_datetime": end},
        },
        "meds": {"data": {"subject_id": 1, "time": start, "code": "Visit/IP", "end": end}},
        "mimic": {
            "patients": {"subject_id": 1, "gender": "F", "anchor_year": 2008, "anchor_age": 50},
            "admissions": {"subject_id": 1, "hadm_id": 7, "admittime": start, "dischtime": end},
            "diagnoses_icd": {"subject_id": 1, "hadm_id": 7, "icd9_code": "4019"},
        },
        "synthea": {
            "patients": {"id": "a", "birthdate": "1950-01-01", "deathdate": "", "gender": "F"},
            "encounters": {
                "id": "e",
                "patient": "a",
                "start": start,
                "stop": end,
                "encounterclass": "inpatient",
            },
            "conditions": {"patient": "a", "start": start, "code": "59621000"},
        },
    }
    for name, row in tables[format_].items():
        pd.DataFrame([row]).to_parquet(f"{name}.parquet")
    found = read_source({"format": format_, "path": "."})
    assert sorted(record.day for record in found.records) == [10, 15, 15]


def test_each_file_of_a_table_has_its_own_zone():
    write_tables([], [("a", 0, "401.9")])
    for place, zone in enumerate([None, "America/Los_Angeles", "Asia/Tokyo"]):
        when = pd.to_datetime([f"{day(place)} 02:00", f"{day(place)} 22:00"]).tz_localize(zone)
        pd.DataFrame({"id": "a", "date": when, "code": "401.9"}).to_parquet(f"{place}.parquet")
    assert read_source(events={"path": "*.parquet"}).days("icd9:401.9") == [0, 0, 1, 1, 2, 2]
