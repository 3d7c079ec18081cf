import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import harness
import toys
from harness import BadInput, Sampling
from runs import numbers, rows, run_toys

STORED = Path(__file__).parents[2] / "stored/3/study.toml"


def stays(seed=0):
    """Two rows a patient on one day, with weights, values and strata."""
    cohort, random = toys.load(seed, 300), np.random.default_rng(seed)
    histories = cohort.labelled.histories
    histories = replace(histories, value=np.where(histories.code == 0, 7.5, np.nan))
    return replace(
        cohort,
        labelled=replace(cohort.labelled, histories=histories),
        patient=(np.arange(300) // 2).astype(str),
        cutoff=np.datetime64("2010-01-01T08") + np.arange(300) % 2,
        weight=random.uniform(1, 5, 300),
        strata={"site": np.resize([*"aabbcc"], 300), "Label": np.resize([*"xy"], 300)},
    )


def test_exported_files_tell_a_patients_rows_apart_and_give_the_runs_figures():
    cohort, options = stays(), {"protocol": "leave-one-out", "by": "site"}
    harness.splits(cohort, "out", **options)
    table, events, splits = (pd.read_parquet(f"out/{name}.parquet") for name in ("rows", "events", "splits"))
    assert not table.duplicated(["patient", "cutoff"]).any()
    assert set(events["value"].dropna()) == {7.5}
    assert sorted(table["weight"]) == sorted(cohort.weight)
    scored = splits[splits["role"] != "train"].merge(table, on="row").rename(columns={"age": "score"})
    scored[["row", "repeat", "fold", "digest", "score"]].to_csv("age.csv", index=False)

    run = run_toys([], cohort, scores="age=age.csv", **options)
    assert not run.exact.datasets[0].at_sampled_ratio
    shared = ["row", "patient", "cutoff", "weight", "site", "stratum:Label"]
    assert len(run.predictions.merge(table, on=shared)) == 300
    each = [roc_auc_score(one.label, one.age, sample_weight=one.weight) for _, one in table.groupby("site")]
    assert rows(run.summary)["age"]["metrics"]["auroc"]["folds"] == pytest.approx(each)
    with pytest.raises(BadInput, match="other data"):
        run_toys([], replace(cohort, weight=cohort.weight[::-1]), scores="age=age.csv", **options)


def test_a_run_by_site_is_repeated_by_its_file():
    first = harness.run(
        "age-sex", STORED, protocol="leave-one-out", by="site", subgroups=["site"], report=False
    )
    again = harness.run(first.folder / "experiment.toml", report=False)
    assert (numbers(again.summary), again.exact.settings.subgroups) == (numbers(first.summary), ["site"])
    assert harness.run(first.folder / "experiment.toml", protocol="holdout", report=False).ok


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "leave-one-out"}, "go together"),
        ({"by": "site"}, "go together"),
        ({"subgroups": "site,sight"}, 'no stratum "sight"'),
        ({"subgroups": [3]}, "names of strata"),
    ],
)
def test_strata_are_checked_before_any_work(options, message):
    with pytest.raises(BadInput, match=message):
        run_toys(dataset=stays(), **options)


def test_strata_may_be_asked_for_in_any_letter_case_and_sex_and_age_need_be_none():
    run = run_toys(dataset=stays(), protocol="leave-one-out", by="SITE", subgroups="label,Label,Sex,age")
    labels = [one.label for one in run.exact.datasets[0].subgroups]
    assert labels[:3] + labels[-2:] == ["site: a", "site: b", "site: c", "Label: x", "Label: y"]
    assert len(set(labels)) == len(labels)


def test_a_run_on_a_cohort_from_python_is_repeated_once_that_is_given_again():
    first = run_toys(dataset=stays(), protocol="holdout")
    with pytest.raises(BadInput, match=r"names a Cohort from Python.*dataset=\.\.\."):
        harness.run(first.folder / "experiment.toml")
    again = harness.run(first.folder / "experiment.toml", dataset=stays(), report=False)
    assert numbers(again.summary) == numbers(first.summary)


def test_a_training_fraction_leaves_an_external_cohort_of_the_same_name_whole():
    external = {"protocol": "external", "test_dataset": toys.load(1, 100)}
    harness.splits(toys.load(0, 400), "out", set={"cohort.train_fraction": 0.5}, **external)
    roles = pd.read_parquet("out/splits.parquet")["role"].value_counts()
    assert (roles["train"] + roles["tuning"], roles["test"]) == (pytest.approx(200, abs=3), 100)


def test_a_study_may_be_a_dict_with_frames_wherever_a_dataset_is_named():
    study = tomllib.loads(STORED.read_text())
    born = pd.DataFrame({"id": range(200), "born": 1930 + np.arange(200) % 50, "sex": ["F", "M"] * 100})
    study["source"]["patients"] = {"frame": born, "patient": "id", "birth": "born", "sex": "sex"}
    named = [study, {"source": study, "later": {"use": study, "gap_days": 1}}]
    run = run_toys("age-sex", named, protocol="holdout")
    assert [(one.name, one.window.gap_days) for one in run.exact.datasets] == [
        ("study", 0),
        ("source", 0),
        ("later", 1),
    ]
    with pytest.raises(BadInput, match="the same people"):
        run_toys("age-sex", STORED, protocol="external", test_dataset=study)


def test_tuning_by_a_metric_that_is_best_at_one_picks_the_nearest():
    class Scaled(toys.Means):
        def predict(self, histories):
            return self.sign * (histories.where(histories.code == 0).visits()[:, None] * 1.7 - 1.25)

    grid = {"scale": [0.2, 1, 5]}
    method = harness.Method("m", lambda seed, scale=0.2: Scaled(seed, sign=scale), grid, scores="log-odds")
    run = run_toys(
        [method], toys.load(0, 2000), protocol="holdout", tune=True, metric="calibration-slope", debug=True
    )
    [found] = run.exact.datasets[0].methods
    assert (found.parameters[0]["scale"], found.scores) == (1, "log-odds")


@pytest.mark.parametrize("metric", ["calibration-slope", "observed-expected"])
def test_scores_that_are_rescaled_on_the_tuning_part_are_not_tuned_by_their_calibration_there(metric):
    class Noisy(toys.Means):
        def predict(self, histories):
            noise = np.random.default_rng(0).normal(0, self.sign, len(histories))
            return (histories.where(histories.code == 0).visits() + noise)[:, None]

    method = harness.Method("m", lambda seed, noise=3: Noisy(seed, sign=noise), {"noise": [3, 1.5, 0.01]})
    run = run_toys([method], toys.load(0, 2000), folds=3, tune=True, metric=metric, debug=True)
    assert [one["noise"] for one in run.exact.datasets[0].methods[0].parameters] == [0.01] * 3


def test_a_sample_is_reweighted_as_a_whole_so_that_its_sites_keep_their_own_risks():
    cohort = toys.load(0, 600)
    ill, place = cohort.labelled.labels[:, 0], np.arange(600)
    site = np.where(ill, place % 4 == 0, place % 4 > 0)
    cohort = replace(
        cohort, strata={"site": site.astype(str)}, sampling=Sampling(on_outcome=True, prevalence=0.05)
    )
    found = run_toys(dataset=cohort, protocol="leave-one-out", by="site", debug=True).predictions
    weight = np.where(ill, 0.05 / ill.mean(), 0.95 / (1 - ill.mean()))
    risks = [np.average(rows["label"], weights=rows["weight"]) for _, rows in found.groupby("site")]
    assert risks == pytest.approx([np.average(ill[own], weights=weight[own]) for own in (~site, site)])
