import pytest
from studies import EVENTS, LANDMARK, OUTCOME, PATIENTS, three_patients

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
