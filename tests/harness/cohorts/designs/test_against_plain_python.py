"""Each design beside a slow, plain version of it. The days are so few that every boundary is met."""

import random
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import EVENTS, OBSERVED, PATIENTS, cohort, day, events_of, rows, write_csv, write_study

from harness import BadInput
from harness.cohorts.scoring import histories_on
from harness.cohorts.study import read_study

DAYS = 14
ILL, BANNED, WANTED = "icd9:714.0", "icd9:844.2", "icd9:696.1"
DIAGNOSES = ["714.0", "714.01", "714.1", "714", "844.2", "696.1", "696.1", "401.9", "250.00"]
TABLES = {"clinic": ("icd9", 1), "ward": ("icd9", 2), "query": ("icd9", 0), "drugs": ("atc", 1)}
FORTY = -14_610  # born on this day, a patient turns 40 on day 0


@dataclass
class Person:
    id: str
    birth: int | None
    sex: str
    spells: list  # (start, end)
    death: int | None
    records: list  # (day, table, code, amount)

    def __post_init__(self):
        self.events = [
            (when, f"{TABLES[table][0]}:{code}", amount, TABLES[table][1])
            for when, table, code, amount in self.records
            if self.death is None or when <= self.death
        ]
        # No record here is filed more than 60 days after death.
        self.known = [
            (
                min(when, DAYS if self.death is None else self.death),
                f"{TABLES[table][0]}:{code}",
                TABLES[table][1],
            )
            for when, table, code, _ in self.records
        ]

    def observed(self, first, last):
        alive = self.death is None or last <= self.death
        return alive and all(any(a <= when <= b for a, b in self.spells) for when in range(first, last + 1))

    def has(self, prefix, by, weight=0):
        return any(code.startswith(prefix) and when <= by and own >= weight for when, code, own in self.known)

    def onset(self, min_records):
        records = [(when, weight) for when, code, weight in self.known if code.startswith(ILL)]
        days = {when for when, _ in records}
        total = sum(max(weight for other, weight in records if other == when) for when in days)
        return min(days) if total >= min_records else None

    def visits(self):
        return sorted(when for when, code, _ in self.known if code.startswith("icd9"))

    def history(self, cutoff, length):
        largest = {}
        for when, code, amount, _ in self.events:
            if when <= cutoff and (length is None or when > cutoff - length):
                largest[when, code] = max(amount, largest.get((when, code), 0))
        return [(cutoff - when, code, amount) for (when, code), amount in sorted(largest.items())]

    def qualifies(self, cutoff, until, outcome, design):
        if design["min_age"] or design["max_age"]:
            if self.birth is None:
                return False
            born, today = day(self.birth), day(cutoff)
            age = today.year - born.year - ((today.month, today.day) < (born.month, born.day))
            if not (design["min_age"] or 0) <= age <= (design["max_age"] or 200):
                return False
        return (
            self.observed(cutoff - design["min_history_days"], until)
            and len(self.history(cutoff, design["history_days"])) >= design["min_events"]
            and not (outcome["exclude"] and self.has(BANNED, cutoff))
            and (not outcome["among"] or self.has(WANTED, cutoff))
        )


def population(draw):
    def spell():
        return (0, DAYS) if draw.random() < 0.5 else tuple(sorted(draw.choices(range(DAYS + 1), k=2)))

    def record():
        table = draw.choice(["clinic", "clinic", *TABLES])
        coded = ("M01AB", draw.choice([7, 28])) if table == "drugs" else (draw.choice(DIAGNOSES), 1)
        return draw.randint(0, DAYS), table, *coded

    people = [
        Person(
            f"p{number}",
            draw.choice(
                [None, *(FORTY + draw.randint(0, DAYS) for _ in range(4)), FORTY, FORTY + 730, FORTY + 731]
            ),
            draw.choice(["F", "M", "F", "M", ""]),
            [spell() for _ in range(draw.choice([1, 1, 2, 3]))],
            draw.choice([None, None, None, draw.randint(0, DAYS)]),
            [record() for _ in range(draw.randint(0, 8))],
        )
        for number in range(80)
    ]
    write_csv(
        "patients.csv",
        "id,birth,sex,start,end,death",
        [(p.id, day(p.birth), p.sex, day(a), day(b), day(p.death)) for p in people for a, b in p.spells],
    )
    for name in TABLES:
        records = [(p.id, day(r[0]), *r[2:]) for p in people for r in p.records if r[1] == name]
        write_csv(f"{name}.csv", "id,date,code,amount", draw.sample(records, len(records)))
    return people


