import random
import re
from pathlib import Path

import pandas as pd
import pytest
from public_cohorts import read, synthea_onsets
from studies import EVENTS, LANDMARK, OBSERVED, PATIENTS, cohort, day, everything, left_out, rows, write_csv

from builders import public_data
from harness import BadInput
from harness.sources.database import Database

CODES = {1: "714.0", 2: "401.9", 3: "011.7", 4: "V43.65", 5: "E849.0", 6: "250.00"}


@pytest.fixture
def same_people():
    """Writes one population as tables, OMOP and MEDS, and gives the sources."""
    draw = random.Random(0)
    people = [
        (who, day(-draw.randrange(15_000, 17_000)), draw.choice("FM"), day(500) if who % 9 == 0 else None)
        for who in range(1, 121)
    ]
    diagnoses = [(1, day(-900), 2), (1, day(900), 2)]
    diagnoses += [
        (draw.randint(1, 120), day(draw.randint(-900, 900)), draw.randint(1, 6)) for _ in range(500)
    ]
    drugs = [(draw.randint(1, 120), day(draw.randint(-900, 900)), draw.choice([7, 28])) for _ in range(100)]

    write_csv("patients.csv", "id,birth,sex,death,start,end", [(*row, day(-900), day(900)) for row in people])
    write_csv("events.csv", "id,date,code", [(who, when, CODES[code]) for who, when, code in diagnoses])
    write_csv("drugs.csv", "id,date,days,code", [(*row, "M01AB") for row in drugs])
    drug_table = EVENTS | {"path": "drugs.csv", "system": "atc", "amount": "days"}

    write_csv(
        "omop/PERSON.csv",
        "person_id,year_of_birth,month_of_birth,day_of_birth,gender_concept_id",
        [
            (who, born.year, born.month, born.day, 8507 if sex == "M" else 8532)
            for who, born, sex, _ in people
        ],
    )
    write_csv("omop/death.csv", "person_id,death_date", [(who, died) for who, *_, died in people if died])
    write_csv(
        "omop/observation_period.csv",
        "person_id,observation_period_start_date,observation_period_end_date",
        [(who, day(start), day(end)) for who, *_ in people for start, end in ((-900, -9), (-8, 900))],
    )
    write_csv(
        "omop/condition_occurrence/part-1.csv",
        "person_id,condition_start_date,condition_source_concept_id,condition_concept_id,condition_source_value",
        [(*row, 0, CODES[row[2]]) for row in diagnoses],
    )
    header = "person_id,drug_exposure_start_date,days_supply,drug_concept_id"
    write_csv("omop/drug_exposure.csv", header, [(*row, 9) for row in drugs])
    concepts = [(9, "ATC", "M01AB"), *((concept, "ICD9CM", code) for concept, code in CODES.items())]
    write_csv("omop/concept.csv", "concept_id,vocabulary_id,concept_code", concepts)

    write_meds(
        [(who, born, "MEDS_BIRTH", None) for who, born, _, _ in people]
        + [(who, None, f"GENDER//{sex}", None) for who, _, sex, _ in people]
        + [(who, died, "MEDS_DEATH", None) for who, *_, died in people if died]
        + [
            (who, when, f"DIAGNOSIS//ICD//9//{CODES[code].replace('.', '')}", 3)
            for who, when, code in diagnoses
        ]
        + [(who, when, "ATC/M01AB", days) for who, when, days in drugs]
    )
    tables = {"patients": PATIENTS | OBSERVED, "events": [EVENTS, drug_table]}
    return tables, {"format": "omop", "path": "omop"}, {"format": "meds", "path": "meds"}


def write_meds(rows):
    frame = pd.DataFrame(rows, columns=["subject_id", "time", "code", "numeric_value"])
    frame = frame.astype({"time": "datetime64[us]", "numeric_value": "float32"})
    for split, shard in frame.groupby(frame.subject_id % 2):
        Path(f"meds/data/{split}").mkdir(parents=True)
        shard.to_parquet(f"meds/data/{split}/0.parquet")
    Path("meds/metadata").mkdir()
    frame[["code"]].to_parquet("meds/metadata/codes.parquet")


@pytest.mark.parametrize(
    "design", [LANDMARK, {"kind": "case-control", "controls": 2, "match": ["age", "sex"]}]
)
def test_the_same_people_as_tables_omop_and_meds_give_the_same_cohort(same_people, design):
    tables, omop, meds = (everything(cohort(source=source, design=design)) for source in same_people)
    assert len(tables[0]) > 40
    assert tables == omop == meds


