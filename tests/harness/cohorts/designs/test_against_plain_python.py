"""Each design beside a slow, plain version of it. The days are so few that every boundary is met."""

import random
import re
from dataclasses import dataclass

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from studies import EVENTS, OBSERVED, PATIENTS, cohort, day, events_of, rows, write_csv, write_study

from harness import BadInput
from harness.cohorts.scoring import Eligibility, people_on
from harness.cohorts.study import read_study

DAYS = 14
ILL, BANNED, WANTED = "icd9:714.0", "icd9:844.2", "icd9:696.1"
DIAGNOSES = ["714.0", "714.01", "714.1", "714", "844.2", "696.1", "696.1", "401.9", "250.00"]
TABLES = {
    "clinic": ("icd9", 1),
    "ward": ("icd9", 2),
    "query": ("icd9", 0),
    "drugs": ("atc", 1),
    "stays": ("event", 1),
}
ADMISSION, DISCHARGE, DEATH = "event:admission", "event:discharge", "event:death"
FORTY = -14_610  # born on this day, a patient turns 40 on day 0


@dataclass
class Person:
    id: str
    birth: int | None
    sex: str
    spells: list  # (start, end)
    death: int | None
    records: list  # (day, table, code, amount)
    stays: list  # (admission, discharge)

    def __post_init__(self):
        stays = [stay for stay in self.stays if self.death is None or stay[1] <= self.death]
        moves = [
            (when, "stays", code, 1)
            for stay in stays
            for when, code in zip(stay, ("admission", "discharge"), strict=True)
        ]
        dated = [
            (max([when, *(out for into, out in stays if into <= when <= out)]), *rest)
            for when, *rest in self.records
        ] + moves
        self.records += moves
        self.events = [
            (when, f"{TABLES[table][0]}:{code}", amount, TABLES[table][1])
            for when, table, code, amount in dated
            if (self.death is None or when <= self.death) and code != "admission"
        ]
        # No record here is filed more than 60 days after death.
        self.known = [
            (
                min(when, DAYS if self.death is None else self.death),
                f"{TABLES[table][0]}:{code}",
                TABLES[table][1],
            )
            for when, table, code, _ in dated
        ] + [(self.death, DEATH, 99)] * (self.death is not None)

    def observed(self, first, last):
        alive = self.death is None or last <= self.death
        return alive and all(any(a <= when <= b for a, b in self.spells) for when in range(first, last + 1))

    def has(self, prefix, by, weight=0):
        return any(code.startswith(prefix) and when <= by and own >= weight for when, code, own in self.known)

    def onset(self, min_records, prefix=ILL, after=-99):
        records = [
            (when, weight) for when, code, weight in self.known if code.startswith(prefix) and when > after
        ]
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
        table = draw.choice(["clinic", "clinic", "clinic", "ward", "query", "drugs"])
        coded = ("M01AB", draw.choice([7, 28])) if table == "drugs" else (draw.choice(DIAGNOSES), 1)
        return draw.randint(0, DAYS), table, *coded

    def stays():
        """The second may begin on the day that the first ends."""
        first, second = draw.randint(0, 6), draw.randint(0, 2)
        out = first + draw.randint(1, 2)
        return draw.sample(
            [(first, out), (out + second, out + second + draw.randint(1, 3))], draw.randint(0, 2)
        )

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
            stays(),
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
        assert re.search("leaves no patient|under a tenth|Nobody is at risk", str(error))
        return None
    assert made.patients + sum(step.patients for step in made.attrition) == len(people)
    lost = sum(step.records for step in made.attrition if "(kept)" not in step.reason)
    several = made.patients < len(made) or any(step.rows for step in made.attrition)
    assert several or len(made.labelled.histories.code) + lost == sum(
        len(person.records) for person in people
    )
    assert made.patient.tolist() == sorted(made.patient.tolist())
    return made


def row(person, cutoff, label, design):
    return str(day(cutoff)), label, person.history(cutoff, design["history_days"])


seeds = given(st.integers(0, 2**32))
few = settings(max_examples=6, phases=[Phase.generate])  # a smaller seed is no simpler


OUTCOMES = [
    {"codes": [ILL]},
    {"codes": [ILL], "recurrent": True},
    {"codes": [ADMISSION], "recurrent": True},
    {"codes": [ADMISSION, DEATH], "recurrent": True},
    {"codes": [DEATH]},
    {"codes": None, "targets": {"arthritis": [ILL], "either": ["icd9:401", "icd9:250"], "stay": [ADMISSION]}},
    {"codes": None, "targets": {"arthritis": [ILL], "death": [DEATH]}, "recurrent": True},
]


