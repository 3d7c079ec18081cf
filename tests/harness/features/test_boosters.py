import numpy as np
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from builders import labelled
from harness import BadInput, CodeMatrix, per_target, sklearn_model

RANDOM = np.random.default_rng(0)
X = (RANDOM.random((120, 4)) < 0.5).astype(np.float32)
Y = (RANDOM.random(120) < 0.1 + 0.4 * X[:, 1] + 0.4 * X[:, 3]).astype(int)
DATA = labelled([[code for code, has in zip("abcd", row, strict=True) if has] for row in X], Y)
SPARSE = sparse.csr_matrix(X)
BOOSTERS = [XGBClassifier, LGBMClassifier, CatBoostClassifier]


def assert_scores_as_the_library_before_and_after_saving(make_model, fitted, x, tuning=DATA):
    model, restored = make_model(), make_model()
    model.fit(DATA, tuning)
    restored.restore(model.state())
    scores = model.predict(DATA.histories)
    np.testing.assert_allclose(scores[:, 0], np.diff(np.log(fitted.predict_proba(x)))[:, 0], atol=1e-5)
    np.testing.assert_array_equal(restored.predict(DATA.histories), scores)
    assert np.ptp(scores) > 0


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_booster_scores_its_log_odds_and_can_be_saved(booster, in_pipeline):
    estimator = booster(n_estimators=3)
    if in_pipeline:
        estimator = make_pipeline(SelectKBest(chi2, k=2), make_pipeline("passthrough", estimator))
    assert_scores_as_the_library_before_and_after_saving(
        lambda: sklearn_model(estimator, CodeMatrix()), clone(estimator).fit(SPARSE, Y), SPARSE
    )


@pytest.mark.parametrize(
    "estimator",
    [
        XGBClassifier(n_estimators=3),
        XGBClassifier(n_estimators=3, missing=0),
        XGBClassifier(n_estimators=3, missing=1),
        CatBoostClassifier(n_estimators=3, loss_function="MultiClass"),
    ],
    ids=["zeros-are-values", "zeros-are-missing", "ones-are-missing", "softmax"],
)
def test_a_saved_booster_reads_a_dense_matrix_as_it_did_in_training(estimator):
    assert_scores_as_the_library_before_and_after_saving(
        lambda: sklearn_model(estimator, CodeMatrix(), dense=True), clone(estimator).fit(X, Y), X
    )


@pytest.mark.filterwarnings("ignore:The argument 'eval_set'")
@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_booster_in_a_pipeline_stops_early_on_the_tuning_part(booster):
    estimator = booster(n_estimators=50, early_stopping_rounds=2)
    pipeline = make_pipeline(SelectKBest(chi2, k=2), estimator)
    x = SPARSE[:, [1, 3]]
    assert_scores_as_the_library_before_and_after_saving(
        lambda: per_target(CodeMatrix(), pipeline, early_stopping=True),
        clone(estimator).fit(x, Y, eval_set=[(x[:8], Y[:8])]),
        x,
        tuning=DATA[:8],
    )


@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_booster_prints_nothing_and_leaves_no_file(booster, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    model = per_target(CodeMatrix(), booster(n_estimators=3), early_stopping=True)
    model.fit(DATA, DATA)
    model.predict(DATA.histories)
    model.state()
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("asked", "expected"), [(None, 3), (2, 2)])
def test_catboost_takes_the_jobs_threads_unless_it_is_told_otherwise(asked, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    model = sklearn_model(CatBoostClassifier(thread_count=asked))
    assert model.make_classifier().estimator.get_params()["thread_count"] == expected


def test_catboost_prints_and_writes_where_it_is_asked_to(tmp_path, capfd):
    sklearn_model(CatBoostClassifier(n_estimators=3, verbose=True, train_dir="log")).fit(DATA, DATA)
    assert "learn:" in capfd.readouterr().out
    assert (tmp_path / "log" / "learn_error.tsv").exists()


def test_a_booster_inside_another_estimator_trains_but_is_not_saved(tmp_path):
    estimator = CalibratedClassifierCV(CatBoostClassifier(n_estimators=3), cv=2)
    model = sklearn_model(estimator, CodeMatrix())
    model.fit(DATA, DATA)
    assert not list(tmp_path.iterdir())
    expected = clone(estimator).fit(SPARSE, Y).predict_proba(SPARSE)[:, 1]
    np.testing.assert_allclose(1 / (1 + np.exp(-model.predict(DATA.histories)[:, 0])), expected, atol=2e-3)
    with pytest.raises(BadInput, match=r"CatBoostClassifier cannot be saved here.*last in a Pipeline"):
        model.state()
