"""Records that would give the answer away, through the whole pipeline. Everything else in them is noise.

Each trap comes with a twin that has the same signal where a method may see it, to show that it would be found.
"""

import random
from pathlib import Path

import pytest
from studies import EVENTS, LANDMARK, PATIENTS, day, write_csv, write_study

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


def readmissions(name, day_of_drug):
    """Three stays each, of four days. After one in three, the patient is back ten days later, and gets a drug.

    `day_of_drug` is from the discharge. A drug on day 11 belongs to the readmission; one on day 0 to the stay before.
    """
    draw, stays, events = random.Random(0), [], []
    for who in range(PEOPLE // 3):
        for out in (0, 200, 400):
            back = draw.random() < 1 / 3
            stays += [(who, day(out - 4), day(out))] + [(who, day(out + 10), day(out + 14))] * back
            events += [(who, day(out), draw.randint(400, 420))] + [
                (who, day(out + day_of_drug), "999")
            ] * back
        events.append((who, day(500), "400"))
    write_csv("stays.csv", "id,admitted,discharged", stays)
    write_csv(
        "first.csv",
        "patient,cutoff",
        [(who, day(out + 12)) for who in range(PEOPLE // 3) for out in (0, 200, 400)],
    )
    write_csv(f"{name}.csv", "id,date,code", events)
    tables = [EVENTS | {"path": f"{name}.csv"}] + [
        {"path": "stays.csv", "patient": "id", "date": column, "code_is": f"event:{event}"}
        for column, event in (("admitted", "admission"), ("discharged", "discharge"))
    ]
    return {"patients": PATIENTS, "events": tables}


def stay_studies():
    """Pairs: for readmission, and for a discharge in the days after a cut-off that falls within some stays."""
    for event, design in (
        (
            "admission",
            LANDMARK | {"date": {"each": ["icd9:400-420"]}, "horizon_days": 30, "history_days": 13},
        ),
        ("discharge", {"kind": "given", "path": "first.csv", "horizon_days": 5, "history_days": 13}),
    ):
        outcome = {"codes": [f"event:{event}"], "recurrent": True}
        yield tuple(
            write_study(readmissions(name, when), outcome, design).rename(f"{name}.toml")
            for name, when in ((event, 11), (f"{event}-twin", 0))
        )


def entry_studies():
    """The cut-off is each patient's first 888, on day 0, and the marks come after it or on it."""
    for name, marks in (("entry", [1, 15]), ("entry-twin", [0])):
        path = study(
            name,
            (31, 365),
            of_cases(lambda _, marks=marks: marks),
            LANDMARK | {"date": {"first": ["icd9:888"]}},
        )
        with Path(f"{name}.csv").open("a") as file:
            file.writelines(f"{who},{day(when)},888\r\n" for who in range(PEOPLE) for when in (0, 20))
        yield path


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
        tuple(entry_studies()),
        *stay_studies(),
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


def test_a_patients_other_rows_give_nothing_away():
    """Each patient has a code of their own, and one label in all four rows. Split by row, that would be learnt."""
    days, people = [0, 100, 200, 300], range(PEOPLE // 4)
    events = [(who, day(when), f"own{who}") for who in people for when in (-1, 400)]
    events += [(who, day(when + 5), "attack") for who in people[::2] for when in days]
    write_csv("patients.csv", "id,birth,sex", [(who, 1950, "F") for who in people])
    write_csv(
        "events.csv",
        "id,date,code",
        events + [(who, day(when), f"own{who}") for who in people for when in days],
    )
    design = LANDMARK | {"date": list(map(day, days)), "horizon_days": 30, "history_days": 30}
    path = write_study(None, {"codes": ["dx:attack"], "recurrent": True}, design, events={"system": "dx"})
    (data,) = harness.run("logistic-regression", path, folds=3, jobs=1, report=False).summary["datasets"]
    assert data["methods"][0]["metrics"]["auroc"]["mean"] == pytest.approx(0.5, abs=0.07)
