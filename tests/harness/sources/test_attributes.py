import math
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import EVENTS, LANDMARK, OUTCOME, PATIENTS, cohort, rows, three_patients, write_csv, write_study

import harness
from builders import public_data
from harness import BadInput
from harness.cohorts.records import open_records
from harness.cohorts.study import read_study
from harness.sources.database import open_database
from harness.sources.events.scans import select
from harness.sources.parsing.days import date_of


def described(source):
    """Each patient's attributes, as {code: value} with the day in the code where there is one, and the strata."""
    with open_database() as database, open_records(database, read_study({"source": source})) as records:
        events, ids, found = records.events, records.patients.ids.tolist(), {}
        for scans in filter(None, (events.dated, events.timeless)):
            for patient, code, day, value in records.database.rows(
                f"FROM {select(scans, 'patient', 'code', 'day', 'value')}"
            ):
                if (code := events.codes[code]).startswith("attr:"):
                    when = f" {date_of(day)}" if scans is events.dated else ""
                    found.setdefault(ids[patient], {})[code + when] = (
                        None if value is None or math.isnan(value) else value
                    )
        strata = records.patients.strata
        return found, {name: dict(zip(ids, cells.tolist(), strict=True)) for name, cells in strata.items()}


def tables(header, people, **keys):
    write_csv("patients.csv", header, people)
    write_csv("events.csv", "id,date,code", [(people[0][0], "2008-03-04", "401.9")])
    return {"patients": {"path": "patients.csv", "patient": "id"} | keys, "events": [EVENTS]}


CELLS = {
    " Yes": {"attr:x=yes": None},
    "Ex  smoker": {"attr:x=ex smoker": None},
    "27.5": {"attr:x": 27.5},
    "31": {"attr:x": 31},
    "-2": {"attr:x": -2},
    "0": {"attr:x=0": None, "attr:x": 0},
    "2.0": {"attr:x=2": None, "attr:x": 2},
    "01106": {"attr:x=01106": None},
    "refused": {"attr:x=refused": None},
    "NA": None,
    "": None,
}


@settings(max_examples=6)
@given(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=8))
def test_a_cell_means_the_same_whoever_else_is_in_the_table(cells):
    found, _ = described(tables("id,X", list(enumerate(cells)), attributes="x"))
    assert found == {str(who): CELLS[cell] for who, cell in enumerate(cells) if CELLS[cell]}


def test_decimal_commas_and_columns_of_codes():
    people = [("a", "27,5", 26), ("b", "1.200,5", 5), ("c", "\uff12\uff15", "")]
    assert described(tables("id,bmi,state_code", people, attributes=["bmi", "state_code"]))[0] == {
        "a": {"attr:bmi": 27.5, "attr:state_code=26": None},
        "b": {"attr:bmi": 1200.5, "attr:state_code=5": None},
        "c": {"attr:bmi": 25},
    }


def test_a_stratum_has_one_spelling_and_methods_do_not_see_it():
    people = [("a", "White"), ("b", " white"), ("c", "White "), ("d", "N/A"), ("e", "2.0"), ("f", "2")]
    found, strata = described(tables("id,RACE", people, strata="race"))
    assert not found
    assert strata == {"race": {"a": "White", "b": "White", "c": "White", "d": "", "e": "2", "f": "2"}}


def test_only_the_earliest_row_of_a_patient_speaks():
    people = [("a", 2009, "yes"), ("a", 2008, "no"), ("a", 2008, "No"), ("b", 2008, ""), ("b", 2009, "yes")]
    source = tables("id,start,smoker", people, start="start", attributes="smoker", strata="smoker")
    found, strata = described(source)
    assert found == {"a": {"attr:smoker=no": None}}
    assert strata["smoker"]["b"] == ""
    with pytest.raises(BadInput, match='patient "a" that disagree on smoker'):
        described(tables("id,start,smoker", people, attributes="smoker"))


