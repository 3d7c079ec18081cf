import json
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

import harness
from harness import BadInput, Method, Sampling
from runs import TOYS, numbers, rows, run_toys
from toys import load


def test_the_summary_follows_from_the_stored_predictions():
    run = run_toys("means,reversed,constant", repeats=2)
    folds = run.predictions.groupby(["method", "repeat", "fold"])
    auroc = folds.apply(lambda fold: roc_auc_score(fold["label"], fold["score"]))
    found = rows(run.summary)
    assert list(found) == ["means", "constant", "reversed"]
    assert found["means"]["metrics"]["auroc"]["mean"] == approx(auroc["means"].mean())
    assert found["means"]["metrics"]["auroc"]["sd"] == approx(auroc["means"].std())
    assert found["constant"]["metrics"]["ppv"]["mean"] is None

    difference = auroc["reversed"] - auroc["means"]
    test = found["reversed"]["versus_reference"]
    t = stats.t(load(0).labelled.labels.sum() - 5)  # the cases less the folds
    error = np.ptp(test["ci"]) / 2 / t.ppf(0.975)
    assert test["difference"] == approx(difference.mean()) == np.mean(test["ci"])
    assert t.isf(test["p_unadjusted"] / 2) == approx(abs(difference.mean()) / error)
    assert test["verdict"] == "worse"
    assert json.loads((run.folder / "private/summary.json").read_text()) == run.summary
    assert run.leaderboard["method"].tolist() == list(found)
    assert run.tables["toy"]["means"]["weights"].shape == (12, 2)


def test_what_is_about_single_patients_is_private():
    folder = run_toys().folder
    assert (folder / "private/.gitignore").read_text() == "*\n"
    for name in ("private", "private/predictions.parquet", "private/tables.json", "private/summary.json"):
        assert (folder / name).stat().st_mode & 0o077 == 0


def test_on_real_data_an_exceptions_message_stays_private():
    folder = run_toys("raises", replace(load(0), simulated=False)).folder
    assert {file.parent.name for file in folder.rglob("*.*") if b"no such thing" in file.read_bytes()} == {
        "private"
    }


def test_with_five_targets_or_fewer_methods_are_ranked_by_their_first_choice():
    [dataset] = run_toys("constant,means", load(0, targets=3)).summary["datasets"]
    assert (dataset["ranking_metric"], dataset["methods"][0]["name"]) == ("recall@1", "means")


def test_the_order_of_the_input_rows_does_not_matter():
    cohort = load(0)
    runs = [run_toys(dataset=one) for one in (cohort, cohort[np.random.default_rng(0).permutation(200)])]
    assert numbers(runs[0].summary) == numbers(runs[1].summary)


@pytest.mark.parametrize("protocol", ["temporal", "external"])
def test_test_labels_change_no_score_probability_decision_or_tuned_parameter(protocol):
    """These two protocols choose the test patients without reading labels, so the split stays the same."""
    cohort = load(0, 300)
    tested = load(1) if protocol == "external" else cohort
    is_test = tested.cutoff >= np.sort(tested.cutoff)[0 if protocol == "external" else 240]
    flipped = replace(
        tested, labelled=replace(tested.labelled, labels=tested.labelled.labels ^ is_test[:, None])
    )
    first, second = (
        run_toys(
            "reversed,logistic-regression",
            cohort if protocol == "external" else one,
            protocol=protocol,
            test_dataset=one if protocol == "external" else None,
            tune=True,
        )
        for one in (tested, flipped)
    )
    assert (first.predictions["label"] != second.predictions["label"]).all()
    assert first.predictions.drop(columns="label").equals(second.predictions.drop(columns="label"))
    for name, row in rows(first.summary).items():
        assert row["parameters"] == rows(second.summary)[name]["parameters"]


def test_tuning_finds_the_better_point_of_a_grid_unless_it_is_set():
    tuned, fixed = run_toys("reversed", tune=True), run_toys("reversed", tune=True, set="reversed.sign=-1")
    assert rows(tuned.summary)["reversed"]["parameters"] == [{"sign": 1}] * 5
    assert "sign=1 (5/5 folds)" in str(tuned)
    assert rows(fixed.summary)["reversed"]["metrics"]["auroc"]["mean"] < 0.4


@pytest.mark.parametrize(("targets", "test"), [(1, "DeLong"), (8, "influence")])
def test_a_single_split_has_intervals_and_no_sd(targets, test):
    found = rows(run_toys("means,constant", load(0, 1000, targets), protocol="holdout").summary)
    figure = found["means"]["metrics"]["auroc" if targets == 1 else "recall@5"]
    versus = found["constant"]["versus_reference"]
    assert figure["sd"] is None
    assert figure["ci"][0] < figure["mean"] < figure["ci"][1]
    assert (versus["test"], versus["verdict"]) == (test, "worse")
    if targets == 1:  # against a constant, DeLong's interval is that of the AUROC alone
        assert np.ptp(figure["ci"]) == approx(np.ptp(versus["ci"]))