def test_no_join_compares_every_row_with_every_other(same_people, monkeypatch):
    plans, run = [], Database.run

    def explained(database, sql):
        if sql.startswith(("CREATE TABLE", "COPY")):
            plans.append(database.rows(f"EXPLAIN (FORMAT json) {sql}")[0][1])
        run(database, sql)

    monkeypatch.setattr(Database, "run", explained)
    for source in same_people:
        cohort(source=source)
    assert set(re.findall(r'"name": "(\w+_JOIN|CROSS_PRODUCT)"', "".join(plans))) <= {
        "HASH_JOIN",
        "POSITIONAL_JOIN",
    }
    assert any("HASH_JOIN" in plan for plan in plans)


def test_omop_needs_none_of_its_optional_tables_and_columns():
    write_csv("person.csv", "person_id,year_of_birth", [(1, 1958)])
    conditions = [(1, day(0), 11, "4019"), (1, day(0), 0, "local"), (1, day(365), 12, "7140")]
    header = "person_id,condition_start_date,condition_concept_id,condition_source_value"
    write_csv("condition_occurrence.csv", header, conditions)
    made = cohort(source={"format": "omop", "path": "."}, outcome={"codes": ["omop:12"]})
    assert made.labelled.histories.codes == ("omop:11", "source:local")
    assert made.labelled.histories.age == pytest.approx([50.5], abs=0.01)
    made = cohort(source={"format": "omop", "path": ".", "system": "icd9"})
    assert "icd9:401.9" in made.labelled.histories.codes and made.labelled.labels.all()


def test_omop_prefers_the_recorded_icd_code_unless_standard_concepts_are_asked_for(caplog):
    write_csv("person.csv", "person_id,year_of_birth", [(1, 1958)])
    concepts = [(1, "SNOMED", "38341003"), (2, "ICD10CM", "I10"), (3, "SNOMED", "69896004")]
    write_csv("concept.csv", "concept_id,vocabulary_id,concept_code", concepts)
    header = "person_id,condition_start_date,condition_concept_id,condition_source_concept_id"
    write_csv("condition_occurrence.csv", header, [(1, day(0), 1, 2), (1, day(365), 3, 0)])
    for system, code in (("standard", "snomed:38341003"), (None, "icd10:I10")):
        made = cohort(
            source={"format": "omop", "path": ".", "system": system}, outcome={"codes": "snomed:69896004"}
        )
        assert made.labelled.histories.codes == (code,)
        assert ("Conditions are coded in icd10, snomed" in caplog.text) == (system is None)


def write_omop(conditions):
    """Concept 1 is heart failure, and 2 its descendant. Everybody has hypertension first."""
    people = range(1, 9)
    write_csv(
        "person.csv",
        "person_id,year_of_birth,death_datetime",
        [(w, 1958, "2009-03-01 10:00" * (w == 8)) for w in people],
    )
    write_csv(
        "observation_period.csv",
        "person_id,observation_period_start_date,observation_period_end_date",
        [(who, day(-9), "2009-03-01" if who == 8 else day(400)) for who in people],
    )
    concepts = ['1\tSNOMED\t84114007\t"Heart" failure', "2\tSNOMED\t42343007\tCHF", "3\tICD10CM\tI50.9\tHF"]
    concepts += [
        "4\tICD9CM\t428.0\tCHF",
        "5\tSNOMED\t38341003\tHigh",
        "6\tICD10CM\tZ94.1\tGraft",
        "7\tSNOMED\t415684004\tRuled out",
    ]
    Path("CONCEPT.csv").write_text(
        "\n".join(["concept_id\tvocabulary_id\tconcept_code\tconcept_name", *concepts])
    )
    write_csv("concept_ancestor.csv", "ancestor_concept_id,descendant_concept_id", [(1, 2)])
    header = "person_id,condition_start_date,condition_concept_id,condition_source_concept_id"
    header += ",condition_status_concept_id"
    write_csv("condition_occurrence.csv", header, [*((who, day(0), 5, 0, 0) for who in people), *conditions])


