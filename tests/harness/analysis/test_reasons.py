from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from builders import measured
from harness import CodeMatrix, Labelled, Measures, Method, Stacked, sklearn_model
from harness.analysis import reasons
from harness.engine.jobs import JobRunner
from harness.features.removals import changes
from harness_plugins.methods import harness_methods
from harness_plugins.methods.care import log_visits
from harness_plugins.methods.gradient_boosting import columns

CODES = ["icd9:250.0", "icd9:250.1", "icd9:401.9", "icd9:428.0", "atc:C07AB", "lab:hdl", "attr:bmi"]
EVENTS = st.dictionaries(
    st.tuples(st.sampled_from([*CODES, "new:1"]), st.sampled_from([0, 1, 40, 400])),
    st.none() | st.integers(0, 9),
    max_size=10,
)
METHODS = {method.name: method for method in harness_methods()} | {
    "forest": Method("forest", lambda seed: sklearn_model(RandomForestClassifier(3, random_state=0))),
    "dense": Method("dense", lambda seed: sklearn_model(LogisticRegression(), dense=True)),
    "measures": Method(
        "measures",
        lambda seed: sklearn_model(LogisticRegression(), Stacked(CodeMatrix(), Measures(log_visits))),
    ),
}


@cache
def people():
    random = np.random.default_rng(0)
    patients = [
        {
            (code, int(random.choice([0, 1, 40, 400]))): random.integers(9) if code in CODES[-2:] else None
            for code in random.choice(CODES, random.integers(9)).tolist()
        }
        for _ in range(300)
    ]
    risk = np.array([sum(1 + (value or 0) / 4 for value in own.values()) for own in patients])
    labels = random.logistic(size=(300, 2)) < np.column_stack([risk - 5, 3 - risk])
    return patients, Labelled(measured(patients), labels, np.ones_like(labels), ["a", "b"], [[], []])


def without(own, code):
    return {key: value for key, value in own.items() if key[0] != code}


@settings(max_examples=25)
@given(st.lists(EVENTS, min_size=1, max_size=4).filter(any))
def test_the_short_cut_gives_the_rows_of_the_histories_without_each_code(patients):
    features = columns()
    features.fit(people()[1].histories)
    pairs = sorted({(code, row) for row, own in enumerate(patients) for code, _ in own})
    expected = features.transform(measured([without(patients[row], code) for code, row in pairs]))
    rows = features.transform(measured(patients))[[row for _, row in pairs]]
    np.testing.assert_allclose(
        (rows + changes(features, measured(patients))).toarray(), expected.toarray(), atol=1e-5
    )


@pytest.mark.parametrize(
    "name",
    [
        "logistic-regression",
        "lightgbm",
        "decision-tree",
        "naive-bayes",
        "cmar",
        "forest",
        "dense",
        "measures",
    ],
)
def test_the_reasons_are_the_codes_without_which_the_score_differs_most(name, monkeypatch):
    monkeypatch.setattr(reasons, "MOST_CELLS", 100)
    runner = JobRunner(type("Ref", (), {"load": lambda: METHODS[name]}))
    patients, data = people()
    runner.fit({}, 0, data[60:], data[30:60])
    scores = runner.predict(histories := data.histories[:30], 0)
    found = runner.reasons(histories, scores, 2, 0)
    assert (found.code >= 0).any()
    for row, own in enumerate(patients[:30]):
        after = runner.predict(measured([without(own, code) for code in histories.codes]), 0)
        for target, effects in enumerate((scores[row] - after).T):
            code, effect = found.code[row, target], np.nan_to_num(found.effect[row, target])
            np.testing.assert_allclose(np.abs(effect), np.sort(np.abs(effects))[::-1][:2], atol=1e-5)
            np.testing.assert_allclose(effect[code >= 0], effects[code[code >= 0]], atol=1e-5)
            for index, value in zip(code[code >= 0], found.value[row, target], strict=False):
                last = own[min(key for key in own if key[0] == histories.codes[index])]
                np.testing.assert_equal(value, np.nan if last is None else last)
