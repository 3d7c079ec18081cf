"""tpm-cnn and deep-koa as methods, at their default sizes."""

import os
import subprocess
import sys
import zlib
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from builders import ROOT, histories, labelled
from harness import BadInput
from harness_plugins.methods import deep_koa, tpm_cnn
from harness_plugins.methods.kernels.cnn.layers import initial_weights
from harness_plugins.methods.kernels.cnn.memory import MOST_BYTES, training_bytes

both = pytest.mark.parametrize("method", [tpm_cnn, deep_koa], ids=["tpm-cnn", "deep-koa"])


def timing(patients):
    """Everybody has the same codes as often. Cases have one of them late, and controls early."""
    rng = np.random.default_rng(0)
    labels = rng.random(patients) < 0.5
    days = rng.integers(0, 30, patients) + np.where(labels, 0, 500)
    others = rng.integers(0, 100, patients)
    events = [
        [("icd9:714.0", day), ("atc:M01AB05", other, 7)] for day, other in zip(days, others, strict=True)
    ]
    return labelled(events, labels)


def fitted(method, seed=0, **params):
    data, model = timing(100), method.build(seed, **{"epochs": 2, **params})
    model.fit(data[:80], data[80:])
    return model


@both
def test_it_tells_a_late_code_from_the_same_code_early(method):
    data, model = timing(400), method.build(0, epochs=8)
    model.fit(data[:256], data[256:300])
    assert roc_auc_score(data[300:].labels, model.predict(data[300:].histories)) > 0.95


def test_a_network_whose_relus_are_dead_starts_again(monkeypatch):
    biases = iter([-100, 0])

    def dead_at_first(*sizes):
        return initial_weights(*sizes) | {"second_bias": np.full(2, next(biases), np.float32)}

    monkeypatch.setattr("harness_plugins.methods.kernels.cnn.model.initial_weights", dead_at_first)
    data, model = timing(400), tpm_cnn.build(0, epochs=5)
    assert "started again" in model.fit(data[:256], data[256:300]).notes[0]
    assert roc_auc_score(data[300:].labels, model.predict(data[300:].histories)) > 0.95


def test_training_stops_early_and_keeps_the_best_epoch():
    data, model = timing(192), deep_koa.build(0, patience=2)
    tuning = replace(data[128:], labels=~data[128:].labels)  # so that learning makes its loss worse
    table = model.fit(data[:128], tuning).tables["loss by epoch"]
    assert list(table) == ["epoch", "training_loss", "tuning_loss"]
    assert table["epoch"] == list(range(1, np.argmin(table["tuning_loss"]) + 4))
    probabilities = 1 / (1 + np.exp(-model.predict(tuning.histories)))
    assert log_loss(tuning.labels, probabilities) == pytest.approx(min(table["tuning_loss"]), rel=1e-5)


def test_labels_where_a_patient_is_not_at_risk_change_nothing():
    data, rng = timing(100), np.random.default_rng(0)
    labels, at_risk = rng.random((2, 100, 3)) < 0.5
    labels[:, 2] = False
    scores = []
    for hidden in (False, True):
        several = replace(data, labels=np.where(at_risk, labels, hidden), at_risk=at_risk, targets="abc")
        model = tpm_cnn.build(0, epochs=2)
        model.fit(several[:80], several[80:])
        scores.append(model.predict(data.histories))
    np.testing.assert_array_equal(*scores)
    assert (scores[0][:, 2] < scores[0][:, :2].min(axis=1)).all()


@both
def test_a_patient_scores_the_same_alone_in_a_batch_and_after_restoring(method):
    model, restored = fitted(method), method.build(1)
    restored.restore(model.state())
    patients = timing(70).histories
    scores = model.predict(patients)
    np.testing.assert_array_equal(restored.predict(patients), scores)
    for row in (0, 69):
        np.testing.assert_allclose(model.predict(patients[row])[0], scores[row], rtol=1e-5, atol=1e-7)


def test_codes_are_matched_by_category_and_new_ones_are_ignored():
    patients = histories([["icd9:714.0"], ["icd9:714.9", "icd9:001"], [], ["icd9:001"]])
    known, sibling, empty, unseen = fitted(deep_koa).predict(patients)
    assert known == sibling != empty == unseen


@both
def test_it_fits_two_patients_with_no_codes_no_ages_and_no_tuning_part(method):
    data, model = labelled([[], []], [0, 0], age=[np.nan] * 2, sex=[-1, -1]), method.build(0, epochs=2)
    assert model.fit(data, data[:0]).notes == ["found no diagnosis or drug code, so sees age and sex only"]
    assert np.isfinite(model.predict(timing(3).histories)).all()


def test_the_seed_fixes_the_scores_in_another_process_too_and_nothing_is_printed(tmp_path):
    script = (
        "import runpy, sys; tests = runpy.run_path(sys.argv[1]);"
        "tests['fitted'](tests['tpm_cnn']).predict(tests['timing'](9).histories).tofile('scores')"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    environment["PYTHONPATH"] = str(ROOT / "tests/support")
    done = subprocess.run([sys.executable, "-c", script, __file__], env=environment, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    same, again, other = (fitted(tpm_cnn, seed).predict(timing(9).histories).ravel() for seed in (0, 0, 1))
    np.testing.assert_array_equal(same, again)
    np.testing.assert_array_equal(same, np.fromfile(tmp_path / "scores", np.float32))
    assert (same != other).all()


@pytest.mark.parametrize(("inputs", "seen"), [("diagnoses", [True, False]), ("drugs", [False, True])])
def test_deep_koa_sees_only_the_inputs_asked_for(inputs, seen):
    empty, *scores = fitted(deep_koa, inputs=inputs).predict(histories([[], ["icd9:714"], ["atc:M01AB"]]))[
        :, 0
    ]
    assert [score != empty for score in scores] == seen


def test_pruning_zeroes_the_smallest_weights_so_they_compress():
    whole, pruned = (fitted(deep_koa, prune=share).state()["weights"]["grid"] for share in (0, 0.8))
    kept = pruned != 0
    assert kept.mean() == pytest.approx(0.2, abs=0.001)
    np.testing.assert_array_equal(pruned[kept], whole[kept])
    assert np.abs(whole[~kept]).max() <= np.abs(whole[kept]).min()
    assert len(zlib.compress(pruned.tobytes())) < len(zlib.compress(whole.tobytes())) / 3


@pytest.mark.parametrize(
    "sizes",
    [
        {"weeks": 2600, "filters": 1024},
        {"second_filters": 1024, "units": 16_384},
        {"units": 16_384, "batch_size": 65_536},
    ],
)
def test_sizes_that_multiply_to_too_much_memory_are_refused_at_once(sizes):
    with pytest.raises(BadInput, match=r"about [\d,]+ GB to train, and the most is 16 GB"):
        tpm_cnn.build(0, **sizes)


def test_a_network_that_is_too_large_only_with_these_codes_is_refused_before_it_is_made():
    data = labelled([[f"atc:{letter}{number:04}" for letter in "AB" for number in range(2000)], []], [1, 0])
    model = tpm_cnn.build(
        0, second_filters=32, units=1024
    )  # 2,000 x 21 x 32 x 1,024 weights: 5.5 GB each copy
    with pytest.raises(BadInput, match="GB to train"):
        model.fit(data, data)


def test_a_network_of_the_deep_koa_papers_size_is_allowed():
    model = deep_koa.build(0, second_filters=12)
    assert training_bytes(model.layers, batch_size=64, rows=4000, batch_rows=64 * 200) < MOST_BYTES / 2
