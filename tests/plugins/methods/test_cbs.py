import numpy as np
import pytest
from pattern_oracle import CASES, CONTROLS, events, sequences

from builders import held_out_auroc, histories, labelled
from harness_plugins.methods import cbs, cmar

EXAMPLE = labelled(events(CASES + CONTROLS), [1] * 4 + [0] * 4)


@pytest.mark.parametrize(
    ("drop_shared", "scores"),
    [(True, [6 / 6, -2 / 4, 4 / 6 - 4 / 4, 0]), (False, [9 / 9 - 3 / 7, 2 / 9 - 4 / 7, 7 / 9 - 7 / 7, 0])],
)
def test_the_worked_example_has_these_scores(drop_shared, scores):
    model = cbs.build(0, min_support=0.5, drop_shared=drop_shared)
    model.fit(EXAMPLE, EXAMPLE)
    assert model.predict(histories(events(["a b c", "b a", "a c b a", "d"])))[:, 0] == pytest.approx(scores)


def test_support_is_relative_to_each_class():
    classifier = cbs.build(0, min_support=0.5).make_classifier()
    classifier.fit(sequences(["a", "b", *["c"] * 7, *["ac"] * 3]), np.array([1] * 2 + [0] * 10))
    assert sorted(classifier.report.tables["patterns"]["pattern"]) == ["a", "b", "c"]
    assert classifier.decision_function(sequences(["a", "b", "c"])) == pytest.approx([0.5, 0.5, -1])


def test_a_class_with_no_pattern_is_noted():
    data = labelled(events(["a b", "a b", "a", "a"]), [1, 1, 0, 0])
    assert "the controls of a target have no pattern of their own" in cbs.build(0).fit(data, data).notes


def test_it_finds_an_order_that_sets_of_codes_hide():
    random = np.random.default_rng(0)
    labels, texts = random.random(400) < 0.3, []
    for label in labels:
        visits = random.choice(list("stuvwxyz"), 6)
        visits[np.sort(random.choice(6, 2, replace=False))] = ["a", "b"] if label else ["b", "a"]
        texts.append(" ".join(visits))
    data = labelled(events(texts), labels)
    assert held_out_auroc(cbs.build(0), data) > 0.95
    assert held_out_auroc(cmar.build(0), data) < 0.65
    assert set(cbs.build(0).fit(data, data).tables["patterns"]["pattern"][:2]) == {"a > b", "b > a"}
