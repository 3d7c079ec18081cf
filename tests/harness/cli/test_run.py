import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest

from runs import TOYS

TOY = ["--methods", "means", "--dataset", "toy", "--plugin", TOYS]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods", "cmr"], 'no method "cmr". Did you mean "cmar"?'),
        (["--dataset", "ra"], 'no dataset "ra"'),
        (["--dataset", ""], "No dataset is named"),
        (["--dataset", "absent.toml"], "absent.toml"),
        (["--dataset", "diabetes-130"], "--set diabetes-130.path="),
        (["--set", "means.sing=1"], 'no parameter "sing". Did you mean "sign"?'),
        (["--set", "means.sign=x"], "valid integer"),
        (["--set", "cmar.coverage=1"], "not a method or dataset in use"),
        (["--set", "sign=1"], "NAME.sign=VALUE"),
        (["--set", "means.sign"], "has no value"),
        (["--set", "toy.cases=0.01"], "fewer cases"),
        (["--methods", "decision-tree", "--set", "decision-tree.depth=0"], "decision-tree.depth"),
        (["--reference", "cmar"], "not among --methods"),
        (["--folds", "1"], "at least 2"),
        (["--jobs", "1000000"], "from 1 to 1,024"),
        (["--timeout", "nan"], "--timeout"),
        (["--folds", "9" * 5000], "--folds"),
        (["--debug", "--scheduler", "tcp://127.0.0.1:1"], "takes no --scheduler"),
        (["--methods", "a=means,a=reversed"], 'Two methods are named "a"'),
        (["--folds", "many"], "--folds"),
        (["--seed", "-1"], "--seed"),
        (["--protocol", "external"], "--test-dataset"),
        (["--protocol", "holdout", "--repeats", "2"], "only to --protocol kfold"),
        (["--plugin", "absent.py"], "no such file"),
        (["--out", TOYS], "is a file"),
        (["--fold", "3"], "--folds"),
    ],
)
def test_bad_input_is_one_line_and_exit_2_and_leaves_no_run(cli, arguments, message):
    code, out, err = cli("run", *TOY, *arguments)
    assert (code, out) == (2, "")
    assert message in err.splitlines()[-1]
    assert err.count("error:") == 1
    assert not list(Path().glob("results/runs/*"))


@pytest.mark.parametrize("options", [[], ["--set", "toy.targets=12"], ["--protocol", "holdout"]])
def test_the_table_fits_100_columns(cli, options):
    code, out, _ = cli("run", *TOY, "--methods", "logistic-regression,means,raises", *options)
    assert code == 1
    assert "simulated" in out
    assert max(map(len, out.splitlines())) <= 100


def test_each_format_prints_what_the_folder_holds(cli):
    for form, name in [
        ("csv", "leaderboard.csv"),
        ("markdown", "leaderboard.md"),
        ("latex", "leaderboard.tex"),
    ]:
        assert cli("run", *TOY, "--out", "run", "--format", form)[:2] == (0, Path("run", name).read_text())
    [row] = csv.DictReader(io.StringIO(Path("run/leaderboard.csv").read_text()))
    assert (
        f"{float(row['auroc']):.3f} ±{float(row['auroc_sd']):.3f}" in Path("run/leaderboard.md").read_text()
    )


def test_listing_loads_no_heavy_library():
    script = "import sys; from harness.cli import main; main(['list']); print(*sys.modules)"
    *table, modules = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert any(line.startswith("nmf-svm") for line in table)
    assert max(map(len, table)) <= 100
    assert not {"sklearn", "tensorflow", "keras", "numba", "pandas", "duckdb", "matplotlib"} & set(
        modules.split()
    )
