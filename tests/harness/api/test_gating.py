import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import harness
from harness.analysis.calibration import calibrated
from runs import TOYS, edit, editable_toys

BASELINE = Path("baselines/toy.json")


@pytest.fixture(autouse=True)
def steady_workload(monkeypatch):
    """tests/stored times the real one."""
    monkeypatch.setattr("harness.engine.gate.workload_seconds", lambda: 0.05)


@pytest.fixture
def plugin(cli):
    """A plugin file, and a baseline written from it."""
    file = editable_toys()
    options = ["--methods", "means", "--dataset", "toy", "--folds", 3, "--set", "toy.patients=600"]
    assert cli("gate", BASELINE, "--update", *options, "--plugin", file)[0] == 0
    return file


def test_unchanged_code_passes_from_any_folder_and_leaves_nothing_behind(cli, plugin, monkeypatch):
    monkeypatch.chdir("baselines")
    code, out, _ = cli("gate", "toy.json")
    assert (code, out.splitlines()[-1]) == (0, "The gate passed.")
    assert sorted(file.name for file in Path("..").rglob("*")) == ["baselines", "toy.json", "toys.py"]


def test_a_worse_method_fails_until_the_baseline_is_updated_and_then_the_jump_back_fails(cli, plugin):
    edit(plugin, "STRENGTH = 1", "STRENGTH = 0")
    code, out, _ = cli("gate", BASELINE, "--format", "markdown", "--junit", "gate.xml")
    assert code == 1
    assert "| auroc fell by" in out
    assert "fell" in ElementTree.parse("gate.xml").find(".//testcase[@name='means']/failure").get("message")
    assert cli("gate", BASELINE, "--update")[0] == 0
    edit(plugin, "STRENGTH = 0", "STRENGTH = 1")
    assert "check for a leak" in cli("gate", BASELINE)[1]
    assert cli("gate", BASELINE, "--max-rise", 1)[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("SECONDS = 0", "SECONDS = 0.3", "times slower"),
        ("SECONDS = 0", "SECONDS = -1", "failed: ValueError"),
        ('Method("means"', 'Method("renamed"', "missing"),
    ],
)
def test_a_slower_failing_or_missing_method_fails(cli, plugin, old, new, verdict):
    edit(plugin, old, new)
    code, out, _ = cli("gate", BASELINE, "--format", "json")
    assert code == 1
    assert verdict in str(json.loads(out)["methods"][0]["problems"])


def test_a_baseline_that_cannot_be_used_is_bad_input(cli, plugin):
    good = json.loads(BASELINE.read_text())
    broken = [good | {"marks": []}, good | {"format": 99}, good | {"settings": {}}, [], {"format": 1}]
    broken.append(good | {"marks": [good["marks"][0] | {"metrics": {"auroc": float("nan")}}]})
    for text in ["", "{", *map(json.dumps, broken)]:
        BASELINE.write_text(text)
        code, out, err = cli("gate", BASELINE)
        assert (code, out, err.count("\n")) == (2, "", 1)
    assert cli("gate", "absent.json")[0] == 2


def test_an_update_keeps_the_settings_that_it_is_not_given(cli, plugin):
    assert cli("gate", BASELINE, "--update", "--set", "toy.cases=0.3", "--protocol", "holdout")[0] == 0
    settings = json.loads(BASELINE.read_text())["settings"]
    assert settings["set"] == {"toy.patients": "600", "toy.cases": "0.3"}


