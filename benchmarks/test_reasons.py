"""`predict --reasons 3` against `predict` alone, on simulated records. It may take ten times as long."""

import numpy as np
import pandas as pd
import pytest

import harness

DAY, ROWS = pd.Timestamp("2010-01-01"), 1_000_000


def study(events_each):
    """All of the source is history, so that reading it hides as little as it can."""
    random, patients = np.random.default_rng(0), ROWS // events_each
    codes = np.array([f"{401 + number // 10}.{number % 10}" for number in range(3000)])
    who, code = np.arange(ROWS) // events_each, (len(codes) * random.random(ROWS) ** 3).astype(int)
    risk = np.bincount(who, random.normal(size=len(codes))[code] * (code < 200))
    label = random.logistic(size=patients) < 2 * (risk - risk.mean()) / risk.std() - 2
    days = DAY - pd.to_timedelta(random.integers(3000, size=ROWS), "D")
    people = pd.DataFrame({"patient": range(patients), "cutoff": DAY, "label": label.astype(int)})
    events = pd.DataFrame({"patient": who, "date": days, "code": codes[code]})
    return {
        "source": {
            "format": "tables",
            "simulated": True,
            "patients": {"frame": people, "patient": "patient", "end": "cutoff"},
            "events": [
                {"frame": events, "patient": "patient", "date": "date", "code": "code", "system": "icd9"}
            ],
        },
        "design": {"kind": "given", "frame": people},
    }


@pytest.mark.parametrize("events_each", [50, 500])
@pytest.mark.parametrize("method", ["logistic-regression", "decision-tree", "lightgbm"])
def test_reasons(method, events_each, race):
    records = study(events_each)
    model = harness.fit(method, records)
    ours, theirs = race(
        lambda: harness.predict(model, records, DAY, reasons=3),
        {"predict": lambda: harness.predict(model, records, DAY)},
        target=0.1,
    )
    assert ours.score.equals(theirs["predict"].score)
