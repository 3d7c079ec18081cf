import json
from datetime import date
from pathlib import Path

import pytest
from studies import EVENTS, LANDMARK, OUTCOME, PATIENTS, cohort, rows, three_patients, write_csv, write_study

from builders import ROOT
from harness import BadInput
from harness.cohorts.settings import Design, Study
from harness.cohorts.study import read_study

MIMIC = {"format": "mimic", "path": "."}


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"design": LANDMARK | {"gap_day": 1}}, r'\[design\] has no key "gap_day". Did you mean "gap_days"'),
        ({"events": {"system": None, "sistem": "icd9"}}, 'no key "sistem". Did you mean "system"'),
        ({"events": {"system": None}}, "needs system, or else system_column"),
        ({"outcome": {"codes": ["icd10:I25-I20"]}}, "the lower first"),
        ({"events": {"sql": "FROM x"}}, "either path or sql"),
        ({"events": {"code": "d*"}}, 'code takes in the column "date"'),
        ({"source": {"patients": PATIENTS, "events": EVENTS}}, "with two brackets"),
        ({"source": {"format": "omop"}}, 'omop format takes path = "folder"'),
        ({"source": {"format": "omop", "path": "."}}, 'has no table "person"'),
        ({"source": {"format": "omop", "path": "~no-such-user"}}, "no folder .*~no-such-user"),
        ({"events": {"path": "~no-such-user/*.csv"}}, "No file matches .*~no-such-user"),
        ({"design": LANDMARK | {"min_records": 2}}, r"It belongs in \[outcome\]"),
        ({"design": {"kind": "case control"}}, 'Did you mean "case-control"'),
        ({"design": LANDMARK | {"horizon_days": None}}, "a landmark design needs horizon_days"),
        ({"design": LANDMARK | {"controls": 4}}, "controls is for case-control designs"),
        ({"design": LANDMARK | {"date": 2008}}, "is not a day such as"),
        ({"design": LANDMARK | {"gap_days": -1}}, "design.gap_days cannot be -1"),
        ({"design": LANDMARK | {"date": date(1900, 1, 1)}}, "leaves no patient.*records run from 2008-02-14"),
        ({"design": None}, r"needs \[design\]"),
        ({"outcome": None}, r"needs codes in \[outcome\]"),
        ({"outcome": {"codes": ["714.0"]}}, "needs its system"),
        ({"outcome": {"codes": ["icd9:741.0"]}}, '"icd9:741.0" matches no code.*icd9:714.0'),
        ({"outcome": {"codes": ["icd:714.0"]}}, 'Did you mean "icd9"'),
        ({"source": MIMIC}, "shifted for each patient"),
        ({"source": MIMIC, "design": {"kind": "case-control"}}, "shifted for each patient"),
    ],
)
def test_a_fault_gets_one_message_that_names_it(study, message):
    three_patients()
    with pytest.raises(BadInput, match=message) as raised:
        cohort(**study)
    assert "\n" not in str(raised.value)


def test_a_file_that_is_not_toml_is_named_with_its_line():
    Path("study.toml").write_text('[source]\npath = "C:\\data"\n')
    with pytest.raises(BadInput, match=r"study.toml is not valid TOML.*line 2.*single quotes"):
        read_study("study.toml")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        pytest.param("x = " + "[" * 5000 + "]" * 5000, "more than 32 deep", id="lists"),
        pytest.param("x = " + "{x = " * 5000 + "1" + "}" * 5000, "more than 32 deep", id="tables"),
        pytest.param("version" + ".x" * 100_000 + " = 1", "more than 32 deep", id="dotted key"),
        pytest.param("[x" + '."x"' * 100_000 + "]", "more than 32 deep", id="dotted header"),
        pytest.param("version = {x" + ".x" * 2000 + " = 1}", "more than 32 deep", id="inline dotted key"),
        pytest.param("version = " + "9" * 5000, "beyond 64 bits", id="decimal"),
        pytest.param("version = 0x" + "f" * 5000, "beyond 64 bits", id="hexadecimal"),
    ],
)
def test_a_file_that_is_too_deep_or_holds_a_huge_number_is_refused(line, message):
    path = write_study()
    path.write_text(f"{path.read_text()}{line}\n")
    with pytest.raises(BadInput, match=f"^study.toml .*{message}"):
        read_study(path)


@pytest.mark.parametrize(
    "value", [2**63 - 1, 10**5000, "9" * 30, "9" * 5000], ids=["64 bits", "huge", "text", "huge text"]
)
def test_a_huge_number_for_any_key_of_the_design_gets_a_short_message(value):
    path = write_study(design={"kind": "case-control"})
    for key in Design.model_fields:
        with pytest.raises(BadInput, match=rf"^study.*\b{key}\b") as raised:
            read_study(path, {key: value})
        assert len(str(raised.value)) < 250


