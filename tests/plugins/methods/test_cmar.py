from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pattern_oracle import cohorts, events, holders, is_distinctive, sequences, written

from builders import held_out_auroc, labelled
from harness_plugins.methods import cmar
from harness_plugins.methods.kernels import patterns, rules

ROWS = ["abe", "abe", "ab", "a", "a", "ac", "b", "bc", "bc", "c", "c", "c", "ac", "d"]
LABELS = np.array([1] * 7 + [0] * 7)


def fitted(texts=ROWS, labels=LABELS, count=2, **options):
    model = cmar.build(0, min_support=count / len(texts), undersample=False, **options)
    classifier = model.make_classifier()
    classifier.fit(sequences(texts), labels)
    return classifier


def named(found, texts=ROWS):
    names = written(found.patterns, sequences(texts).codes)
    return [f"{name}->{label}" for name, label in zip(names, found.label, strict=True)]


def test_the_worked_example_ranks_and_prunes_as_published():
    frequent = patterns.mine(sequences(ROWS), LABELS, np.array([2, 2]), patterns.Shape(3, 1, 3), 100)
    ranked = rules.ranked_rules(frequent, np.array([7, 7]), patterns.min_count(0.5, np.arange(15))[:, None])
    assert named(ranked) == ["ab->1", "e->1", "ae->1", "bc->0", "be->1", "abe->1", "a->1", "c->0", "b->1"]
    assert rules.chi_square(*ranked.table) == pytest.approx(
        [3.818182, *[2.333333] * 5, 7.142857, 7.142857, 1.166667]
    )
    assert ranked.weight == pytest.approx([3.818182, *[2.333333] * 5, 3.644315, 3.644315, 0.129630], abs=1e-6)
    assert named(ranked[rules.has_general_rule(ranked)]) == ["ae->1", "be->1", "abe->1"]


def test_a_tie_goes_to_the_best_rule_and_no_match_to_the_lowest_commonest_class():
    classifier, new = fitted(), sequences(["ac", "d"], ROWS)
    assert named(classifier.rules) == ["a->1", "c->0"]
    assert classifier.predict(new).tolist() == [1, 0]
    assert classifier.decision_function(new).tolist() == [0, 0]


def test_coverage_drops_a_rule_whose_patients_are_covered_often_enough():
    kept = ["ab->1", "e->1", "bc->0", "a->1", "c->0", "b->1"]
    assert named(fitted(min_chi_square=0).rules) == kept
    assert named(fitted(min_chi_square=0, coverage=1).rules) == [kept[0], *kept[2:]]


@pytest.mark.parametrize(("gap", "for_cases"), [(None, 7.592126), (0.2, 7.462497)])
def test_the_confidence_gap_leaves_weak_rules_out_of_the_vote(gap, for_cases):
    weights, _ = fitted(min_chi_square=0, confidence_gap=gap).vote(sequences(["abc"], ROWS))
    assert weights[0] == pytest.approx([5.977648, for_cases])


def test_a_confident_rule_for_controls_lowers_the_risk():
    assert fitted().decision_function(sequences(["c", "a"], ROWS)) == pytest.approx([-3.644315, 3.644315])


def plain_rules(texts, labels, count, confidence, threshold, coverage):
    has, sizes = holders(texts, 4, 1, 4), Counter(labels.tolist())
    ranked = sorted(
        (-Fraction(both, len(rows)), -both, len(codes), codes, label)
        for codes, rows in has.items()
        for label, both in Counter(labels[list(rows)].tolist()).items()
        if both >= count and both >= confidence * len(rows)
    )
    kept, covered = [], Counter()
    for rank, (_, both, _, codes, label) in enumerate(ranked):
        active = [row for row in has[codes] if covered[row] < coverage]
        if (
            not any(set(better[3]) < set(codes) for better in ranked[:rank])
            and is_distinctive(-both, len(has[codes]), sizes[label], len(texts), threshold)
            and label in labels[active]
        ):
            kept.append(f"{codes}->{label}")
            covered.update(active)
    return kept


@pytest.mark.parametrize("classes", [2, 3])
@given(
    st.data(),
    st.integers(1, 2),
    st.sampled_from([0, 0.5]),
    st.sampled_from([0, 1, 3.841459]),
    st.integers(1, 4),
)
def test_the_rules_equal_those_of_the_plain_algorithm(classes, data, count, confidence, threshold, coverage):
    texts, labels = data.draw(cohorts(most_visits=1, classes=classes))
    options = {
        "min_confidence": confidence,
        "min_chi_square": threshold,
        "coverage": coverage,
        "max_items": 4,
    }
    found = fitted(texts, labels, count, **options).rules
    assert named(found, texts) == plain_rules(texts, labels, count, confidence, threshold, coverage)


def test_coverage_gives_the_same_rules_when_it_works_in_parts(monkeypatch):
    random = np.random.default_rng(0)
    texts = ["".join(np.array(list("abcdefgh"))[random.random(8) < 0.5]) for _ in range(200)]
    labels = random.integers(0, 2, 200)
    monkeypatch.setattr(rules.pruning, "COVER_BITS", 1000)
    found = fitted(texts, labels, min_chi_square=1, max_items=4).rules
    assert named(found, texts) == plain_rules(texts, labels, 2, 0.5, 1, 4)


def test_it_finds_a_conjunction_of_codes_that_say_nothing_alone():
    random = np.random.default_rng(0)
    labels = random.random(600) < 0.2
    pairs = np.where(labels, random.choice(["a b", "c d"], 600), random.choice(["a c", "b d"], 600))
    data = labelled(
        events([f"{pair} {' '.join(random.choice(list('stuvwxyz'), 3))}" for pair in pairs]), labels
    )
    assert held_out_auroc(cmar.build(0), data) > 0.95
    assert held_out_auroc(cmar.build(0, max_items=1), data) < 0.65
    table = cmar.build(0).fit(data, data).tables["rules"]
    assert set(zip(table["pattern"][:4], table["predicts"][:4], strict=True)) == {
        *[("a + b", "case"), ("c + d", "case")],
        *[("a + c", "control"), ("b + d", "control")],
    }
