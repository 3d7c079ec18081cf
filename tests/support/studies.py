"""Small studies for tests: rows as tuples, written as the files that a user would have."""

import csv
import json
from datetime import date, timedelta
from pathlib import Path

import harness

PATIENTS = {"path": "patients.csv", "patient": "id", "birth": "birth", "sex": "sex"}
OBSERVED = {"start": "start", "end": "end", "death": "death"}
EVENTS = {"path": "events.csv", "patient": "id", "date": "date", "code": "code", "system": "icd9"}
OUTCOME = {"codes": ["icd9:714.0"]}
LANDMARK = {"kind": "landmark", "date": date(2008, 12, 31), "horizon_days": 365, "min_history_days": 0}


def day(offset, origin=date(2008, 12, 31)):
    """The date so many days after the landmark."""
    return None if offset is None else origin + timedelta(int(offset))


def write_csv(path, header, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header.split(",") if isinstance(header, str) else header, *rows])


def toml(value):
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {toml(item)}" for key, item in value.items() if item is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return str(value) if isinstance(value, date) else json.dumps(value)


def write_study(source=None, outcome=OUTCOME, design=LANDMARK, patients=(), events=()):
    """`patients` and `events` change keys of the usual two tables; `source` replaces them."""
    source = source or {"patients": PATIENTS | dict(patients), "events": [EVENTS | dict(events)]}
    sections = {"source": source, "outcome": outcome, "design": design}
    path = Path("study.toml")
    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in sections.items() if value), "utf-8")
    return path


def cohort(seed=0, **study):
    return harness.cohort(write_study(**study), seed)


def three_patients(*more_events):
    """Under the usual landmark, a is a case, b is a control and c is already ill."""
    write_csv(
        "patients.csv", "id,birth,sex", [("a", "1950-06-15", "F"), ("b", "1960-01-20", "M"), ("c", 1970, "F")]
    )
    events = [
        ("a", "2008-03-04", "401.9"),
        ("a", "2009-05-20", "714.0"),
        ("b", "2008-07-25", "250.00"),
        ("b", "2010-01-30", "401.9"),
        ("c", "2008-02-14", "714.0"),
    ]
    write_csv("events.csv", "id,date,code", [*events, *more_events])


THREE_PATIENTS = {
    "a": ("2008-12-31", True, [(302, "icd9:401.9", 1)]),
    "b": ("2008-12-31", False, [(159, "icd9:250.00", 1)]),
}


def events_of(histories):
    """For each patient, a list of (days before, code, amount)."""
    events = [
        (days, histories.codes[code], amount)
        for days, code, amount in zip(
            histories.days_before.tolist(), histories.code, histories.amount.tolist(), strict=True
        )
    ]
    return [events[start:end] for start, end in zip(histories.indptr, histories.indptr[1:], strict=False)]


def rows(cohort):
    """Each patient's cut-off, label and events."""
    labels = cohort.labelled.cases.any(axis=1).tolist()
    facts = zip(cohort.cutoff.astype(str).tolist(), labels, events_of(cohort.labelled.histories), strict=True)
    return dict(zip(cohort.patient.tolist(), facts, strict=True))


def everything(cohort):
    """All that a run sees of a cohort, in a form that can be compared."""
    labelled = cohort.labelled
    arrays = (labelled.labels, labelled.at_risk, labelled.histories.sex, cohort.matched_set)
    ages = [f"{age:.3f}" for age in labelled.histories.age]
    lists = [None if values is None else values.tolist() for values in arrays]
    return (
        list(rows(cohort).items()),
        lists,
        ages,
        labelled.histories.codes,
        labelled.targets,
        labelled.target_codes,
    )


def left_out(cohort):
    return {step.reason: step.patients or step.records for step in cohort.attrition}