def test_a_junit_report_replaces_only_an_earlier_one(cli):
    for text in ("my notes", '<?xml version="1.0"?>\n<testsuites >\n<testsuite name="pytest">'):
        Path("notes.txt").write_text(text)
        code, _, error = cli("gate", "absent.json", "--junit", "notes.txt")
        assert code == 2 and "is not a JUnit report from harness gate" in error
        assert Path("notes.txt").read_text() == text
    arguments = [
        "--update",
        "--methods",
        "means",
        "--dataset",
        "toy",
        "--plugin",
        TOYS,
        "--junit",
        "gate.xml",
    ]
    assert [cli("gate", BASELINE, *arguments, "--folds", 2)[0] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(("cases", "guarded"), [(0.4, True), (0.03, False)])
def test_a_baseline_of_real_patients_holds_the_published_view_and_no_absolute_path(
    cli, tmp_path, cases, guarded
):
    plugin = editable_toys()
    edit(plugin, "simulated=True", "simulated=False")
    edit(plugin, "cases: float = 0.4):", "cases: float = 0.4, path: Path = None):\n    assert path.exists()")
    options = ["--methods", "means", "--dataset", "toy", "--folds", 3, "--plugin", plugin.absolute()]
    settings = ["--set", f"toy.cases={cases}", "--set", f"toy.path={plugin.absolute()}"]
    assert cli("gate", BASELINE.absolute(), "--update", *options, *settings)[0] == 0
    code, out, _ = cli("gate", BASELINE, "--format", "markdown", "--max-drop", 0, "--max-rise", 0)
    assert (code, "auroc is unguarded" not in out) == (0, guarded)
    assert str(tmp_path) not in BASELINE.read_text() + out
    value = json.loads(BASELINE.read_text())["marks"][0]["metrics"]["auroc"]
    assert value == round(value, 3) if guarded else value is None


def test_deeply_nested_json_is_a_damaged_baseline(cli):
    Path("deep.json").write_text("[" * 100_000)
    code, _, error = cli("gate", "deep.json")
    assert code == 2 and "is damaged" in error


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (
            "        scores = self.matrix",
            "        time.sleep(0.05)\n        scores = self.matrix",
            "predict is",
        ),
        ("        time.sleep(SECONDS)", "        np.ones(50_000_000)", "memory grew"),
    ],
)
def test_slower_predictions_alone_fail_and_so_does_more_memory(cli, plugin, old, new, kind):
    edit(plugin, old, new)
    code, out, _ = cli("gate", BASELINE, "--format", "json", "--limit", "fit=1000x")
    [problem] = json.loads(out)["methods"][0]["problems"].values()
    assert code == 1 and problem.startswith(kind)


@pytest.mark.parametrize(
    ("field", "spoil", "words"),
    [
        ("decisions", lambda one: one.probabilities > 0.97, "sensitivity+specificity fell"),
        ("probabilities", lambda one: one.probabilities**6, "brier rose"),
    ],
)
def test_ruined_decisions_alone_fail_and_so_do_ruined_probabilities(plugin, monkeypatch, field, spoil, words):
    def spoilt(*arguments):
        return replace(one := calibrated(*arguments), **{field: spoil(one)})

    monkeypatch.setattr("harness.engine.evaluating.calibrated", spoilt)
    [change] = harness.gate(BASELINE).changes
    assert change.problems["quality"].startswith(words) and ";" not in change.problems["quality"]


def test_an_update_stores_its_limits_and_claims_no_pass(cli, plugin):
    code, out, _ = cli("gate", BASELINE, "--update", "--max-drop", 1, "--limit", "brier=1")
    assert (code, out.splitlines()[-1]) == (0, "Wrote toy.json.")
    assert (
        cli("gate", BASELINE, "--update", "--limit", "sensitivity+specificity=2", "--limit", "AUROC=1")[0]
        == 0
    )
    edit(plugin, "STRENGTH = 1", "STRENGTH = 0")
    assert [cli("gate", BASELINE, *more)[0] for more in ([], ["--max-drop", 0.02])] == [0, 1]
    assert "brier" in cli("gate", BASELINE, "--limit", "brir=1")[2]


def test_a_variant_is_checked_as_the_method_that_it_uses():
    harness.gate(
        BASELINE, update=True, methods="reversed=means,own=means", dataset="toy", folds=2, plugin=TOYS
    )
    assert harness.gate(BASELINE, min_seconds=60).passed


def test_a_method_from_python_gets_no_baseline():
    with pytest.raises(harness.BadInput, match="could not find again"):
        harness.gate(
            BASELINE, update=True, methods=harness.Method("own", lambda seed: 0), dataset="ra-synthetic"
        )


def test_no_baseline_is_written_for_a_constant_score_ranked_by_its_slope(cli):
    options = ["--methods", "prevalence", "--dataset", "ra-synthetic", "--set", "ra-synthetic.patients=100"]
    code, _, error = cli(
        "gate", "new.json", "--update", *options, "--folds", 2, "--metric", "calibration-slope"
    )
    assert (code, "undefined for these scores" in error, Path("new.json").exists()) == (1, True, False)
