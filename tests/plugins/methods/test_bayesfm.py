import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pattern_oracle import (
    CASES,
    CONTROLS,
    cohorts,
    contains,
    events,
    holders,
    is_distinctive,
    sequences,
    written,
)
from scipy.special import expit
from sklearn.naive_bayes import BernoulliNB

from builders import histories, labelled
from harness_plugins.methods import bayesfm

EXAMPLE = labelled(events(CASES + CONTROLS), [1] * 4 + [0] * 4)


def fitted(texts, labels, **options):
    classifier, x = bayesfm.build(0, **options).make_classifier(), sequences(texts)
    classifier.fit(x, np.array(labels))
    return classifier, written(classifier.patterns, x.codes)


def test_the_worked_example_selects_two_patterns_and_has_these_probabilities():
    model = bayesfm.build(0, min_support=0.5)
    table = model.fit(EXAMPLE, EXAMPLE).tables["patterns"]
    assert sorted(table["pattern"]) == ["a > b", "a > c"]
    assert expit(model.predict(histories(events(["a b c", "b a"])))[:, 0]) == pytest.approx([16 / 17, 4 / 29])


def test_the_worked_example_has_these_chi_squares():
    model = bayesfm.build(0, min_support=0.5, min_chi_square=0, drop_subsumed=False)
    table = model.fit(EXAMPLE, EXAMPLE).tables["patterns"]
    expected = {
        "a > b": 4.8,
        "a > c": 4.8,
        "b > a": 8 / 3,
        "c > a": 8 / 3,
        "a": 8 / 7,
        "b": 8 / 7,
        "b > c": 8 / 15,
    }
    assert dict(zip(table["pattern"], table["chi_square"], strict=True)) == pytest.approx(expected)


@given(cohorts(), st.sampled_from([0.125, 0.5]), st.sampled_from([0, 1, 3.841459]))
def test_features_follow_the_four_criteria_and_scores_equal_scikit_learn(cohort, support, threshold):
    texts, labels = cohort
    classifier, names = fitted(texts, labels, min_support=support, min_chi_square=threshold)
    has, expected = holders(texts, 3, 3, 2), set()
    for label in (0, 1):
        members = set(np.flatnonzero(labels == label).tolist())
        sides = {
            (frozenset(rows & members), frozenset(rows - members))
            for rows in has.values()
            if len(rows & members) >= support * len(members)
            and is_distinctive(len(rows & members), len(rows), len(members), len(texts), threshold)
        }
        best = [a for a in sides if not any(a != b and a[0] <= b[0] and a[1] >= b[1] for b in sides)]
        expected |= {inside | outside for inside, outside in best}
    assert {frozenset(has[name]) for name in names} == expected
    assert len(names) == len(expected)
    if names:
        x = [[contains(text, name) for name in names] for text in texts]
        log_odds = BernoulliNB(alpha=1).fit(x, labels).predict_joint_log_proba(x) @ [-1, 1]
        assert classifier.decision_function(sequences(texts)) == pytest.approx(log_odds, abs=1e-9)


def test_a_code_is_never_paired_with_one_that_always_accompanies_it():
    _, names = fitted(["ab"] * 9 + ["b", "ab"] + ["c"] * 9, [1] * 10 + [0] * 10)
    assert sorted(names) == ["b", "c"]
