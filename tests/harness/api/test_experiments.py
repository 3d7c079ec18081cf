import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import BernoulliNB

import harness
import toys
from harness import BadInput, Method
from runs import TOYS, edit, editable_toys, numbers, rows, run_toys

EXPERIMENT = """
plugin = ["toys.py"]
metric = "brier"
margin = 0.1
folds = 2
seed = 3
sweep = { "turned.seed" = [1, 2] }

[methods]
means = {}
turned = { use = "means", sign = -1 }

[datasets]
mine = { use = "toy", patients = 300 }
"""


@pytest.fixture
def experiment():
    Path("work").mkdir()
    shutil.move(editable_toys(), "work")
    Path("work/try.toml").write_text(EXPERIMENT)
    return Path("work/try.toml")


def test_a_file_is_the_same_run_as_its_options_and_its_own_file_repeats_it_elsewhere(experiment, monkeypatch):
    first = harness.run(experiment, out="work/run", report=False)
    assert set(rows(first.summary)) == {"means", "turned[seed=1]", "turned[seed=2]"}
    options = {"metric": "brier", "margin": 0.1, "folds": 2, "seed": 3, "sweep": {"turned.seed": "1,2"}}
    typed = run_toys("means,turned=means", "mine=toy", set=["turned.sign=-1", "mine.patients=300"], **options)
    assert numbers(typed.summary) == numbers(first.summary)

    Path("elsewhere").mkdir()
    for file in ("work/run/experiment.toml", "work/toys.py"):
        shutil.move(file, "elsewhere")
    assert str(Path.cwd()) not in Path("elsewhere/experiment.toml").read_text()
    monkeypatch.chdir("elsewhere")
    edit(Path("toys.py"), "cases: float = 0.4", "cases: float = 0.2")  # the file has the defaults too
    assert numbers(harness.run("experiment.toml", cache=False, report=False).summary) == numbers(
        first.summary
    )


def test_options_amend_a_file_and_its_names_keep_their_meaning(cli, experiment):
    assert cli("run", experiment, "--methods", "turned", "--metric", "auroc", "--out", "run")[0] == 0
    board = pd.read_csv("run/leaderboard.csv")
    assert len(board) == 2 and (board["auroc"] < 0.4).all()
    assert Path("run/figures/sweep-1.pdf").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("margin =", "margn =", "margin"),
        ("folds = 2", "version = 99", "newer harness"),
        ("folds = 2", 'folds = "many"', "--folds"),
        ('"brier"', '"recall@5"', "has one target"),
        ("turned.seed", "turned.sign", "both set and swept"),
        ("[1, 2]", "[1, 1]", "values that differ"),
        ("turned.seed", "turnd.seed", "turned"),
        ("means = {}", "means = 3", "means needs a name or a table"),
        ("patients = 300", "train_fraction = 2", "train_fraction"),
    ],
)
def test_a_fault_in_the_file_gets_one_line(cli, experiment, old, new, message):
    edit(experiment, old, new)
    code, _, error = cli("run", experiment)
    assert (code, error.count("\n")) == (2, 1) and message in error


def test_a_metric_that_should_fall_orders_the_methods_and_decides_the_verdict():
    result = run_toys("constant,means", metric="brier", set={"toy.patients": 1500}, folds=3)
    assert result.leaderboard[["method", "verdict"]].fillna("reference").to_numpy().tolist() == [
        ["means", "better"],
        ["constant", "reference"],
    ]


def test_a_learning_curve_keeps_its_test_rows_and_nests_its_training_rows():
    def roles(fraction):
        folder = harness.splits(
            "toy", f"at {fraction}", plugin=TOYS, set={"toy.patients": 1000, "toy.train_fraction": fraction}
        )
        table = pd.read_parquet(folder / "splits.parquet")
        return {role: set(zip(own["fold"], own["row"], strict=True)) for role, own in table.groupby("role")}

    fifth, half, whole = map(roles, (0.2, 0.5, 1))
    assert fifth["test"] == whole["test"]
    for role in ("train", "tuning"):
        assert fifth[role] < half[role] < whole[role]
        assert len(half[role]) == pytest.approx(len(whole[role]) / 2, abs=5)


def test_trials_are_drawn_from_a_distribution_and_the_best_on_the_tuning_part_is_chosen():
    def build(seed, sign: float = -1.0):
        return toys.Means(seed, sign=sign)

    method = Method("drawn", build, {"sign": stats.uniform(-1, 3)}, reusable=True)
    trials = run_toys(method, tune=True, trials=5, protocol="holdout").tables["toy"]["drawn"]["trials"]
    assert trials["sign"].nunique() == 5 and trials["sign"][0] == -1 and trials["sign"].between(-1, 2).all()
    assert trials.index[trials["chosen"]].tolist() == [trials["auroc"].idxmax()]


def test_a_method_from_python_records_its_parameters_and_an_estimator_is_told_how_to_become_one():
    result = run_toys(Method("own", partial(toys.means, sign=-1), reusable=True), folds=2)
    assert rows(result.summary)["own"]["parameters"] == [{"sign": -1}] * 2
    with pytest.raises(BadInput, match="sklearn_model"):
        run_toys([BernoulliNB()])


def test_friedmans_test_is_scipys_and_the_critical_difference_is_demsars():
    datasets = {f"d{size}": {"use": "toy", "patients": size} for size in (100, 150, 200, 250)}
    result = run_toys("means,reversed,again=means", datasets, protocol="holdout")
    table = result.leaderboard.pivot(index="method", columns="dataset", values="auroc")
    assert result.exact.friedman.p == pytest.approx(stats.friedmanchisquare(*table.to_numpy()).pvalue)
    assert result.exact.friedman.critical_difference == pytest.approx(
        2.343 * (3 * 4 / (6 * 4)) ** 0.5, abs=1e-3
    )