@pytest.mark.parametrize("key", ["attributes", "strata"])
@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ("ID", "identifies"),
        ("name", "identifies"),
        ("left", "after the cut-off"),
        ("died", "after"),
        ("seen", "dates"),
    ],
)
def test_a_column_that_tells_the_future_or_who_a_patient_is_is_refused(key, column, cause):
    people = [(who, f"person {who}", 2009, who % 2, "03/04/2009") for who in range(20)]
    with pytest.raises(BadInput, match=f'"{column}" cannot be an attribute or a stratum, as .*{cause}'):
        described(tables("id,name,left,died,seen", people, end="left", **{key: column}))


@pytest.mark.parametrize("column", ["vital_status", "Alive", "age at death", "cause_of_death", "death_year"])
def test_any_usual_name_of_a_death_is_refused_but_not_a_relatives(column):
    source = tables(f"id,{column},father_died", [("a", 1, "yes")], attributes=column)
    with pytest.raises(BadInput, match="after the cut-off"):
        described(source)
    described(source | {"patients": source["patients"] | {"attributes": "father_died"}})


def test_an_attribute_with_a_date_moves_neither_end_of_the_source():
    three_patients()
    facts = [(who, when, "race=white") for who in "abc" for when in ("1971-01-01", "2012-06-01")]
    write_csv("facts.csv", "id,date,code", facts)
    source = {"patients": PATIENTS, "events": [EVENTS, EVENTS | {"path": "facts.csv", "system": "attr"}]}
    assert rows(cohort(source=source))["a"][2] == [(13879, "attr:race=white", 1), (302, "icd9:401.9", 1)]
    for design in ({"horizon_days": 730}, {"min_history_days": 365}):
        with pytest.raises(BadInput, match="2010-01-30"):
            cohort(source=source, design=LANDMARK | design)
    shifted = write_study(source | {"shifted_dates": True}, design=LANDMARK | {"date": "first-visit"})
    with open_database() as database, open_records(database, read_study(shifted)) as records:
        assert [str(date_of(end)) for end in records.periods.end] == [
            "2009-05-20",
            "2010-01-30",
            "2008-02-14",
        ]


def test_attributes_do_not_change_who_is_in_the_cohort():
    three_patients(("b", "2008-01-01", "401.9"))
    pd.read_csv("patients.csv").assign(smoker=["yes", "no", ""], bmi=25).to_csv("patients.csv")
    made = cohort(patients={"attributes": ["smoker", "bmi"]}, design=LANDMARK | {"min_events": 2})
    assert [(who, events[-2:]) for who, (*_, events) in rows(made).items()] == [
        ("b", [(0, "attr:bmi", 1), (0, "attr:smoker=no", 1)])
    ]


def public(format_, folder, **patients):
    return {"format": format_, "path": public_data(folder), "patients": patients}


def test_omop_gives_names():
    person = [
        (1, 1950, 8527, "w", 7),
        (2, 1950, 0, "declined", 8),
        (3, 1950, 99, "", 9),
        (4, 1950, 0, "", ""),
    ]
    write_csv("person.csv", "person_id,year_of_birth,race_concept_id,race_source_value,care_site_id", person)
    write_csv(
        "concept.csv", "concept_id,vocabulary_id,concept_code,concept_name", [(99, "Race", "x", "Hmong")]
    )
    write_csv("care_site.csv", "care_site_id,care_site_name", [(7, "North"), (8, "South")])
    header = "person_id,condition_start_date,condition_concept_id"
    write_csv("condition_occurrence.csv", header, [(1, "2008-01-01", 5)])
    found, strata = described(
        {"format": "omop", "path": ".", "patients": {"strata": ["Race", "site"], "attributes": "race"}}
    )
    assert list(strata["Race"].values()) == ["White", "declined", "Hmong", ""]
    assert list(strata["site"].values()) == ["North", "South", "9", ""]
    assert found["3"] == {"attr:race=hmong": None}


