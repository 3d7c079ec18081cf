import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.engine.executors import calls, slots
from harness.papers import ntf

SIMULATED = "The data is simulated"


@pytest.fixture
def runs(monkeypatch):
    """The cohorts and the result of each call of harness.run."""
    made, real = [], harness.run

    def run(methods, cohorts, **options):
        made.append((cohorts, real(methods, cohorts, **options)))
        return made[-1][1]

    monkeypatch.setattr(harness, "run", run)
    return made


def fit_to_commit(folder):
    """Returns the README's first sentence."""
    files = {path.name: path.read_text(errors="ignore") for path in Path(folder).iterdir()}
    assert sorted(files) == sorted([*json.loads(files["reproduction.json"])["files"], "reproduction.json"])
    for text in files.values():
        assert len(text) < 100_000
        assert str(Path.cwd()) not in text and "-synthetic-0-" not in text
    return files["README.md"].split("\n\n")[1]


def patients(cohort, label):
    return set(cohort.patient[cohort.labelled.labels[:, 0] == label])


def test_edram_keeps_its_cases_and_changes_its_controls(cli, runs):
    code, out, _ = cli("reproduce", "edram", "--quick", "--out", "edram")
    assert code == 0 and out.startswith(SIMULATED)
    assert fit_to_commit("edram").endswith("neither confirms nor refutes the paper's numbers.")
    (first, _), (groups, comparison), _ = runs
    assert len({frozenset(patients(group, True)) for group in groups.values()}) == 1
    assert len(set().union(*(patients(group, False) for group in groups.values()))) == 300
    assert not any(set(first["first"].patient) & set(group.patient) for group in groups.values())

    table = pd.read_csv("edram/comparison.csv", index_col="method")
    accuracy = comparison.leaderboard.groupby("method")["accuracy"]
    assert table["accuracy"].to_dict() == pytest.approx(accuracy.mean().to_dict(), abs=1e-5)
    assert table["accuracy SD"].to_dict() == pytest.approx(accuracy.std(ddof=0).to_dict(), abs=1e-5)
    assert pd.read_csv("edram/ranks.csv")["AUROC"].nunique() == 2
    assert (pd.read_csv("edram/assessment-time.csv")["seconds"] > 0).all()


def test_ntf_on_the_users_own_cohort_agrees_with_the_leaderboard(runs):
    cohort = replace(harness.load_dataset("chronic-synthetic", patients=200), simulated=False)
    done = harness.reproduce("ntf", cohort, quick=True, out="ntf", set={"logistic-regression.penalty": 1})
    assert done.ok and fit_to_commit("ntf").startswith("The data is cohort, not the paper's")
    recall, board = done.tables["recall"].set_index("k"), runs[0][1].leaderboard.set_index("method")
    assert list(recall.index) == list(range(1, 11)) and list(recall) == ntf.METHODS
    assert recall.loc[5].to_dict() == pytest.approx(
        board["recall@5"].to_dict(), abs=0.01
    )  # pooled, not a mean
    for shown in (recall[method].dropna() * cohort.labelled.cases.sum() for method in recall):
        assert all(step == 0 or step > 9.9 for step in np.diff([0, *shown]))
    assert done.tables["ranks"]["ntf-s"].nunique() == 2


def test_deep_koa_compares_its_inputs_on_the_same_patients_and_prunes(runs, in_this_process):
    done = harness.reproduce("deep-koa", quick=True, jobs=1, out="koa", set={"deep-koa.weeks": 12})
    assert done.ok and fit_to_commit("koa").startswith(SIMULATED)
    [(cohorts, _)] = runs
    systems = {
        name: {
            one.labelled.histories.codes[code].partition(":")[0] for code in set(one.labelled.histories.code)
        }
        for name, one in cohorts.items()
    }
    assert systems == {"diagnoses": {"icd9"}, "drugs": {"atc"}, "both": {"icd9", "atc"}}
    assert done.tables["inputs"]["AUROC"].notna().all()
    assert done.tables["learning-curves"]["epoch"].tolist() == [1, 2]
    assert {"age", "sex"} < set(done.tables["elimination"]["taken out"])
    whole, pruned = done.tables["pruning"]["MB"]
    assert pruned < 0.8 * whole


