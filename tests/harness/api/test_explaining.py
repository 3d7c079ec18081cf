import json
import re
import stat
from dataclasses import replace

import numpy as np
import pandas as pd
import practice
import pytest

import harness
from builders import labelled
from harness import BadInput, Cohort, FitReport, Method
from harness.analysis import explanation
from harness.core.errors import MethodFailed

PLANTED, RARE = "icd9:714.9", "icd9:042"
BACKGROUND = ["icd9:401.9", "icd9:250.00", "icd9:460", "icd9:530.81", "atc:M01AB", "atc:C09AA"]


def planted(patients=500, decoy=False):
    """Most cases have the code 90 to 179 days back. With `decoy`, the others have it over two years back."""
    random = np.random.default_rng(0)
    labels = np.arange(patients) % 2 == 0
    marked = random.random(patients) < np.where(labels, 0.9, 0.1)
    events = [
        [(BACKGROUND[random.integers(6)], int(random.integers(1000))) for _ in range(8)] for _ in labels
    ]
    for one, mark in zip(events, marked, strict=True):
        if mark or decoy:
            one.append((PLANTED, int(random.integers(100, 170) if mark else random.integers(740, 1000))))
    for one in events[:20:2]:
        one.append((RARE, 5))
    data = labelled(events, labels, random.uniform(30, 80, patients), random.integers(2, size=patients))
    return Cohort(data, np.array([f"id-{row:04}" for row in range(patients)])), marked


class Counting:
    """Scores by the number of events, and keeps a table that describes one patient."""

    def fit(self, train, tuning):
        print("chatter")
        return FitReport(["a note"], {"rules": {"rule": ["<b>only-one-patient"], "lift": [float("nan")]}})

    def predict(self, histories):
        return np.diff(histories.indptr)[:, None] * 1.0


COUNTING = Method("counting", lambda seed: Counting())


@pytest.mark.parametrize("method", ["logistic-regression", "lightgbm", "tpm-cnn"])
def test_the_planted_code_its_group_and_its_period_come_first(method, in_this_process):
    explained = harness.explain(method, planted()[0])
    assert explained.codes.code[0] == PLANTED
    assert explained.codes.loss_low[0] > 0.1
    assert explained.groups.name[0] == "Rheumatoid arthritis and related disease"
    assert explained.periods.period[0] == "90 to 179 days"


def test_the_period_comes_first_when_only_the_timing_tells_cases_apart():
    explained = harness.explain("lightgbm", planted(decoy=True)[0])
    assert (explained.codes.code[0], explained.periods.period[0]) == (PLANTED, "90 to 179 days")


def test_the_odds_ratio_is_of_the_whole_cohort():
    cohort, marked = planted()
    top = harness.explain(COUNTING, cohort).codes.set_index("code").loc[PLANTED]
    cases, controls = marked[::2].sum(), marked[1::2].sum()
    assert (top.cases, top.controls) == (cases, controls)
    assert top.odds_ratio == pytest.approx(cases * (250 - controls) / (controls * (250 - cases)))


def test_with_several_targets_a_code_is_paired_with_the_disease_that_it_foretells():
    cohort, _ = planted()
    labels = np.random.default_rng(1).random((500, 12)) < 0.15
    labels[:, 7] = cohort.labelled.labels[:, 0] & (np.arange(500) % 4 == 0)
    data = replace(
        cohort.labelled,
        labels=labels,
        at_risk=np.ones_like(labels),
        targets=[f"t{index}" for index in range(12)],
        target_codes=[[]] * 12,
    )
    explained = harness.explain("naive-bayes", replace(cohort, labelled=data))
    assert explained.summary["metric"] == "recall@5"
    assert explained.codes.set_index("code").target[PLANTED] == "t7"


def test_few_real_patients_and_the_methods_tables_stay_out_of_what_is_shared(tmp_path, capfd):
    cohort, _ = planted()
    explained = harness.explain(COUNTING, cohort, out=tmp_path / "real", top=50)
    shared = [repr(explained), *(path.read_text() for path in explained.folder.glob("*.*"))]
    assert len(shared) == 3
    assert not any(secret in text for text in shared for secret in (RARE, "HIV", "only-one", "id-0"))
    learnt = explained.folder / "private" / "learnt.md"
    assert "&lt;b&gt;only-one-patient" in learnt.read_text()
    assert stat.S_IMODE(learnt.stat().st_mode) == 0o600
    assert str(learnt) in repr(explained).replace("\n", "")
    assert list(explained.tables["rules"].rule) == ["<b>only-one-patient"]
    assert capfd.readouterr().out == ""

    simulated = repr(harness.explain(COUNTING, replace(cohort, simulated=True), top=50))
    assert all(text in simulated for text in (RARE, "only-one-patient", "simulated"))


def test_awkward_codes_stay_text_in_markdown():
    cohort, _ = planted()
    names = dict(zip(BACKGROUND, ["<script>", "=1+1", "50%_a&b"], strict=False))
    data = replace(
        cohort.labelled, histories=cohort.labelled.histories.renamed(lambda code: names.get(code, code))
    )
    page = (harness.explain(COUNTING, replace(cohort, labelled=data)).folder / "explanation.md").read_text()
    assert "<script" not in page
    assert all(text in page for text in ("&lt;script&gt;", "=1+1", r"50%\_a&amp;b"))


