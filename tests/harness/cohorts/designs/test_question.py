import pytest
from studies import EVENTS, LANDMARK, OUTCOME, PATIENTS, three_patients, write_csv

import harness


@pytest.mark.parametrize(
    ("ages", "words"),
    [
        ({}, "people of all ages"),
        ({"min_age": 1}, "people aged 1 or over"),
        ({"max_age": 99}, "people aged 99 or under"),
        ({"min_age": 1, "max_age": 99}, "people aged 1 to 99"),
    ],
)
def test_the_question_gives_the_ages_as_people_say_them(ages, words):
    three_patients()
    source = {"patients": PATIENTS, "events": [EVENTS]}
    cohort = harness.cohort({"source": source, "outcome": OUTCOME, "design": LANDMARK | ages})
    assert cohort.question.population == words


def test_an_icd_code_is_not_named_by_one_patients_cell():
    three_patients()
    events = [("a", "2008-03-04", "401.9", ""), ("a", "2009-05-20", "714.0", "Ann's hands")]
    events += [("b", "2008-07-25", "401.9", ""), ("b", "2010-01-30", "401.9", "")]
    write_csv("events.csv", "id,date,code,name", events)
    source = {"patients": PATIENTS, "events": [EVENTS | {"name": "name"}]}
    cohort = harness.cohort({"source": source, "outcome": OUTCOME, "design": LANDMARK})
    assert cohort.question.outcome == "a first record of Rheumatoid arthritis (icd9:714.0)"
