"""Made-up patients, for warming up and for the contract, with a signal that any reader of codes should find."""

from dataclasses import replace

import numpy as np

from ..core.histories import Histories, Labelled
from ..core.kinds import DISCHARGE

BACKGROUND = [f"icd9:{number}.0" for number in range(460, 480)] + ["atc:N02BE", "atc:R05CB", "attr:smoker"]
PRODROMES = [  # for each target: codes that its cases get again and again, in this order
    ["icd9:719.4", "icd9:729.1", "atc:M01AB"],
    ["icd9:401.9", "icd9:413.9", "atc:C07AB"],
    ["icd9:250.0", "icd9:581.8", "atc:A10BA"],
]
OUTCOMES = ["icd9:714.0", "icd9:428.0", "icd9:585.9"]


def invented_patients(patients: int, targets: int, seed: int) -> Labelled:
    """Use of care, age and sex carry no signal. With several targets, the last has no case at all."""
    random = np.random.default_rng(seed)
    codes = [*BACKGROUND, *(code for prodrome in PRODROMES for code in prodrome), *OUTCOMES]
    at_risk = random.random((patients, targets)) < (1 if targets == 1 else 0.9)
    labels = (random.random((patients, targets)) < 0.4) & at_risk
    if targets > 1:
        labels[:, -1] = False
    events = []
    for row in range(patients):
        own: list[tuple[int, int]] = []
        for target in range(targets):
            if not at_risk[row, target]:
                own.append((codes.index(OUTCOMES[target]), int(random.integers(400, 700))))
            elif random.random() < (0.95 if labels[row, target] else 0.05):
                names = np.repeat([codes.index(code) for code in PRODROMES[target]], 2)
                own += zip(names, np.sort(random.choice(180, len(names), replace=False))[::-1], strict=True)
        filler = max(int(random.integers(8, 14)) - len(own), 2)
        own += zip(
            random.integers(len(BACKGROUND), size=filler), random.integers(700, size=filler), strict=True
        )
        events += [(row, code, day) for code, day in own]
    owner, code, days = np.array(events).T
    amount = np.where(np.char.startswith(codes, "atc:"), 14, 1)[code]
    age, sex = random.uniform(30, 80, patients), random.integers(2, size=patients)
    histories = Histories.from_events(codes, owner, code, days, amount, age, sex)
    names_of_targets = [f"disease {number + 1}" for number in range(targets)]
    return Labelled(histories, labels, at_risk, names_of_targets, [[code] for code in OUTCOMES[:targets]])


def with_values(data: Labelled, seed: int) -> Labelled:
    """The same patients with a discharge, an attribute, and a test that is higher in the first target's cases."""
    random, old, rows = np.random.default_rng(seed), data.histories, np.arange(len(data))
    tested = np.repeat(rows[rows % 5 < 4], 2)
    added = [  # rows, days before the cut-off, values
        (rows, np.zeros(len(rows)), np.full(len(rows), np.nan)),
        (rows, np.zeros(len(rows)), random.normal(27, 4, len(rows))),
        (
            tested,
            random.integers(700, size=len(tested)),
            random.normal(120 + 30 * data.labels[tested, 0], 10),
        ),
    ]
    row, days, value = map(np.concatenate, zip((old.row, old.days_before, old.value), *added, strict=True))
    code = np.append(old.code, len(old.codes) + np.repeat(range(3), [len(one[0]) for one in added]))
    amount = np.append(old.amount, np.ones(len(row) - len(old.code)))
    codes = [*old.codes, DISCHARGE, "attr:bmi", "loinc:8480-6"]
    return replace(
        data, histories=Histories.from_events(codes, row, code, days, amount, old.age, old.sex, value)
    )