def test_what_sums_up_a_year_of_desynpuf_is_known_from_its_end():
    header = "DESYNPUF_ID,BENE_BIRTH_DT,BENE_SEX_IDENT_CD,BENE_DEATH_DT,BENE_RACE_CD,SP_CHF"
    for year, flag, death in ((2008, 2, ""), (2009, 1, ""), (2010, 1, 20100301)):
        write_csv(f"DE1_0_{year}_Beneficiary_Summary.csv", header, [("a", 19400101, 1, death, 2, flag)])
    write_csv("Outpatient_Claims.csv", "DESYNPUF_ID,CLM_THRU_DT,ICD9_DGNS_CD_1", [("a", 20080304, 4019)])
    found, _ = described({"format": "desynpuf", "path": ".", "patients": {"attributes": ["race", "sp_chf"]}})
    assert {code for code in found["a"] if "=" in code} == {
        "attr:race=black",
        "attr:sp_chf=2 2008-12-31",
        "attr:sp_chf=1 2009-12-31",
    }


def test_mimic_has_race_and_insurance_in_its_admissions():
    source = public("mimic", "mimic-iv-demo", strata=["race", "gender"], attributes="insurance")
    stays = pd.read_csv(next(Path(source["path"]).rglob("admissions*")), dtype=str).sort_values("dischtime")
    found, strata = described(source)
    assert strata["race"] == stays.groupby("subject_id")["race"].first().to_dict()
    seen = {(who, *code.rsplit(" ", 1)) for who, own in found.items() for code in own}
    insurance = "attr:insurance=" + stays["insurance"].str.lower()
    assert {(who, code) for who, code, _ in seen} == {*zip(stays["subject_id"], insurance, strict=True)}
    assert {(who, day) for who, _, day in seen} <= {
        *zip(stays["subject_id"], stays["dischtime"].str[:10], strict=True)
    }
    with pytest.raises(BadInput, match='Did you mean "insurance"'):
        described(source | {"patients": {"strata": "insurence"}})


def test_a_static_code_of_meds_that_is_a_stratum_is_hidden_from_methods():
    facts = [
        (1, None, "SITE//North"),
        (1, None, "EYES//blue"),
        (2, None, "SITE//South"),
        (1, "2008-03-04", "ICD9CM//401.9"),
    ]
    Path("data").mkdir()
    pd.DataFrame(facts, columns=["subject_id", "time", "code"]).astype({"time": "M8[us]"}).to_parquet(
        "data/0.parquet"
    )
    found, strata = described({"format": "meds", "path": ".", "patients": {"strata": "site"}})
    assert strata == {"site": {"1": "North", "2": "South"}}
    assert found == {"1": {"attr:EYES//blue": None}}


def test_a_format_takes_more_tables_and_its_own_columns():
    write_csv(
        "ehr/patients.csv", "Id,BIRTHDATE,DEATHDATE,GENDER,COUNTY", [("a", "1950-01-01", "", "F", "Essex")]
    )
    write_csv("ehr/conditions.csv", "START,PATIENT,CODE", [("2008-12-30", "a", 38341003)])
    write_csv("events.csv", "id,date,code", [("a", "2009-12-31", "714.0")])
    source = {"format": "synthea", "path": "ehr", "patients": {"attributes": "county"}, "events": [EVENTS]}
    assert rows(cohort(source=source, outcome=OUTCOME | {"one_icd_version": True})) == {
        "a": ("2008-12-31", True, [(1, "snomed:38341003", 1), (0, "attr:county=essex", 1)])
    }
    for patients, message in (
        (PATIENTS, "takes only attributes and strata"),
        ({"attributes": "healthcare_expenses"}, "over a whole life"),
        ({"strata": "country"}, 'Did you mean "COUNTY"'),
    ):
        with pytest.raises(BadInput, match=message):
            cohort(source=source | {"patients": patients})


def test_a_stratum_may_be_a_sparse_column_called_value():
    three_patients()
    people = pd.read_csv("patients.csv").assign(value=pd.arrays.SparseArray([0, 1, 0]))
    source = {"patients": {"frame": people, "patient": "id", "strata": "value"}, "events": [EVENTS]}
    made = harness.cohort({"source": source, "outcome": OUTCOME, "design": LANDMARK})
    assert made.strata["value"].tolist() == ["0", "1"]
