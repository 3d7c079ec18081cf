"""Invented records in pandas frames, with a code and a test that foretell the outcome."""

from functools import cache

import numpy as np
import pandas as pd

DAY = "2010-01-01"
PLANTED, OUTCOME = "icd9:719.49", "icd9:714.0"


@cache
def records(seed=0, count=600):
    random = np.random.default_rng(seed)
    ids, age = [f"p{seed}-{number}" for number in range(count)], random.uniform(5, 85, count)
    born = pd.Timestamp(DAY) - pd.to_timedelta(np.rint(age * 365.25), "D")
    patients = pd.DataFrame({"id": ids, "born": born, "sex": random.choice(["F", "M"], count)})
    patients = patients.assign(
        start="2007-01-01", end="2012-01-01", site=random.choice(["north", "south"], count)
    )
    events, tests = [], []
    for patient, years in zip(ids, age, strict=True):
        planted, pressure = random.random() < 0.25, random.normal(130, 15)
        codes = [*random.choice(["401.9", "250.00", "460", "786.2", "724.2"], 4), *["719.49"] * planted]
        events += [(patient, -random.integers(700), code) for code in codes]
        tests += [
            (patient, -day, round(random.normal(pressure, 3))) for day in (10, 99)[: random.integers(3)]
        ]
        if random.random() < 0.05:
            events.append((patient, -50, "714.0"))
        elif random.logistic() < 4 * planted + (pressure - 130) / 30 + years / 50 - 3.5:
            events.append((patient, random.integers(1, 365), "714.0"))
    events.append((ids[0], 720, "460"))
    events = pd.DataFrame(events, columns=["id", "day", "code"])
    tests = pd.DataFrame(tests, columns=["id", "day", "result"]).assign(code="sbp")
    dated = (one.assign(day=pd.Timestamp(DAY) + pd.to_timedelta(one.day, "D")) for one in (events, tests))
    return patients, *dated


def source(patients, events, tests):
    columns = {"patient": "id", "date": "day", "code": "code"}
    return {
        "format": "tables",
        "patients": {
            "frame": patients,
            "patient": "id",
            "birth": "born",
            "sex": "sex",
            "start": "start",
            "end": "end",
            "strata": ["site"],
        },
        "events": [
            {"frame": events, "system": "icd9", **columns},
            {"frame": tests, "system": "lab", "value": "result", **columns},
        ],
    }


def study(seed=0, outcome=None, **design):
    return {
        "source": source(*records(seed)),
        "outcome": outcome or {"codes": [OUTCOME]},
        "design": {"kind": "landmark", "date": DAY, "horizon_days": 365, "min_age": 18, **design},
    }
