import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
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
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_common_estimators_can_be_saved(estimator):
    data = labelled(PEOPLE, [1, 1, 0, 0] * 10)
    model, restored = sklearn_model(estimator), sklearn_model(estimator)
    model.fit(data, data)
    restored.restore(model.state())
    np.testing.assert_array_equal(restored.predict(data.histories), model.predict(data.histories))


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