def test_tpm_cnn_keeps_its_holdout_out_of_its_folds(runs, in_this_process):
    done = harness.reproduce("tpm-cnn", quick=True, jobs=1, out="psa", set={"tpm-cnn.weeks": 12})
    assert done.ok and fit_to_commit("psa").startswith(SIMULATED)
    (samples, holdout), (rest, _) = runs
    for ratio, controls in {"1:4": 4, "1:10": 10}.items():
        assert len(patients(samples[ratio], False)) == controls * len(patients(samples[ratio], True))
        tested = set(holdout.predictions.query("dataset == @ratio")["patient"])
        assert tested and set(rest[ratio].patient) == set(samples[ratio].patient) - tested
    assert done.tables["holdout"][["PPV", "NPV"]].notna().any().all()
    assert len(done.tables["odds-ratios"]) == len(done.tables["occlusion"]) - 2 > 0


def test_a_flawed_design_finds_signal_where_ours_finds_none():
    table = (
        harness.reproduce("flawed-design", quick=True, out="flawed").tables["designs"].set_index("controls")
    )
    assert fit_to_commit("flawed").startswith(SIMULATED)
    assert table.loc["last visit, no gap", "recency"] > 0.85
    assert table.loc["whole record (eDRAM)", "visit-count"] > 0.6
    ours = table.loc[
        "same day (ours)", ["logistic-regression", "lightgbm", "visit-count", "recency", "age-sex"]
    ]
    assert np.abs(ours - 0.5).max() < 0.12


def test_a_method_that_fails_leaves_empty_cells_and_exit_code_1(cli, monkeypatch):
    run = slots.WorkerSlot.run

    def failing(slot, job, *rest):
        return calls.Failure("failed", "no luck") if job.method.name == "lightgbm" else run(slot, job, *rest)

    monkeypatch.setattr(slots.WorkerSlot, "run", failing)
    code, out, _ = cli("reproduce", "flawed-design", "--quick", "--out", "flawed")
    assert code == 1 and "lightgbm failed, so its cells are empty: no luck" in out
    table = pd.read_csv("flawed/designs.csv")
    assert table["lightgbm"].isna().all() and table["recency"].notna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["edam"], 'Did you mean "edram"'),
        (["ntf", "--dataset", "ra-synthetic"], "has one target"),
        (["edram", "--dataset", "chronic-synthetic"], "has several targets"),
        (["edram", "--dataset", "ra-synthetic,koa-synthetic"], "one dataset"),
        (["edram", "--set", "ra-synthetic.patients=100"], "at least 24 cases"),
        (["edram", "--set", "cmar.suport=1"], "no parameter"),
        (["edram", "--jobs", "0"], "--jobs"),
        (["flawed-design", "--dataset", "koa-synthetic"], "its own records"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, arguments, message):
    code, _, error = cli("reproduce", *arguments, "--out", "out")
    assert code == 2 and message in error
    assert not Path("out").exists()


def test_a_reproduction_replaces_an_earlier_one_and_nothing_else(cli):
    Path("out").mkdir()
    manifest = {"format": 1, "simulated": True, "quick": True, "seed": 0, "set": {}, "versions": {}}
    manifest |= dict.fromkeys(["title", "paper", "dataset"], "")
    Path("out/reproduction.json").write_text(json.dumps(manifest | {"files": ["old.csv", "../mine.csv"]}))
    for name in ("out/old.csv", "mine.csv", "out/notes.txt"):
        Path(name).write_text("text")
    command = ["reproduce", "flawed-design", "--quick", "--out", "out"]
    assert "notes.txt exists and is not from harness reproduce" in cli(*command)[2]
    Path("out/notes.txt").unlink()
    assert cli(*command)[0] == 0
    assert fit_to_commit("out") and Path("mine.csv").exists()