@pytest.mark.parametrize("code", ["snomed:84114007", "omop:1"])
def test_an_omop_outcome_is_found_by_its_concept_and_descendants(code):
    sources = {1: (1, 3, 0), 2: (2, 4, 32902), 3: (1, 0, ""), 4: (1, 3, 32892), 5: (1, 3, 7), 6: (1, 3, 0)}
    write_omop([(who, day(9), *ids) for who, ids in sources.items()])
    header = "person_id,observation_date,observation_concept_id,observation_source_concept_id"
    write_csv("observation.csv", header, [(6, day(0), 99, 6), (7, day(0), 98, 0)])
    header = "person_id,drug_exposure_start_date,drug_exposure_end_date,days_supply,quantity,drug_concept_id"
    write_csv(
        "drug_exposure.csv",
        header,
        [(7, day(-1), day(12), "", 1, 9), (7, day(-2), "", -30, "", 9), (7, day(-3), "", 30, -1, 9)],
    )
    made = cohort(
        source={"format": "omop", "path": "."},
        outcome={"codes": code, "exclude": "icd10:Z94.1", "one_icd_version": True},
    )
    assert {who: label for who, (_, label, _) in rows(made).items()} == dict.fromkeys(
        "123", True
    ) | dict.fromkeys("4578", False)
    assert rows(made)["7"][2] == [(1, "drug:9", 14), (0, "other:omop/98", 1), (0, "snomed:38341003", 1)]
    assert (
        left_out(made)["record of a diagnosis that was ruled out"]
        == left_out(made)["record that reverses a claim"]
        == 2
    )


def test_an_icd_list_that_misses_records_of_the_same_omop_concept_is_refused():
    write_omop([(1, day(9), 1, 3, 0), (2, day(9), 1, 0, 0)])
    with pytest.raises(BadInput, match='Add "snomed:84114007"'):
        cohort(source={"format": "omop", "path": "."}, outcome={"codes": "icd10:I50"})


def test_only_a_meds_diagnosis_is_a_visit():
    facts = ["SNOMED/184099003", "Gender/F", "Race/5"]
    later = [
        (-50, "Visit/OP"),
        (-40, "LOINC//2160-0//mg"),
        (-30, "ED_OUT"),
        (0, "ICD9CM//4019//start"),
        (365, "ICD9CM/714.0"),
    ]
    write_meds(
        [(1, day(-14_610), code, None) for code in facts] + [(1, day(when), code, 1) for when, code in later]
    )
    made = cohort(source={"format": "meds", "path": "meds"}, design=LANDMARK | {"date": "first-visit"})
    histories = made.labelled.histories
    assert rows(made)["1"][:2] == ("2008-12-31", True)
    assert histories.codes == (
        "attr:Race/5",
        "icd9:401.9",
        "measurement:loinc/2160-0//mg",
        "other:meds/ED_OUT",
        "other:visit/OP",
    )
    assert (histories.age.tolist(), histories.sex.tolist()) == ([40], [0])


def test_synthea_names_each_rows_system():
    write_csv("patients.csv", "Id,BIRTHDATE,DEATHDATE,GENDER", [("a", "1950-01-01", "", "F")])
    conditions = [(day(0), "a", "http://snomed.info/sct", "59621000"), (day(365), "a", "ICD10", "I50.9")]
    write_csv("conditions.csv", "START,PATIENT,SYSTEM,CODE", conditions)
    write_csv(
        "procedures.csv", "START,PATIENT,SYSTEM,CODE", [(f"{day(0)}T10:00:00Z", "a", "SNOMED-CT", "73761001")]
    )
    made = cohort(
        source={"format": "synthea", "path": "."},
        outcome={"codes": "icd10:I50", "among": "snomed:73761001", "one_icd_version": True},
    )
    assert rows(made) == {
        "a": ("2008-12-31", True, [(0, "procedure:73761001", 1), (0, "snomed:59621000", 1)])
    }


def test_a_meds_row_with_no_time_is_an_attribute_but_makes_no_history():
    write_meds(
        [(who, None, "SMOKER", None) for who in (1, 2)]
        + [(1, day(-5), "LAB//na", 140), (1, day(400), "LAB//na", 141), (2, day(5), "ICD9CM/714.0", None)]
    )
    made = cohort(source={"format": "meds", "path": "meds"})
    assert rows(made) == {"1": ("2008-12-31", False, [(5, "lab:na", 1), (0, "attr:SMOKER", 1)])}
    assert left_out(made)["no event in the history (min_events)"] == 1


