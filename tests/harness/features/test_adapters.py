import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import SVC

from builders import labelled
from harness import BadInput, CodeMatrix, per_target, sklearn_model

PEOPLE = [["a"], ["a", "b"], ["b"], []] * 10


def test_each_target_is_fitted_on_those_at_risk_and_one_without_a_case_is_constant():
    at_risk = np.array([[1, 1], [0, 1], [1, 1], [1, 1]] * 10, bool)
    data = labelled(PEOPLE, [[1, 0], [0, 0], [0, 0], [0, 0]] * 10, at_risk=at_risk)
    model = per_target(CodeMatrix(), LogisticRegression())
    report = model.fit(data, data)

    x = np.array([[1, 0], [1, 1], [0, 1], [0, 0]] * 10)
    expected = LogisticRegression().fit(x[at_risk[:, 0]], data.labels[at_risk[:, 0], 0]).decision_function(x)
    scores = model.predict(data.histories)
    np.testing.assert_allclose(scores[:, 0], expected, atol=1e-3)
    assert np.ptp(scores[:, 1]) == 0
    assert "constant score" in report.notes[0]


def test_balanced_scores_rank_a_common_target_above_a_rare_one():
    labels = np.random.default_rng(0).random((40, 2)) < [0.1, 0.6]
    data = labelled(PEOPLE, labels)
    model = per_target(CodeMatrix(), LogisticRegression(class_weight="balanced"), balanced=True)
    model.fit(data, data)
    odds = labels.mean(axis=0) / (1 - labels.mean(axis=0))
    np.testing.assert_allclose(model.predict(data.histories).mean(axis=0), np.log(odds), atol=0.03)


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(3),
        GradientBoostingClassifier(n_estimators=3),
        KNeighborsClassifier(),
        MLPClassifier(3, max_iter=3),
        make_pipeline(MaxAbsScaler(), SVC()),
        CalibratedClassifierCV(SVC(), cv=StratifiedKFold(2)),
        VotingClassifier([("linear", LogisticRegression())], voting="soft"),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_common_estimators_can_be_saved(estimator):
    data = labelled(PEOPLE, [1, 1, 0, 0] * 10)
    model, restored = sklearn_model(estimator), sklearn_model(estimator)
    model.fit(data, data)
    restored.restore(model.state())
    np.testing.assert_array_equal(restored.predict(data.histories), model.predict(data.histories))


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=5),
        GaussianNB(var_smoothing=0.1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_an_estimator_that_needs_a_dense_matrix_is_told_how_to_get_one(estimator):
    data = labelled(PEOPLE, [1, 1, 0, 0] * 10)
    with pytest.raises(BadInput, match="dense=True"):
        sklearn_model(estimator, CodeMatrix()).fit(data, data)

    model, restored = (sklearn_model(estimator, CodeMatrix(), dense=True) for _ in range(2))
    model.fit(data, data)
    restored.restore(model.state())
    x = np.array([[1, 0], [1, 1], [0, 1], [0, 0]] * 10, np.float32)
    expected = np.diff(np.log(clone(estimator).fit(x, data.labels[:, 0]).predict_proba(x)))
    np.testing.assert_allclose(restored.predict(data.histories), expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize(
    "estimator",
    [
        CalibratedClassifierCV(LogisticRegression()),
        CalibratedClassifierCV(LogisticRegression(), cv=3),
        GradientBoostingClassifier(n_iter_no_change=1),
    ],
)
def test_an_estimator_that_cannot_split_a_targets_cases_says_so(estimator):
    data = labelled(PEOPLE, [1] + [0] * 39)
    with pytest.raises(BadInput, match="too few cases"):
        sklearn_model(estimator).fit(data, data)


def test_an_estimators_other_errors_are_left_as_they_are():
    data = labelled(PEOPLE, [1, 1, 0, 0] * 10)
    with pytest.raises(ValueError, match="'C' parameter"):
        sklearn_model(LogisticRegression(C=-1)).fit(data, data)


def test_a_dense_matrix_that_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr("harness.features.adapters.memory", lambda: 100)
    data = labelled(PEOPLE, [1, 1, 0, 0] * 10)
    with pytest.raises(BadInput, match=r"GB is free.*min_patients"):
        sklearn_model(GaussianNB(), dense=True).fit(data, data)


class Stranger(LogisticRegression):
    pass


def test_a_type_that_is_not_on_the_list_is_not_loaded():
    import skops.io

    data = labelled(PEOPLE, [1, 1, 0, 0] * 10)
    model = sklearn_model(LogisticRegression())
    model.fit(data, data)
    state = model.state() | {"classifiers": [{"skops": np.frombuffer(skops.io.dumps(Stranger()), np.uint8)}]}
    with pytest.raises(BadInput, match="Stranger, which is not safe"):
        model.restore(state)
