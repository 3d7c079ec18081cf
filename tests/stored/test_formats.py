"""What users stored with an earlier release still opens. Each numbered folder holds samples of that version.

The samples are of simulated patients, and are never rewritten: the expected values are what that release gave.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import practice
import pytest

import harness
from builders import histories

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "file", sorted(HERE.glob("*/models/*.zip")), ids=lambda file: f"{file.parts[-3]}-{file.stem}"
)
def test_a_saved_model_gives_the_scores_that_it_gave(file, in_this_process):
    expected = json.loads(file.with_name("scores.json").read_text())
    scores = harness.load_model(file).scores(histories(expected["patients"]))
    np.testing.assert_allclose(scores, expected[file.stem], rtol=1e-3, atol=1e-4)


@pytest.fixture
def samples(version):
    return shutil.copytree(HERE / version, Path("samples"))


def versions_with(sample):
    return pytest.mark.parametrize(
        "version", sorted(one.name for one in HERE.iterdir() if (one / sample).exists())
    )


@versions_with("run")
def test_a_runs_folder_gives_its_report(samples):
    best = json.loads((samples / "run/summary.json").read_text())["datasets"][0]["methods"][0]
    assert f"{best['metrics']['auroc']['mean']:.3f}" in harness.write_report(samples / "run").read_text()


@versions_with("baseline.json")
def test_a_baseline_and_its_study_file_pass_the_gate(samples):
    verdict = harness.gate(samples / "baseline.json", min_seconds=60)
    assert verdict.passed
    assert verdict.notes == []


@versions_with("study.toml")
def test_a_newer_study_file_is_refused(samples):
    study = samples / "study.toml"
    study.write_text("version = 99\n" + study.read_text())
    with pytest.raises(harness.BadInput, match="newer harness"):
        harness.cohort(study)


@versions_with("run/experiment.toml")
def test_a_runs_experiment_gives_the_figure_that_it_gave(samples):
    run = samples / "run"
    best = json.loads((run / "summary.json").read_text())["datasets"][0]["methods"][0]
    again = harness.run(run / "experiment.toml", report=False).leaderboard
    assert again["auroc"][0] == pytest.approx(best["metrics"]["auroc"]["mean"])


def test_a_saved_model_of_version_3_keeps_its_question_and_its_people(in_this_process):
    model = harness.load_model(HERE / "3/models/logistic-regression.zip")
    assert "aged 18 or over" in str(harness.show(model))
    assert (
        "younger than 18 (min_age)"
        in harness.predict(model, practice.study(1), practice.DAY).attrs["left_out"]
    )