def test_the_largest_counts_that_are_allowed_do_not_overflow():
    three_patients()
    design = {"kind": "case-control", "controls": 10**9, "min_history_days": 0, "history_days": 100_000}
    assert cohort(design=design | {"max_age": 150}).patient.tolist() == ["a", "b"]
    assert not cohort(outcome=OUTCOME | {"min_records": 10**9}).labelled.labels.any()


def test_overrides_replace_keys_of_the_design_and_may_be_text():
    path = write_study(design={"kind": "case-control", "match": ["age"], "history_days": 9})
    design = read_study(path, {"controls": "10", "match": "age,sex", "history_days": "none"}).design
    assert (design.controls, design.match, design.history_days) == (10, ["age", "sex"], None)
    with pytest.raises(BadInput, match='Did you mean "controls"'):
        read_study(path, {"control": 10})


def test_the_washout_is_a_year_only_where_an_old_disease_could_pass_for_new():
    designs = [
        LANDMARK,
        {"kind": "case-control"},
        LANDMARK | {"date": "first-visit"},
        {"kind": "next-disease"},
    ]
    paths = (write_study(design=design | {"min_history_days": None}) for design in designs)
    assert [read_study(path).design.washout_days for path in paths] == [365, 365, 0, 0]


def two_systems(*systems):
    three_patients()
    write_csv("other.csv", "id,date,code", [("b", "2008-01-01", "E11.9"), ("b", "2009-01-01", "1234")])
    return {
        "patients": PATIENTS,
        "events": [EVENTS, *(EVENTS | {"path": "other.csv", "system": s} for s in systems)],
    }


def test_only_icd_and_atc_match_by_prefix(caplog):
    made = cohort(source=two_systems("snomed"), outcome={"codes": ["icd9:71", "snomed:123"]})
    assert made.labelled.labels.ravel().tolist() == [True, False]
    assert made.labelled.target_codes == (("icd9:714.0",),)
    assert '"snomed:123" matches no code in the source. The nearest are snomed:1234' in caplog.text


def test_one_icd_version_is_refused_where_the_source_holds_both():
    source = two_systems("icd9", "icd10")
    with pytest.raises(BadInput, match=r"outcome.codes has no icd10 code"):
        cohort(source=source)
    with pytest.raises(BadInput, match=r"outcome.exclude has no icd9 code"):
        cohort(source=source, outcome={"codes": ["icd9:714.0", "icd10:M05"], "exclude": ["icd10:E11"]})
    made = cohort(source=source, outcome={"codes": ["icd9:714.0"], "one_icd_version": True})
    assert [code for _, code, _ in rows(made)["b"][2]][:2] == ["icd10:E11.9", "icd9:E119"]  # as declared


def test_snomed_or_icd_alone_is_refused_where_diagnoses_are_in_both(caplog):
    source = two_systems()
    write_csv(
        "other.csv",
        "id,date,code",
        [("b", "2009-03-01", code) for code in ("69896004", "44054006", "38341003")],
    )
    source["events"].append(other := EVENTS | {"path": "other.csv", "system": "snomed"})
    for code, missed in (("snomed:69896004", "icd9"), ("icd9:714.0", "snomed")):
        with pytest.raises(BadInput, match=f"outcome.codes has no {missed} code"):
            cohort(source=source, outcome={"codes": code})
    both = cohort(source=source, outcome={"codes": ["icd9:714.0", "snomed:69896004"], "min_records": 1})
    assert both.labelled.labels.ravel().tolist() == [True, True]

    other["kind"] = "procedure"
    assert len(cohort(source=source)) == 2
    assert len(cohort(source=source, outcome={"codes": "snomed:69896004"})) == 3

    del other["kind"]
    three_patients(*(("a", "2008-05-05", f"250.{digit}") for digit in (1, 2)))
    assert len(cohort(source=source)) == 2
    assert "a few diagnoses in snomed" in caplog.text


def test_chronic_groups_join_the_two_icd_versions():
    three_patients()
    old = [("a", "2008-01-01", "428.0"), ("b", "2008-01-01", "460"), ("c", "2007-01-01", "401.9")]
    write_csv("events.csv", "id,date,code", old)
    write_csv(
        "new.csv",
        "id,date,code",
        [("a", "2016-01-01", "I50.9"), ("b", "2016-01-01", "I50.9"), ("c", "2016-01-01", "J00")],
    )
    source = {"patients": PATIENTS, "events": [EVENTS, EVENTS | {"path": "new.csv", "system": "icd10"}]}
    labelled = cohort(source=source, outcome={"groups": "chronic"}, design={"kind": "next-disease"}).labelled
    assert labelled.targets == ("Congestive heart failure; nonhypertensive",)
    assert labelled.at_risk.ravel().tolist() == [False, True, True]
    assert labelled.labels.ravel().tolist() == [False, True, False]


def test_the_published_schema_is_that_of_the_settings():
    """To renew it: write json.dumps(Study.model_json_schema(), indent=2) to the file."""
    assert json.loads((ROOT / "docs/study.schema.json").read_text()) == Study.model_json_schema()