def fate(person, cutoff, outcome, design):
    """The labels, what the row is at risk of, the days until that is known, and how it ends. None if it is out."""
    targets = [tuple(codes) for codes in (outcome.get("targets") or {"": outcome["codes"]}).values()]
    recurs, opens = outcome.get("recurrent"), cutoff + design["gap_days"]
    closes, at_risk = (
        opens + design["horizon_days"],
        [bool(recurs) or not person.has(one, opens) for one in targets],
    )
    if closes > DAYS or not any(at_risk) or not person.qualifies(cutoff, cutoff, outcome, design):
        return None
    if any(DEATH in one for one in targets) and person.has(DEATH, opens):
        return None
    onsets = [person.onset(outcome["min_records"], one, opens if recurs else -99) for one in targets]
    for today in range(cutoff, closes + 1):
        labels = [
            free and onset is not None and onset <= today for free, onset in zip(at_risk, onsets, strict=True)
        ]
        endings = {
            "ill": labels == at_risk,
            "died": today == person.death,
            "stayed": today == closes,
            "lost": not person.observed(today + 1, today + 1),
        }
        if any(endings.values()):
            return labels, at_risk, today - cutoff, max(endings, key=endings.get)


def chance_of_staying(fates, until):
    chance = 1
    for today in range(until):
        lost = sum(days == today and how == "lost" for *_, days, how in fates)
        chance *= 1 - lost / (lost + sum(days > today for *_, days, _ in fates))
    return chance


def check_followed(people, cutoffs, outcome, design):
    """`cutoffs(person)` gives their days."""
    fates = {
        (person.id, cutoff): (person, own)
        for person in sorted(people, key=lambda person: person.id)
        for cutoff in sorted(set(cutoffs(person)))
        if (own := fate(person, cutoff, outcome, design))
    }
    everybody = [own for _, own in fates.values()]
    lost, died, stayed = (sum(how == word for *_, how in everybody) for word in ("lost", "died", "stayed"))
    expected = [
        (who, str(day(cutoff)), labels, at_risk, person.history(cutoff, design["history_days"]))
        for (who, cutoff), (person, (labels, at_risk, _, how)) in fates.items()
        if how != "lost" and 9 * stayed >= lost
    ]
    if not (made := built(people, outcome, design)):
        assert not expected or not all(map(any, zip(*(row[3] for row in expected), strict=True)))
        return
    data = made.labelled
    columns = made.patient, made.cutoff.astype(str), data.labels, data.at_risk
    assert list(zip(*(one.tolist() for one in columns), events_of(data.histories), strict=True)) == expected
    weights = [1 / chance_of_staying(everybody, days) for *_, days, how in everybody if how != "lost"]
    assert (made.weight.tolist() if lost else [1] * len(made)) == pytest.approx(weights)
    assert (made.follow_up.lost, made.follow_up.died) == (lost, died)


@pytest.mark.parametrize("kind", ["day", "days", "first-visit", "first", "each", "given"])
@few
@given(st.integers(0, 2**32), st.sampled_from(OUTCOMES))
def test_landmark(kind, seed, asked):
    draw, people, outcome, design = setting(seed)
    days, entry = draw.sample(range(2, 10), 3), draw.choice([(DISCHARGE,), (WANTED, "atc:M01")])
    listed = {person.id: draw.sample(range(DAYS), draw.randint(0, 3)) for person in people}
    write_csv("given.csv", "patient,cutoff", [(who, day(when)) for who in listed for when in listed[who]])

    def records(person):
        return sorted(when for when, code, _ in person.known if code.startswith(entry))

    date, cutoffs = {
        "day": (day(days[0]), lambda _: days[:1]),
        "days": (list(map(day, days)), lambda _: days),
        "first-visit": ("first-visit", lambda person: person.visits()[:1]),
        "first": ({"first": list(entry)}, lambda person: set(records(person)[:1]) - {person.death}),
        "each": ({"each": list(entry)}, lambda person: set(records(person)) - {person.death}),
        "given": (None, lambda person: listed[person.id]),
    }[kind]
    design |= {"kind": "landmark", "date": date} if date else {"kind": "given", "path": "given.csv"}
    check_followed(people, cutoffs, outcome | asked, design | {"horizon_days": draw.randint(1, 4)})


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


@settings(few, max_examples=10)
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


@settings(few, max_examples=3)
@seeds
def test_everybody_under_observation_gets_a_history_for_scoring(seed):
    draw, people, _, design = setting(seed)
    today, length = draw.randint(0, DAYS), design["history_days"]
    scored = people_on(read_study(write_study(SOURCE, None, None)), day(today), Eligibility(length))
    ids, histories = scored.ids, scored.histories
    expected = {
        person.id: person.history(today, length) for person in people if person.observed(today, today)
    }
    assert dict(zip(ids.tolist(), events_of(histories), strict=True)) == expected