def test_a_known_prevalence_reweights_unless_the_sample_is_matched():
    cohort = load(0, 400)
    known, matched = (
        run_toys(dataset=replace(cohort, sampling=Sampling(True, matched, 0.01))) for matched in (False, True)
    )
    assert "reweighted to a prevalence of 0.01" in " ".join(str(known).split())
    assert "at the sampled ratio" in " ".join(str(matched).split())
    assert known.predictions["probability"].mean() < 0.05 < matched.predictions["probability"].mean()
    fold = known.predictions.query("fold == 0")
    weight = np.where(fold["label"], 0.01 / fold["label"].sum(), 0.99 / (~fold["label"]).sum())
    brier = brier_score_loss(fold["label"], fold["probability"], sample_weight=weight)
    assert rows(known.summary)["means"]["metrics"]["brier"]["folds"][0] == approx(brier)


def test_each_dataset_keeps_its_own_warnings_and_the_run_keeps_the_rest(caplog):
    def respelt(cohort):
        histories = cohort.labelled.histories.renamed(str.upper)
        return replace(cohort, labelled=replace(cohort.labelled, histories=histories))

    datasets = {"near": respelt(load(2)), "far": load(0)}
    run = run_toys(
        dataset=datasets, protocol="external", test_dataset=respelt(load(1)), versions={"toys.py": "0"}
    )
    near, far = run.exact.datasets
    assert (near.warnings, ["shares few codes" in one.text for one in far.warnings]) == ([], [True])
    assert ["was run with 0" in one.text for one in run.exact.warnings] == [True]
    assert caplog.text.count("shares few codes") == 1


def test_several_datasets_get_a_table_of_ranks():
    run = run_toys("means,reversed,raises", {"a": load(0), "b": load(1, targets=8)})
    assert [(row["name"], row["mean_rank"]) for row in run.summary["ranks"]] == [
        ("means", 1),
        ("reversed", 2),
        ("raises", 3),
    ]


def test_a_method_can_be_passed_as_an_object():
    class Age:
        def fit(self, train, tuning):
            return self

        def predict(self, histories):
            return histories.age[:, None]

    cohort = load(0)
    scores = harness.run([Method("age", lambda seed: Age())], cohort, report=False).predictions
    assert scores.sort_values("patient")["score"].tolist() == cohort.labelled.histories.age.tolist()


def test_a_run_does_not_overwrite_other_peoples_files():
    Path("summary.json").write_text("{}")
    with pytest.raises(BadInput, match="is not from harness run"):
        run_toys(out=".")
    assert Path("summary.json").read_text() == "{}"


def test_a_run_does_not_take_over_somebody_elses_private_folder():
    Path("private").mkdir()
    Path("private/errors.txt").write_text("mine")
    with pytest.raises(BadInput, match="is not from harness run"):
        run_toys(out=".")


def test_a_metric_cannot_change_the_predictions(caplog):
    Path("sorts.py").write_text(
        "from harness import Metric, hookimpl\n"
        "@hookimpl\n"
        "def harness_metrics(): return [Metric('sorts', lambda fold: fold.scores[:, 0].sort() or 1)]"
    )
    run = run_toys(plugin=[TOYS, "sorts.py"])
    assert rows(run.summary)["means"]["metrics"]["sorts"]["mean"] is None
    assert "read-only" in caplog.text
    assert run.predictions.equals(run_toys().predictions)


def test_a_model_from_a_sample_is_at_the_sampled_ratio_on_an_external_population_too():
    sample = replace(load(0), sampling=Sampling(on_outcome=True))
    [dataset] = run_toys(dataset=sample, protocol="external", test_dataset=load(1, 90)).summary["datasets"]
    assert (dataset["at_sampled_ratio"], dataset["external"]["patients"]) == (True, 90)


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ([Method("a", print), Method("a", repr)], {}, 'Two methods are named "a"'),
        (["all", Method("cmar", print)], {}, 'Two methods are named "cmar"'),
        ("means", {"tune": 30}, "--tune"),
        ("means", {"seed": True}, "--seed"),
        ("means", {"folds": 2.5}, "--folds"),
        ("means", {"protocol": "hold-out"}, "--protocol"),
        (Method("locked", lambda seed, lock=threading.Lock(): None), {}, "cannot be sent to a worker"),  # noqa: B008
    ],
)
def test_what_would_be_misread_from_python_is_refused(methods, options, message):
    with pytest.raises(BadInput, match=message):
        run_toys(methods, **options)