def test_a_small_cell_hides_the_counts_and_the_ratio():
    cohort, marked = planted(120)
    assert 1 <= marked[1::2].sum() <= 10
    explained = harness.explain(COUNTING, cohort)
    assert explained.codes.set_index("code").controls[PLANTED] == marked[1::2].sum()
    shared = json.loads((explained.folder / "explanation.json").read_text())
    [top] = [row for row in shared["codes"] if row["code"] == PLANTED]
    hidden = ["cases", "controls", "without", "odds_ratio", "odds_ratio_low", "odds_ratio_high"]
    assert [top[key] for key in hidden] == [None] * 6
    assert top["loss"] == round(top["loss"], 3) > 0


def test_few_held_out_cases_leave_no_figure_in_what_is_shared():
    explained = harness.explain(COUNTING, planted(60)[0])
    assert explained.summary["intact"] > 0.5
    shared = json.loads((explained.folder / "explanation.json").read_text())
    assert [shared[key] for key in ("intact", "tested", "codes", "periods")] == [None, None, [], []]
    assert not re.search(r"0\.\d", (explained.folder / "explanation.md").read_text())


def test_a_large_held_out_part_is_sampled(monkeypatch):
    monkeypatch.setattr(explanation, "MOST_PATIENTS", 60)
    explained = harness.explain("logistic-regression", planted()[0])
    assert explained.codes.code[0] == PLANTED
    assert "a sample of" in repr(explained)


def test_a_method_that_reads_no_code_has_none_to_show():
    explained = harness.explain("age-sex", planted()[0])
    assert explained.codes.empty
    assert "odds_ratio" in explained.codes
    assert (explained.periods.loss == 0).all()


def test_a_failing_method_is_named_and_leaves_no_folder(tmp_path):
    with pytest.raises(MethodFailed, match="broken failed: ZeroDivisionError"):
        harness.explain(Method("broken", lambda seed: 1 / 0), planted()[0])
    assert not list(tmp_path.glob("results/runs/*"))


def test_other_peoples_files_are_not_replaced(tmp_path):
    (tmp_path / "explanation.md").write_text("mine")
    with pytest.raises(BadInput, match="is not from harness explain"):
        harness.explain(COUNTING, planted()[0], out=tmp_path)
    assert (tmp_path / "explanation.md").read_text() == "mine"


def test_the_command_prints_what_it_saves(cli, tmp_path):
    common = ["explain", "--dataset", "ra-synthetic", "--set", "ra-synthetic.patients=200", "--out", "e"]
    code, out, _ = cli(*common, "--method", "naive-bayes", "--top", 3, "--format", "json")
    assert (code, len(json.loads(out)["codes"])) == (0, 3)
    assert json.loads(out) == json.loads((tmp_path / "e/private/explanation.json").read_text())
    for bad in (["--method", "all"], ["--method", "nmf,svd"], ["--method", "naive-bayes", "--top", 0]):
        code, out, err = cli(*common, *bad)
        assert (code, out, err.count("\n")) == (2, "", 1)


def test_an_explanation_does_not_take_over_somebody_elses_private_folder(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/.gitignore").write_text("mine")
    with pytest.raises(harness.BadInput, match="private exists and is not from harness explain"):
        harness.explain("age-sex", "ra-synthetic", out=tmp_path)
    assert (tmp_path / "private/.gitignore").read_text() == "mine"


@pytest.mark.parametrize(("only_control", "ratio"), [(3, None), (12, 5)])
def test_an_odds_ratio_does_not_give_away_few_discordant_pairs(only_control, ratio):
    pairs = [(1, 1)] * 25 + [(1, 0)] * 60 + [(0, 1)] * only_control + [(0, 0)] * 110
    ids, exposed = np.arange(2 * len(pairs)), np.ravel(pairs)
    patients = pd.DataFrame({"patient": ids, "cutoff": "2010-01-01", "label": 1 - ids % 2, "set": ids // 2})
    events = pd.DataFrame(
        {"patient": ids, "date": "2009-01-01", "code": np.where(exposed, "x:told", "x:other")}
    )
    codes = harness.explain("naive-bayes", Cohort.from_frames(patients, events)).published.codes
    assert next(row.odds_ratio for row in codes if row.code == "x:told") == ratio


def test_codes_have_their_names_and_directions(in_this_process):
    cohort = harness.load_dataset(practice.study())
    explained = harness.explain(
        "logistic-regression", replace(cohort, code_names={"lab:sbp": "Systolic pressure"})
    )
    codes = explained.codes.set_index("code")[["name", "direction"]]
    assert codes.loc[practice.PLANTED].tolist() == ["Pain in joint, multiple sites", "raises"]
    assert codes.loc["lab:sbp"].tolist() == ["Systolic pressure", "higher values raise"]
    assert "higher values raise" in (explained.folder / "explanation.md").read_text()
    spared = replace(cohort, labelled=replace(cohort.labelled, labels=~cohort.labelled.labels))
    assert harness.explain("logistic-regression", spared).codes.direction[0] == "lowers"


def test_patients_are_counted_once_however_many_rows_they_have(in_this_process):
    once, marked = planted()
    explained = harness.explain(COUNTING, once[np.tile(np.arange(500), 3)])
    assert RARE not in set(explained.codes.code)  # 30 rows of 10 patients
    assert explained.codes.set_index("code").cases[PLANTED] == marked[::2].sum()


def test_the_metric_and_the_odds_ratio_are_weighted(in_this_process):
    cohort, marked = planted()
    weight = np.where(marked & ~cohort.labelled.labels[:, 0], 9.0, 1)
    plain, weighted = (harness.explain(COUNTING, one) for one in (cohort, replace(cohort, weight=weight)))
    before, after = (one.codes.set_index("code").odds_ratio[PLANTED] for one in (plain, weighted))
    assert after == pytest.approx(before / 9)
    assert weighted.exact.intact < plain.exact.intact - 0.05
