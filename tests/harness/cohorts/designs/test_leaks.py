"""Records that would give the answer away, through the whole pipeline. Everything else in them is noise.

Each trap comes with a twin that has the same signal where a method may see it, to show that it would be found.
"""

import random
from pathlib import Path

import pytest
from studies import LANDMARK, day, write_csv, write_study

import harness

PEOPLE = 1200
CASE_CONTROL = {"kind": "case-control", "history_days": 730}
GAP = {"gap_days": 30}


def study(name, onsets, marks, design):
    """A third of the people have an onset between `onsets`. `marks(onset or None)` gives the days of code 999."""
    draw, events = random.Random(0), []
    for who in range(PEOPLE):
        onset = draw.randint(*onsets) if who % 3 == 0 else None
        events += [(who, day(draw.randint(-2000, 2000)), draw.randint(400, 420)) for _ in range(30)]
        events += [(who, day(when), "999") for when in marks(onset)]
        events += [(who, day(onset), "714.0")] * (onset is not None)
    write_csv("patients.csv", "id,birth,sex", [(who, 1950, "F") for who in range(PEOPLE)])
    write_csv(f"{name}.csv", "id,date,code", events)
    return write_study(design=design, events={"path": f"{name}.csv"}).rename(f"{name}.toml")


def of_cases(days):
    return lambda onset: [] if onset is None else days(onset)


def stays(name, stay_of_drug):
    """Two stays each. Those diagnosed at the second get a drug, days before the discharge."""
    draw, folder = random.Random(0), Path(name)
    people = range(PEOPLE)
    write_csv(
        folder / "patients.csv",
        "subject_id,gender,anchor_year,anchor_age",
        [(w, "F", 2008, 50) for w in people],
    )
    admissions = [(who, 2 * who + stay, f"{day(100 * stay)} 12:00:00") for who in people for stay in (0, 1)]
    write_csv(folder / "admissions.csv", "subject_id,hadm_id,dischtime", admissions)
    diagnoses = [(who, stay, draw.randint(400, 420), 9) for who, stay, _ in admissions]
    diagnoses += [(who, 2 * who + 1, "7140", 9) for who in people[::3]]
    write_csv(folder / "diagnoses_icd.csv", "subject_id,hadm_id,icd_code,icd_version", diagnoses)
    drugs = [
        (who, 2 * who + stay_of_drug, day(100 * stay_of_drug - 5), "Methotrexate") for who in people[::3]
    ]
    write_csv(folder / "prescriptions.csv", "subject_id,hadm_id,starttime,drug", drugs)
    return write_study({"format": "mimic", "path": name}, design={"kind": "next-disease"}).rename(
        f"{name}.toml"
    )


def era_studies():
    """Cases come early, and in the early years everybody has the code. The twin cuts controls off at the end."""
    trap = study("era", (-1200, -600), lambda _: [-1900, -1500, -1100, -700], CASE_CONTROL)
    cohort = harness.cohort(trap)
    rows = zip(cohort.patient, cohort.cutoff, cohort.labelled.labels[:, 0], strict=True)
    write_csv(
        "late.csv",
        "patient,cutoff,label",
        [(who, when if case else day(2000), case) for who, when, case in rows],
    )
    design = {"kind": "given", "path": "late.csv", "history_days": 730}
    return trap, write_study(design=design, events={"path": "era.csv"}).rename("era-twin.toml")


def test_no_trap_lifts_a_method_above_chance_though_every_twin_does():
    late, any_time = (31, 395), (-1000, 1900)
    pairs = [
        (
            study("landmark", late, of_cases(lambda _: [1, 15, 30]), LANDMARK | GAP),
            study("landmark-twin", late, of_cases(lambda _: [0]), LANDMARK | GAP),
        ),
        (
            study(
                "gap", any_time, of_cases(lambda onset: [onset - 30, onset - 1, onset]), CASE_CONTROL | GAP
            ),
            study("gap-twin", any_time, of_cases(lambda onset: [onset - 31]), CASE_CONTROL | GAP),
        ),
        era_studies(),
        (stays("stay", stay_of_drug=1), stays("stay-twin", stay_of_drug=0)),
    ]
    studies = [path for pair in pairs for path in pair]
    summary = harness.run("logistic-regression", studies, folds=3, jobs=1, report=False).summary
    auroc = {data["name"]: data["methods"][0]["metrics"]["auroc"]["mean"] for data in summary["datasets"]}
    for trap, twin in pairs:
        assert auroc[trap.stem] == pytest.approx(0.5, abs=0.07), trap  # over three standard errors
        assert auroc[twin.stem] > 0.9, twin


def test_the_outcome_on_the_cutoff_day_leaves_a_patient_out_of_the_run():
    path = study("ill", (0, 1), lambda _: [], LANDMARK)
    onsets = [line for line in Path("ill.csv").read_text().splitlines() if line.endswith("714.0")]
    on_the_day = sum(str(day(0)) in line for line in onsets)
    (data,) = harness.run("prevalence", path, jobs=1, report=False).summary["datasets"]
    assert 100 < on_the_day < 300
    assert (data["patients"], data["cases"]) == (PEOPLE - on_the_day, len(onsets) - on_the_day)