@pytest.mark.parametrize(
    "options",
    [
        {"folds": 2, "repeats": 2},
        {"folds": 2, "set": {"toy.targets": 7}},
        {"protocol": "external", "test_dataset": toys.load(1)},
    ],
)
def test_exported_scores_give_the_figures_of_their_own_row(options):
    first = run_toys("means,reversed", **options)
    again = run_toys("reversed", scores={"means": first.folder / "private/scores.parquet"}, **options)
    own, brought = (rows(result.summary)["means"] for result in (first, again))
    assert brought["metrics"] == own["metrics"]
    assert "did not run it" in (again.folder / "leaderboard.md").read_text()


@pytest.fixture
def scored():
    """How often each patient has the toy's telling code, from the exported files alone."""
    harness.splits("toy", "exported", plugin=TOYS, folds=3)
    patients, events, splits = (
        pd.read_parquet(f"exported/{name}.parquet") for name in ("rows", "events", "splits")
    )
    patients["score"] = patients["row"].isin(events.loc[events["code"] == "toy:00", "row"]).astype(float)
    return splits[splits["role"] != "train"].merge(patients, on="row")


def brought_back(table, **options):
    table[["row", "repeat", "fold", "score"]].to_csv("scores.csv", index=False)
    return rows(run_toys([], scores="mine=scores.csv", **{"folds": 3} | options).summary)["mine"]


def test_a_method_elsewhere_is_judged_on_the_exported_test_rows(scored):
    tested = scored[scored["role"] == "test"].groupby("fold")
    expected = [roc_auc_score(fold["label"], fold["score"]) for _, fold in tested]
    assert brought_back(scored.sample(frac=1, random_state=0))["metrics"]["auroc"]["folds"] == pytest.approx(
        expected
    )
    assert min(expected) > 0.6 and Path("exported/rows.parquet").stat().st_mode & 0o77 == 0


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda table: table[1:], {}, "missing rows"),
        (lambda table: pd.concat([table, table[:1]]), {}, "repeated rows"),
        (lambda table: pd.concat([table, table[:1].assign(row=10**6)]), {}, "foreign rows"),
        (lambda table: table, {"seed": 1}, "other splits"),
        (lambda table: table, {"folds": 4}, "other splits"),
        (lambda table: table.assign(score=np.where(table["row"] == 5, np.nan, 1)), {}, "finite score"),
    ],
)
def test_scores_that_do_not_fit_are_refused_by_name(scored, spoil, options, message):
    with pytest.raises(BadInput, match=f"scores.csv.*{message}"):
        brought_back(spoil(scored), **options)


def test_scores_for_other_patients_on_the_same_splits_are_refused():
    first = run_toys(protocol="external", test_dataset=toys.load(1))
    with pytest.raises(BadInput, match="for other data"):
        run_toys(
            [],
            scores={"means": first.folder / "private/scores.parquet"},
            protocol="external",
            test_dataset=toys.load(2),
        )


def test_a_comma_is_a_decimal_mark_only_where_the_file_shows_that_and_rs_name_for_repeat_will_do(scored):
    marked = scored.assign(score=np.where(scored["score"], "1,234", "987"))
    with pytest.raises(BadInput, match="thousands separator"):
        brought_back(marked)
    marked.replace({"987": "0,5"}).rename(columns={"repeat": "repeat."}).to_csv("r.csv")
    assert rows(run_toys([], scores="mine=r.csv", folds=3).summary)["mine"]["metrics"]["auroc"]["mean"] > 0.6


def test_a_runs_recorded_defaults_give_way_to_tuning_to_a_sweep_and_to_the_gate():
    file = (
        run_toys("reversed", folds=2, plugin=editable_toys(), set={"toy.patients": 900}).folder
        / "experiment.toml"
    )
    tuned = harness.run(file, tune=True, protocol="kfold", report=False)
    assert rows(tuned.summary)["reversed"]["parameters"] == [{"sign": 1}] * 2
    assert (
        len(
            harness.run(
                experiment=file, methods="reversed", sweep={"reversed.sign": [1, 2]}, report=False
            ).leaderboard
        )
        == 2
    )
    harness.gate("baseline.json", update=True, experiment=file)
    edit(Path("toys.py"), "sign=-1", "sign=1")
    assert not harness.gate("baseline.json")


def test_text_that_held_an_absolute_path_must_be_given_again():
    plugin = editable_toys()
    edit(plugin, "sign: int = 1):", 'sign: int = 1, pattern: str = ""):')
    file = run_toys(plugin=plugin, folds=2, set={"means.pattern": "/icd9/714/.*"}).folder / "experiment.toml"
    with pytest.raises(BadInput, match=r"no value for means\.pattern"):
        harness.run(file)
    assert harness.run(file, set={"means.pattern": "x"}, report=False).ok


def test_a_file_that_the_user_wrote_in_a_runs_folder_stays():
    (run_toys(folds=2, out="run").folder / "experiment.toml").write_text(EXPERIMENT)
    with pytest.raises(BadInput, match=r"experiment\.toml exists"):
        run_toys(folds=2, out="run")


@pytest.mark.parametrize(("patients", "drawn"), [(100, False), (600, True)])
def test_a_training_curve_of_real_patients_needs_enough_of_them(patients, drawn):
    result = harness.run("lightgbm", replace(toys.load(0, patients), simulated=False), protocol="holdout")
    assert bool(list(result.folder.glob("figures/*training*"))) == drawn