SOURCE = {
    "patients": PATIENTS | OBSERVED,
    "events": [
        EVENTS | {"path": f"{name}.csv", "system": system, "outcome_weight": weight, "amount": "amount"}
        for name, (system, weight) in TABLES.items()
    ],
}


def setting(seed):
    draw = random.Random(seed)
    outcome = {
        "codes": [ILL],
        "min_records": draw.choice([1, 1, 2, 3]),
        "exclude": draw.choice([None, [BANNED]]),
        "among": draw.choice([None, None, [WANTED]]),
    }
    design = {
        "history_days": draw.choice([None, 1, 3, 5]),
        "gap_days": draw.choice([0, 1, 2]),
        "min_events": draw.choice([0, 1, 1, 2, 3]),
        "min_history_days": draw.choice([0, 1, 3]),
        **dict.fromkeys(["min_age", "max_age"]),
        **draw.choice([{}, {}, {"min_age": 40}, {"max_age": 39}]),
    }
    return draw, population(draw), outcome, design


def built(people, outcome, design, seed=0):
    """The cohort, or None where it is empty. Every patient and record must be accounted for."""
    try:
        made = cohort(seed, source=SOURCE, outcome=outcome, design=design)
    except BadInput as error:
        assert "leaves no patient" in str(error)
        return None
    assert len(made) + sum(step.patients for step in made.attrition) == len(people)
    lost = sum(step.records for step in made.attrition if "(kept)" not in step.reason)
    assert len(made.labelled.histories.code) + lost == sum(len(person.records) for person in people)
    assert made.patient.tolist() == sorted(made.patient.tolist())
    return made


def row(person, cutoff, label, design):
    return str(day(cutoff)), label, person.history(cutoff, design["history_days"])


seeds = given(st.integers(0, 2**32))
few = settings(max_examples=6)


@pytest.mark.parametrize("first_visit", [False, True])
@few
@seeds
def test_landmark(first_visit, seed):
    draw, people, outcome, design = setting(seed)
    landmark, horizon = draw.randint(3, 9), draw.randint(1, 4)
    design |= {
        "kind": "landmark",
        "date": "first-visit" if first_visit else day(landmark),
        "horizon_days": horizon,
    }
    expected = {}
    for person in people:
        if first_visit and not person.visits():
            continue
        cutoff = person.visits()[0] if first_visit else landmark
        end = cutoff + design["gap_days"] + horizon
        if not person.qualifies(cutoff, cutoff, outcome, design) or person.has(ILL, end - horizon):
            continue
        onset = person.onset(outcome["min_records"])
        case = onset is not None and onset <= end and person.observed(cutoff, onset)
        if end > DAYS:
            continue
        if case or person.observed(cutoff, end if person.death is None else min(end, person.death)):
            expected[person.id] = row(person, cutoff, case, design)
    made = built(people, outcome, design)
    assert (rows(made) if made else {}) == expected


