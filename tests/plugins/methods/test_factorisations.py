"""nmf-svm, nmf, svd, ntf-c and ntf-s."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.svm import SVC

from builders import held_out_auroc, histories, labelled
from harness import BadInput
from harness_plugins.methods import nmf, nmf_svm, ntf, ntf_c, ntf_s, svd

VARIANTS = {
    "nmf-svm": (nmf_svm, {}),
    "nmf-svm mu": (nmf_svm, {"solver": "mu"}),
    "nmf-svm nystroem": (nmf_svm, {"exact_up_to": 1}),
    "nmf": (nmf, {}),
    "svd": (svd, {}),
    "ntf-c": (ntf_c, {}),
    "ntf-s": (ntf_s, {}),
    "ntf-c least squares": (ntf_c, {"loss": "least-squares"}),
    "ntf-s least squares": (ntf_s, {"loss": "least-squares"}),
}


@pytest.fixture(params=VARIANTS)
def build(request):
    module, settings = VARIANTS[request.param]
    return lambda **more: module.build(0, **settings, **more)


def background(rng, count):
    return [(f"x:{code}", day) for day, code in enumerate(rng.integers(20, size=count))]


def planted(patients=500):
    """Nine cases in ten, and one control in ten, have one record of one code in place of another record."""
    rng = np.random.default_rng(0)
    labels = rng.random(patients) < 0.4
    marked = rng.random(patients) < np.where(labels, 0.9, 0.1)
    events = [background(rng, 5 - has) + ["x:planted"] * has for has in marked.tolist()]
    return labelled(events, labels, rng.uniform(20, 90, patients), rng.integers(2, size=patients))


def fitted(model, train):
    model.fit(train, train[:0])
    return model


@pytest.mark.parametrize("module", [nmf_svm, nmf, svd, ntf_c, ntf_s])
def test_the_defaults_learn_a_single_planted_code(module):
    assert held_out_auroc(module.build(0), planted()) > 0.7


def test_a_patient_scores_the_same_alone_in_a_batch_and_once_restored(build):
    data, restored = planted(150), build()
    model, new = fitted(build(), data[:100]), data[100:].histories
    restored.restore(model.state())
    scores = model.predict(new)
    assert scores.std() > 0
    assert_allclose(np.vstack([model.predict(new[row]) for row in range(8)]), scores[:8], rtol=1e-9)
    assert np.array_equal(restored.predict(new), scores)
    assert np.array_equal(fitted(build(), data[:100]).predict(new), scores)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("patients", "labels"),
    [
        ([[], [], []], [0, 1, 0]),
        ([["x:a"]], [1]),
        ([["x:a"], ["x:a"], ["x:a"]], [0, 1, 0]),
        ([["x:a", "x:b"], ["x:b"], []], [0, 0, 0]),
        ([["x:a", "x:b"], ["x:b"], ["attr:s"]], [[0, 1], [0, 0], [0, 1]]),
    ],
)
def test_degenerate_training_gives_finite_scores(build, patients, labels):
    train = labelled(patients, labels)
    new = histories([["x:a"], [], ["x:unseen"]], age=[np.nan, 3, 50], sex=[-1, 1, 0])
    model = fitted(build(), train)
    scores = model.predict(new)
    assert scores.shape == (3, len(train.targets))
    assert np.isfinite(scores).all()
    assert model.predict(new[:0]).shape == (0, len(train.targets))


def test_a_rank_above_the_patients_or_codes_is_lowered_with_a_note(build):
    data = planted(60)
    assert "rank lowered from 30 to the number of codes" in build(rank=30).fit(data, data).notes
    assert "rank lowered from 9 to the number of training patients" in build(rank=9).fit(data[:4], data).notes
    assert not any("rank" in note for note in build(rank=3).fit(data, data).notes)


@pytest.mark.parametrize("module", [nmf_svm, nmf, svd, ntf_c, ntf_s])
def test_the_table_of_factors_puts_codes_that_occur_together_first(module):
    train = labelled([["x:a", "x:b"]] * 12 + [["x:c", "x:d"]] * 8, [0] * 20)
    table = module.build(0, rank=2).fit(train, train).tables["factors"]
    rows = list(zip(table["factor"], table["code"], strict=True))
    tops = [sorted([code for factor, code in rows if factor == number][:2]) for number in (1, 2)]
    assert sorted(tops) == [["x:a", "x:b"], ["x:c", "x:d"]]


def binary(model, data):
    return model.matrix.transform(data.histories).toarray().astype(float)


def test_nmf_svm_is_svc_on_scaled_non_negative_projections():
    data = planted(250)
    model = fitted(nmf_svm.build(0, rank=8), data[:200])
    w = np.array([nnls(model.basis, row)[0] for row in binary(model, data)])
    w /= np.ptp(w[:200], axis=0)
    svc = SVC(C=2, gamma=0.03125, class_weight="balanced").fit(w[:200], data.labels[:200, 0])
    assert_allclose(model.predict(data[200:].histories)[:, 0], svc.decision_function(w[200:]), atol=0.01)


def test_nmf_svm_says_when_it_approximates_the_kernel():
    data = planted(100)
    assert any("Nystroem" in note for note in nmf_svm.build(0, exact_up_to=99).fit(data, data).notes)
    assert not any("Nystroem" in note for note in nmf_svm.build(0, exact_up_to=100).fit(data, data).notes)


def test_nmf_svm_ranks_a_common_target_above_a_rare_one_when_codes_say_nothing():
    rng = np.random.default_rng(0)
    data = labelled([background(rng, 4) for _ in range(500)], rng.random((500, 2)) < [0.03, 0.5])
    scores = fitted(nmf_svm.build(0), data[:400]).predict(data[400:].histories)
    assert (scores[:, 1] > scores[:, 0]).mean() > 0.9


def test_svd_reconstructs_the_outcome_as_numpy_does():
    data = planted(250)
    model = fitted(svd.build(0, rank=3), data[:200])
    x = binary(model, data)
    vectors = np.linalg.svd(np.hstack([x[:200], data.labels[:200]]))[2][:3].T
    expected = vectors[-1] @ np.linalg.lstsq(vectors[:-1], x[200:].T)[0]
    assert_allclose(model.predict(data[200:].histories)[:, 0], expected, atol=1e-8)


@pytest.mark.parametrize("loss", ["kl", "least-squares"])
def test_ntf_s_finds_which_disease_follows_which(loss):
    """A leads to B and C to D. No history holds B or D, so only the order links them."""
    rng = np.random.default_rng(0)
    first = rng.choice([0, 2], size=300)
    events = [[(f"x:{'ABCD'[disease]}", day) for day in (9, 6, 3)] + background(rng, 1) for disease in first]
    labels = np.eye(4, dtype=bool)[first + 1] & (rng.random((300, 1)) < 0.6)
    at_risk, codes = ~np.eye(4, dtype=bool)[first], [[f"x:{name}"] for name in "ABCD"]
    model = fitted(ntf_s.build(0, loss=loss), labelled(events, labels, at_risk=at_risk, target_codes=codes))
    scores = model.predict(histories([["x:A"], ["x:C"]]))
    assert scores.argmax(axis=1).tolist() == [1, 3]


@pytest.mark.parametrize("attribute", ["age", "sex", "smoker"])
def test_ntf_c_finds_which_disease_an_attribute_leads_to(attribute):
    """Everybody has one of two diseases next, and only the attribute says which."""
    rng = np.random.default_rng(0)
    exposed = rng.random(600) < 0.5
    first = rng.random(600) < np.where(exposed, 0.9, 0.1)
    smokes = (exposed & (attribute == "smoker")).tolist()
    events = [[("x:a", 1), ("x:a", 2), *background(rng, 1)] + ["attr:smoker"] * one for one in smokes]
    age, sex = 45 + 30 * (exposed & (attribute == "age")), exposed & (attribute == "sex")
    data = labelled(events, np.column_stack([first, ~first]), age, sex)
    scores = fitted(ntf_c.build(0), data[:400]).predict(data[400:].histories)
    assert ((scores[:, 0] > scores[:, 1]) == exposed[400:]).mean() > 0.9


@pytest.mark.parametrize("module", [nmf, svd, ntf_c, ntf_s])
def test_an_empty_history_gets_the_training_frequencies(module):
    train = labelled([["x:a"], ["x:b"], ["x:a"], ["x:b"]], [[1, 1], [0, 1], [0, 1], [0, 0]])
    assert fitted(module.build(0), train).predict(histories([[]])).tolist() == [[0.25, 0.75]]


def test_a_component_with_no_past_takes_its_training_mean():
    """One component is all history, and the other all outcome: 0.25 outcomes a patient."""
    model = fitted(ntf_s.build(0), labelled([["x:a"]] * 3 + [[]], [0, 0, 0, 1]))
    model.restore(
        {**model.state(), "rows": np.eye(2), "slices": np.eye(2), "mean_patient": np.array([1, 2.5])}
    )
    assert_allclose(model.predict(histories([["x:a"], [("x:a", 1), ("x:a", 2)]])), 0.25)


def test_least_squares_refuses_a_tensor_too_large_to_make_dense(monkeypatch):
    monkeypatch.setattr(ntf, "MOST_DENSE_TERMS", 1000)
    with pytest.raises(BadInput, match=r"limit of 1,000.*ntf-s\.loss=kl"):
        fitted(ntf_s.build(0, loss="least-squares"), planted(100))
