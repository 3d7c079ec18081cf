"""Small inputs for tests, written as plain lists."""

from pathlib import Path

import numpy as np
import pytest

from harness import Histories, Labelled

ROOT = Path(__file__).parents[2]


def histories(patients, age=None, sex=None):
    """Each patient is a list of events: `code`, `(code, days_before)` or `(code, days_before, amount[, value])`."""
    events = [
        (row, *event, *(0, 1, np.nan)[len(event) - 1 :])
        for row, patient in enumerate(patients)
        for event in ((one,) if isinstance(one, str) else one for one in patient)
    ]
    row, names, days, amount, value = zip(*events, strict=True) if events else [[]] * 5
    age = [50] * len(patients) if age is None else age
    sex = [0] * len(patients) if sex is None else sex
    return Histories.from_events(
        names, row, np.arange(len(names)), days, amount, age, sex, np.array(value, float)
    )


def labelled(patients, labels, age=None, sex=None, at_risk=None, target_codes=None):
    labels = np.array(labels, bool).reshape(len(patients), -1)
    targets = [f"t{index}" for index in range(labels.shape[1])]
    at_risk = np.ones_like(labels) if at_risk is None else np.reshape(at_risk, labels.shape)
    return Labelled(
        histories(patients, age, sex), labels, at_risk, targets, target_codes or [[]] * len(targets)
    )


def held_out_auroc(model, data):
    """Fit on the first 60 %, stop early on the next 10 %, and score the first target on the rest."""
    from sklearn.metrics import roc_auc_score

    tuning, test = int(0.6 * len(data)), int(0.7 * len(data))
    model.fit(data[:tuning], data[tuning:test])
    rest = data[test:]
    at_risk = rest.at_risk[:, 0]
    return roc_auc_score(rest.labels[at_risk, 0], model.predict(rest.histories)[at_risk, 0])


def public_data(name):
    """A public data set from the folder that HARNESS_PUBLIC_DATA names; the test is skipped without it."""
    import os

    folder = os.environ.get("HARNESS_PUBLIC_DATA")
    if not folder or not (path := Path(folder, name).resolve()).exists():
        pytest.skip(f"{name} is not in HARNESS_PUBLIC_DATA")
    return path


def measured(patients):
    """Each patient is a dict from (code, days before) to a value or None."""
    return histories([[(*key, 1, value) for key, value in own.items()] for own in patients])