@few
@seeds
def test_next_disease(seed):
    _, people, outcome, design = setting(seed)
    targets = {"arthritis": ["icd9:714"], "either": ["icd9:401", "icd9:250"]}
    outcome |= {"codes": None, "min_records": None, "targets": targets}
    expected, states = {}, []
    for person in sorted(people, key=lambda person: person.id):
        last = max(person.visits(), default=-99)
        cutoff = last - 1 - design["gap_days"]
        if person.qualifies(cutoff, last, outcome, design):
            at_risk = [not person.has(tuple(codes), last - 1) for codes in targets.values()]
            new = [
                free and person.has(tuple(codes), last, weight=1)
                for free, codes in zip(at_risk, targets.values(), strict=True)
            ]
            expected[person.id] = row(person, cutoff, any(new), design)
            states.append((new, at_risk))
    made = built(people, outcome, design | {"kind": "next-disease"})
    assert (rows(made) if made else {}) == expected
    assert (
        not made
        or list(zip(made.labelled.labels.tolist(), made.labelled.at_risk.tolist(), strict=True)) == states
    )


@settings(max_examples=10)
@seeds
def test_case_control(seed):
    """The draw is random, so it is replayed: each set must be one that the rules allow, and as full as they allow."""
    draw, people, outcome, design = setting(seed)
    match = draw.choice([[], ["sex"], ["age"], ["age", "sex"]])
    design |= {"kind": "case-control", "controls": draw.choice([1, 2, 30]), "match": match}
    made = built(people, outcome, design, seed)
    sets = dict(zip(made.patient.tolist(), made.matched_set, strict=True)) if made else {}

    def alike(one, other):
        births = (one.birth, other.birth)
        near = births == (None, None) or (None not in births and abs(one.birth - other.birth) <= 730)
        return ("age" not in match or near) and ("sex" not in match or one.sex == other.sex)

    expected = {}
    onsets = [(person.onset(outcome["min_records"]), person.id, person) for person in people]
    for onset, _, case in sorted(entry for entry in onsets if entry[0] is not None):
        cutoff = onset - design["gap_days"] - 1
        if case.id in expected or not case.qualifies(cutoff, onset, outcome, design):
            continue
        eligible = [
            person
            for person in people
            if person.id not in expected
            and not person.has(ILL, onset)
            and alike(person, case)
            and person.qualifies(cutoff, onset, outcome, design)
        ]
        if eligible:
            controls = [person for person in eligible if sets.get(person.id) == sets[case.id]]
            assert len(controls) == min(design["controls"], len(eligible))
            expected |= {
                person.id: row(person, cutoff, person is case, design) for person in [case, *controls]
            }
    assert (rows(made) if made else {}) == expected


@few
@seeds
def test_given(seed):
    draw, people, outcome, design = setting(seed)
    listed = [(person, draw.randint(0, DAYS), draw.random() < 0.5) for person in draw.sample(people, 60)]
    write_csv(
        "given.csv", "patient,cutoff,label", [(p.id, day(cutoff), int(label)) for p, cutoff, label in listed]
    )
    design |= {"kind": "given", "path": "given.csv"}
    expected = {}
    for person, cutoff, label in listed:
        # Only the start of observation matters: the last spell that began by the cut-off may have ended.
        ended = max((when for when in range(cutoff + 1) if person.observed(when, when)), default=cutoff)
        if any(person.observed(when, when) for when in range(cutoff + 1)):
            person.spells.append((ended, cutoff))
        if person.qualifies(cutoff, cutoff, outcome, design) and not person.has(
            ILL, cutoff + design["gap_days"]
        ):
            expected[person.id] = row(person, cutoff, label, design)
    made = built(people, outcome, design)
    assert (rows(made) if made else {}) == expected


@settings(max_examples=3)
@seeds
def test_everybody_under_observation_gets_a_history_for_scoring(seed):
    draw, people, _, design = setting(seed)
    today, length = draw.randint(0, DAYS), design["history_days"]
    ids, histories = histories_on(read_study(write_study(SOURCE, None, None)), day(today), length)
    expected = {
        person.id: person.history(today, length) for person in people if person.observed(today, today)
    }
    assert dict(zip(ids.tolist(), events_of(histories), strict=True)) == expected
