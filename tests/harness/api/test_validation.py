import html
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from practice import DAY, OUTCOME, records, source, study
from sklearn.metrics import brier_score_loss, roc_auc_score

import harness

pytestmark = pytest.mark.usefixtures("in_this_process")


def notes(result):
    return " ".join(result.summary["datasets"][0]["notes"])


@pytest.mark.parametrize("method", ["logistic-regression", "naive-bayes"])
def test_the_figures_are_those_of_the_models_own_risks(method):
    model = harness.fit(method, study(history_days=400))
    result = harness.validate(model, study(1), subgroups="site", report=False)
    scored, events = harness.predict(model, study(1), DAY), records(1)[1]
    tested = result.predictions.merge(scored, on="patient", suffixes=("", "_predicted"))
    assert len(tested) == len(scored) and (tested.probability == tested.probability_predicted).all()
    risk = result.predictions.probability
    ill = result.predictions.patient.isin(events.id[events.code == "714.0"])
    assert result.leaderboard.auroc[0] == pytest.approx(roc_auc_score(ill, risk))
    assert result.leaderboard.brier[0] == pytest.approx(brier_score_loss(ill, risk))
    assert "not a validation" not in str(result) and "north" in json.dumps(result.summary)
    shared = json.loads((result.folder / "summary.json").read_text())["datasets"][0]["methods"][0]
    assert shared["metrics"]["auroc"]["mean"] == round(result.leaderboard.auroc[0], 3)


def test_it_says_when_the_patients_are_those_of_training():
    model = harness.fit("age-sex", study())
    assert "not a validation: these are the patients" in notes(harness.validate(model, study(), report=False))
    mixed = source(*map(pd.concat, zip(records(0), records(1), strict=True)))
    result = harness.validate(model, study(date="2009-12-01") | {"source": mixed}, report=False)
    assert "not a validation: some of these" in notes(result)
    assert "not a validation" in (result.folder / "leaderboard.md").read_text()


def test_a_model_from_before_the_sketch_cannot_tell():
    old = replace(harness.fit("prevalence", study()), patients=None, study=None)
    result = harness.validate(old, study(), report=False)
    assert "cannot tell" in notes(result)


@pytest.mark.parametrize(
    ("other", "reason"),
    [({"horizon_days": 200}, "another horizon"), ({"outcome": {"codes": ["icd9:250"]}}, "another disease")],
)
def test_another_question_is_refused(other, reason):
    model = harness.fit("prevalence", study(outcome={"codes": [OUTCOME]}))
    with pytest.raises(harness.BadInput, match=reason):
        harness.validate(model, study(1, **({"date": "2009-06-01"} | other)))


def test_the_page_says_so_too_and_gives_the_command_that_repeats_it(cli):
    size = ["--dataset", "ra-synthetic", "--set", "ra-synthetic.patients=300"]
    assert cli("fit", "--method", "naive-bayes", *size, "--out", "model.zip")[0] == 0
    code, out, _ = cli("validate", Path("model.zip").absolute(), *size, "--out", "run", "--format", "json")
    page = Path("run/report.html").read_text()
    assert code == 0 and "not a validation" in page and str(Path.cwd()) not in page
    command = html.unescape(re.search('id="command"><code>(.*?)<', page, re.DOTALL)[1]).replace("\\\n", "")
    again = cli(*shlex.split(command)[1:], "--format", "json")[1]
    first, second = (json.loads(text)["datasets"][0]["methods"][0]["metrics"] for text in (out, again))
    assert first == second


def test_it_says_when_the_patients_are_of_ages_that_the_model_is_not_for():
    model = harness.fit("prevalence", study())
    assert "younger or older" in notes(harness.validate(model, study(1, min_age=None), report=False))
    assert "younger or older" not in notes(harness.validate(model, study(1), report=False))
