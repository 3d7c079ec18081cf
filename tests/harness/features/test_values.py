from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import harness
from builders import held_out_auroc, measured
from harness import Histories, Labelled, Values, ValueScale, sklearn_model
from harness_plugins.methods import decision_tree, gradient_boosting, logistic_regression

EVENT = st.tuples(st.sampled_from("abc"), st.integers(0, 9))
PATIENTS = st.lists(
    st.dictionaries(EVENT, st.none() | st.integers(-50, 50), max_size=8), min_size=1, max_size=8
)


def one_each(values):
    return measured([{("a", 0): value} for value in values])


@given(PATIENTS, PATIENTS)
def test_each_column_holds_what_it_says_that_it_does(train, test):
    values = Values()
    values.fit(measured(train))

    def series(own, code):
        return [own[key] for key in sorted(own, reverse=True) if key[0] == code and own[key] is not None]

    def cell(own, column):
        if column.measure == "1 if it has a value":
            return bool(series(own, column.of))
        summary = {"last": lambda seen: seen[-1], "mean": np.mean, "lowest": min, "highest": max}
        seen = np.clip(series(own, column.of) or [column.missing], column.low, column.high)
        return (summary[column.measure.split()[0]](seen) - column.centre) / column.scale

    expected = [[cell(own, column) for column in values.columns()] for own in test]
    np.testing.assert_allclose(values.transform(measured(test)).toarray(), expected, atol=1e-4)
    most = [max(len(series(own, code)) for own in train) for code in "abc"]
    assert len(values.columns()) == sum([0, 2, 5][min(count, 2)] for count in most)


def test_values_are_scaled_on_the_training_rows():
    scale = ValueScale()
    scale.fit(one_each([2, 4, 4, 4, 5, 5, 7, 9]))  # mean 5, standard deviation 2
    scaled = scale.transform(measured([{("a", 2): 8, ("a", 1): None, ("b", 0): 1}]))
    np.testing.assert_array_equal(scaled, [1.5, np.nan, np.nan])


@pytest.mark.parametrize("absurd", [9999, -1e30, 3e38])
def test_an_absurd_value_hardly_moves_the_scale_and_counts_as_a_merely_high_one(absurd):
    sane, scale = np.random.default_rng(0).normal(120, 15, 1000), ValueScale()
    scale.fit(one_each([*sane, *[absurd] * 3]))
    np.testing.assert_allclose(scale.transform(one_each([105, 135])), [-1, 1], atol=0.2)
    assert abs(scale.transform(one_each([absurd]))[0]) < 10


def test_a_value_that_nearly_everybody_shares_still_tells_the_others_apart():
    scale = ValueScale()
    scale.fit(one_each([0] * 997 + [1, 1, 1e9]))
    none, one, absurd = scale.transform(one_each([0, 1, 1e9]))
    assert none + 5 < one <= absurd < 50


def test_thousands_of_tests_take_room_only_where_they_have_values():
    random = np.random.default_rng(0)
    row, code = np.repeat(range(2000), 5), random.integers(5000, size=10_000)
    data = Histories.from_events(
        [f"lab:{n}" for n in range(5000)], row, code, row * 0, value=random.random(10_000)
    )
    values = Values()
    values.fit(data)
    assert values.transform(data).nnz <= 2 * 10_000


def planted(code, patients=1500):
    """Everybody has the same codes, and only the value of `code` tells the cases."""
    random = np.random.default_rng(0)
    labels = random.random((patients, 1)) < 0.3
    value = np.column_stack([random.normal(120 + 30 * labels[:, 0], 15), random.normal(size=patients)])
    value[::100, 0] = 99_999
    row, index = np.divmod(np.arange(2 * patients), 2)
    histories = Histories.from_events([code, "lab:idle"], row, index, row * 0, value=value.ravel())
    return Labelled(histories, labels, np.ones_like(labels), ["ill"], [[]])


@pytest.mark.parametrize("code", ["loinc:8480-6", "attr:bmi"])
@pytest.mark.parametrize(
    "build",
    [
        logistic_regression.build,
        gradient_boosting.build,
        decision_tree.build,
        lambda seed: sklearn_model(LogisticRegression()),
    ],
)
def test_a_planted_value_is_found(build, code):
    data = planted(code)
    assert held_out_auroc(build(0), data) > 0.86  # two standard deviations apart: 0.92 at best
    assert held_out_auroc(build(0), replace(data, histories=replace(data.histories, value=None))) == 0.5


def test_idle_values_do_not_drown_the_codes():
    random, patients = np.random.default_rng(0), 1200
    has = random.random((patients, 10)) < 0.1
    labels = random.logistic(size=(patients, 1)) < 2 * has.sum(axis=1, keepdims=True) - 3
    row, code = np.nonzero(np.hstack([has, np.ones((patients, 150))]))
    value = np.where(code < 10, np.nan, random.normal(size=len(code)))
    histories = Histories.from_events([f"lab:{n}" for n in range(160)], row, code, row * 0, value=value)
    data = Labelled(histories, labels, np.ones_like(labels), ["ill"], [[]])
    without = replace(data, histories=replace(histories, value=None))
    build = logistic_regression.build
    assert held_out_auroc(build(0), data) > held_out_auroc(build(0), without) - 0.02


def test_only_a_method_that_ignores_values_gets_a_note():
    data = planted("lab:sbp", 300)
    cohort = harness.Cohort(data, np.arange(300).astype(str), simulated=True)
    run = harness.run(
        ["naive-bayes", "logistic-regression"], cohort, protocol="holdout", debug=True, report=False
    )
    notes = {one["name"]: " ".join(one["notes"]) for one in run.summary["datasets"][0]["methods"]}
    assert "do not depend on the values" in notes["naive-bayes"]
    assert "values" not in notes["logistic-regression"]
