import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import harness
from builders import histories, labelled
from harness import BadInput
from runs import TOYS
from toys import Means, load

STUDY = """
[source]
format = "tables"
[source.patients]
path = "patients.csv"
patient = "id"
birth = "born"
sex = "sex"
start = "start"
end = "end"
[[source.events]]
path = "events.csv"
patient = "id"
date = "day"
code = "code"
system = "toy"
"""


@pytest.fixture
def study():
    Path("patients.csv").write_text(
        "id,born,sex,start,end\n"
        "=a,1960-01-01,F,2000-01-01,2030-01-01\nb,1960-01-01,F,2000-01-01,2030-01-01\n"
        "gone,1960-01-01,F,2000-01-01,2005-01-01\n"
    )
    Path("events.csv").write_text("id,day,code\n=a,2009-12-31,00\n=a,2009-12-31,new\nb,2010-01-02,00\n")
    Path("study.toml").write_text(STUDY)
    return "study.toml"


def test_a_saved_model_gives_the_same_scores_in_a_new_process_on_records_with_other_codes(study):
    model = harness.fit("logistic-regression", load(0), "model.zip")
    options = ["--dataset", study, "--date", "2010-01-01", "--out", "scores.csv"]
    subprocess.run([sys.executable, "-m", "harness", "predict", "model.zip", *options], check=True)
    scored = pd.read_csv("scores.csv")
    assert list(scored) == ["patient", "target", "score", "probability", "decision"]
    assert scored["patient"].tolist() == ["'=a", "b"]
    expected = model.scores(histories([[("toy:00", 1)], []], age=[50, 50]))[:, 0]
    np.testing.assert_allclose(scored["score"], expected, atol=1e-3)
    assert scored["decision"].tolist() == [1, 0]
    assert Path("model.zip").stat().st_mode & 0o077 == Path("scores.csv").stat().st_mode & 0o077 == 0


def test_a_model_from_a_case_control_sample_gives_no_probability(cli, study):
    assert cli("fit", "--method", "age-sex", "--dataset", "ra-synthetic", "--out", "model")[0] == 0
    assert "probability" not in harness.predict("model", study, "2010-01-01")


def test_a_damaged_or_newer_file_is_refused():
    harness.fit("prevalence", load(0), "model")
    whole = Path("model").read_bytes()
    with zipfile.ZipFile("model") as old, zipfile.ZipFile("newer", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(
                name, json.dumps(json.loads(content) | {"format": 99}) if name.endswith("json") else content
            )
    with pytest.raises(BadInput, match="newer harness"):
        harness.load_model("newer")
    for content in (b"", b"text", whole[: len(whole) // 2], whole[:60] + bytes(8) + whole[68:]):
        Path("model").write_bytes(content)
        with pytest.raises(BadInput, match="damaged"):
            harness.load_model("model")


def test_a_method_without_state_is_refused_before_training():
    with pytest.raises(BadInput, match=r"needs state\(\) and restore"):
        harness.fit("raises", "toy", "model", plugin=TOYS)


def test_neither_a_model_nor_scores_replace_the_users_records(study):
    model, before = harness.fit("prevalence", load(0), "model"), Path("events.csv").read_text()
    with pytest.raises(BadInput, match="is not a saved model"):
        harness.fit("prevalence", load(0), "events.csv")
    with pytest.raises(BadInput, match="is not a file of scores"):
        harness.predict(model, study, "2010-01-01", "events.csv")
    assert Path("events.csv").read_text() == before
    for _ in range(2):
        harness.predict(harness.fit("prevalence", load(0), "model"), study, "2010-01-01", "scores.csv")


def test_a_file_that_only_mentions_a_manifest_is_no_model():
    Path("notes.txt").write_text("see manifest.json")
    with zipfile.ZipFile("extension.zip", "w") as archive:
        archive.writestr("manifest.json", "{}")
    for name in ("notes.txt", "extension.zip"):
        with pytest.raises(BadInput, match="is not a saved model"):
            harness.fit("prevalence", load(0), name)


def test_scores_go_where_a_link_points(study):
    Path("vault").mkdir()
    Path("scores.csv").symlink_to("vault/scores.csv")
    harness.predict(harness.fit("prevalence", load(0)), study, "2010-01-01", "scores.csv")
    assert Path("scores.csv").is_symlink() and Path("vault/scores.csv").read_text().startswith("patient,")


def test_a_file_that_would_fill_the_memory_is_refused(monkeypatch):
    harness.fit("prevalence", load(0), "model")
    with zipfile.ZipFile("model") as old, zipfile.ZipFile("greedy", "w") as new:
        manifest = json.loads(old.read("manifest.json")) | {"notes": [{"__array__": "1.npy"}] * 200}
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "manifest.json" else old.read(name))
    with pytest.raises(BadInput, match="damaged"):
        harness.load_model("greedy")
    monkeypatch.setattr("harness.store.archive.MOST_BYTES", 100)
    with pytest.raises(BadInput, match="A model may hold"):
        harness.load_model("model")


def test_a_tuned_model_is_the_best_point_of_the_grid():
    model, cohort = harness.fit("reversed", load(0), tune=True, plugin=TOYS), load(1)
    assert model.parameters == {"sign": 1}
    assert roc_auc_score(cohort.labelled.labels, model.scores(cohort.labelled.histories)) > 0.6


def test_a_saved_model_finds_the_codes_that_it_was_trained_on_under_todays_spellings(in_this_process):
    old = labelled([["icd10:E11.3†"], ["icd9proc:3961"]] * 20, [True, False] * 20)
    harness.fit("logistic-regression", harness.Cohort(old, np.arange(40).astype(str)), "model.zip")
    model = harness.load_model("model.zip")
    scores = model.scores(histories([["icd10:E11.3"], ["icd9proc:39.61"]]))
    assert scores.tolist() == model.scores(old.histories[:2]).tolist() and scores[0] > scores[1]


def test_a_method_from_python_is_not_saved_under_a_name_that_would_find_another():
    model = harness.fit(harness.Method("lightgbm", Means), load(0))
    with pytest.raises(BadInput, match="could not find again"):
        model.save("model.zip")


def test_scores_with_a_column_of_the_users_are_not_replaced(study):
    Path("scores.csv").write_text("patient,target,score,probability,decision,comment\n")
    with pytest.raises(BadInput, match="is not a file of scores"):
        harness.predict("model.zip", study, "2010-01-01", "scores.csv")