def test_mimic_iii_dates_a_stay_by_its_discharge_and_caps_hidden_ages():
    write_csv(
        "PATIENTS.csv", "SUBJECT_ID,GENDER,DOB,DOD", [(1, "F", "1850-01-01 00:00:00", "2150-07-09 00:00:00")]
    )
    stays = [(1, 10, "2150-07-02 12:00:00"), (1, 11, "2150-07-10 01:00:00")]
    write_csv("ADMISSIONS.csv", "SUBJECT_ID,HADM_ID,DISCHTIME", stays)
    write_csv("DIAGNOSES_ICD.csv", "SUBJECT_ID,HADM_ID,ICD9_CODE", [(1, 10, "0389"), (1, 11, "7140")])
    write_csv("PRESCRIPTIONS.csv", "SUBJECT_ID,HADM_ID,STARTDATE,DRUG", [(1, 11, "2150-07-03", "Naproxen")])
    made = cohort(source={"format": "mimic", "path": "."}, design={"kind": "next-disease"})
    assert rows(made) == {"1": ("2150-07-09", True, [(7, "event:discharge", 1), (7, "icd9:038.9", 1)])}
    assert made.labelled.histories.age == pytest.approx([91], abs=0.1)
    assert made.shifted_dates and not made.simulated


def test_desynpuf_observes_a_patient_in_the_years_of_their_files():
    header = "DESYNPUF_ID,BENE_BIRTH_DT,BENE_DEATH_DT,BENE_SEX_IDENT_CD"
    write_csv(
        "DE1_0_2008_Beneficiary_Summary_File_Sample_1.csv", header, [(who, 19400101, "", 1) for who in "AB"]
    )
    write_csv("DE1_0_2009_Beneficiary_Summary_File_Sample_1.csv", header, [("A", 19400101, "", 1)])
    claims = [("A", 20081230, "4019", "OTHER"), ("B", 20081230, "4019", "")]
    header = "DESYNPUF_ID,CLM_THRU_DT,ICD9_DGNS_CD_1,LINE_ICD9_DGNS_CD_1"
    write_csv(
        "DE1_0_2008_to_2010_Carrier_Claims_Sample_1A.csv", header, [*claims, ("A", 20100101, "7140", "")]
    )
    header = "DESYNPUF_ID,SRVC_DT,PROD_SRVC_ID,DAYS_SUPLY_NUM"
    write_csv(
        "DE1_0_2008_to_2010_Prescription_Drug_Events_Sample_1.csv", header, [("A", 20081231, "0024", 30)]
    )
    made = cohort(source={"format": "desynpuf", "path": "."})
    assert rows(made) == {"A": ("2008-12-31", False, [(1, "icd9:401.9", 1), (0, "ndc:00000000024", 30)])}
    assert left_out(made)["lost to follow-up"] == 1
    assert made.simulated and made.labelled.histories.sex.tolist() == [1]


def test_synthea_agrees_with_pandas_on_the_public_files():
    folder = public_data("synthea-10k")
    people, conditions, onset = read(folder, "patients*"), read(folder, "conditions*"), synthea_onsets(folder)
    kept = set(conditions.patient[conditions.start <= "2008-12-31"])
    kept -= {*people.id[people.deathdate < "2008-12-31"], *onset.index[onset <= "2008-12-31"]}
    made = cohort(source={"format": "synthea", "path": str(folder)}, outcome={"codes": ["snomed:88805009"]})
    assert {who: label for who, (_, label, _) in rows(made).items()} == {
        who: onset.get(who, "9999") < "2010" for who in kept
    }


def test_a_standard_concept_in_a_list_excuses_no_missed_icd_version():
    write_omop([(1, day(9), 2, 3, 0), (2, day(9), 2, 4, 0)])
    Path("concept_ancestor.csv").unlink()
    with pytest.raises(BadInput, match="has no icd9 code"):
        cohort(source={"format": "omop", "path": "."}, outcome={"codes": ["snomed:84114007", "icd10:I50"]})


def test_an_omop_observation_that_answers_no_makes_no_case():
    write_omop([])
    header = "person_id,observation_date,observation_concept_id,value_as_concept_id"
    write_csv("observation.csv", header, [(1, day(9), 1, 4188539), (2, day(9), 1, 4188540)])
    made = rows(cohort(source={"format": "omop", "path": "."}, outcome={"codes": "omop:1"}))
    assert [who for who, (_, label, _) in made.items() if label] == ["1"]


def test_a_meds_outcome_with_no_time_makes_no_control():
    visits = [(who, day(when), "ICD//9//4019", None) for who in (1, 2) for when in (-5, 400)]
    write_meds([*visits, (2, None, "DIAGNOSIS//ICD9CM//714.0", None), (1, day(400), "ICD9CM/714.0", None)])
    assert list(rows(cohort(source={"format": "meds", "path": "meds"}))) == ["1"]
