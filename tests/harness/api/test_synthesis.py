import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import harness
from harness.simulator import export, records


def read(folder, table):
    return pd.read_csv(Path(folder, f"{table}.csv"), dtype={"code": str})


@pytest.mark.parametrize("dataset", ["ra-synthetic", "koa-synthetic", "psa-synthetic", "chronic-synthetic"])
def test_the_study_file_reads_the_records_into_a_simulated_cohort(cli, dataset):
    code, out, _ = cli("synth", dataset, "--out", "it's here", "--patients", 700, "--format", "parquet")
    assert (code, out) == (0, "it's here/study.toml\n")
    cohort = harness.load_dataset("it's here/study.toml")
    assert cohort.simulated
    assert cohort.labelled.cases.sum() >= 5
    assert cohort.window.gap_days == harness.load_dataset(dataset, patients=20).window.gap_days


def test_csv_and_parquet_hold_the_same_rows_over_several_batches(monkeypatch):
    monkeypatch.setattr(records, "BATCH_PEOPLE", 7)
    for form in ("csv", "parquet"):
        harness.synth("koa-synthetic", form, patients=20, format=form)
    for table in ("patients", "diagnoses", "drugs"):
        assert read("csv", table).astype(str).equals(pd.read_parquet(f"parquet/{table}.parquet").astype(str))
    patients = read("csv", "patients")
    assert patients["patient"].tolist() == list(range(1, 21))
    assert patients["birth"].nunique() > 14


def test_ra_records_have_the_papers_volume_and_lie_within_observation():
    harness.synth("ra-synthetic", "ra", patients=3000)
    patients, events = read("ra", "patients"), read("ra", "diagnoses")
    assert len(events) / 3000 == pytest.approx(163_043_706 / 1_000_000, rel=0.1)
    joined = events.merge(patients)
    assert (
        (joined["birth"] <= joined["start"]) & joined["date"].between(joined["start"], joined["end"])
    ).all()
    assert 0.015 < events.loc[events["code"] == "714.0", "patient"].nunique() / 3000 < 0.045
    assert not events.duplicated().any()


@pytest.mark.parametrize(("signal", "low", "high"), [(0, 0.46, 0.54), (1, 0.57, 1)])
def test_a_study_of_the_records_finds_signal_only_where_there_is_some(signal, low, high):
    settings = {"ra-synthetic.signal": signal, "ra-synthetic.controls": 4}
    study = harness.synth("ra-synthetic", "ra", patients=5000, format="parquet", set=settings)
    data = harness.load_dataset(study, match=[]).labelled
    histories = data.histories
    recent_pain = (histories.code == histories.codes.index("icd9:719.49")) & (histories.days_before < 180)
    for score in (histories.age, histories.visits(), np.bincount(histories.row, recent_pain, len(data))):
        assert low < roc_auc_score(data.labels[:, 0], score) < high


def test_the_last_stay_of_the_chronic_records_brings_the_papers_share_of_new_diseases():
    study = harness.synth("chronic-synthetic", "chronic", patients=3000)
    assert len(tomllib.loads(study.read_text())["outcome"]["targets"]) == 39
    data = harness.load_dataset(study).labelled
    assert len(data) == 3000
    assert data.cases.any(axis=1).mean() == pytest.approx(1171 / 4168, rel=0.2)
    assert "attr:smoker" in data.histories.codes


@pytest.mark.parametrize("name", ["study.toml", "patients.csv", "diagnoses.csv"])
def test_no_existing_file_is_replaced(cli, name):
    Path(name).write_text("mine")
    code, _, error = cli("synth", "ra-synthetic", "--out", ".", "--patients", 10)
    assert code == 2 and f"{name} exists and is not" in error
    assert [path.read_text() for path in Path().glob("*.*")] == ["mine"]


@pytest.mark.parametrize("size", [{"patients": 10**6}, {"set": "ra-synthetic.patients=1e6"}])
def test_records_may_outnumber_a_cohort_but_must_fit_the_disk(monkeypatch, size):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=10**8))
    with pytest.raises(harness.BadInput, match="100 MB free"):
        harness.synth("ra-synthetic", "out", **size)


def test_an_interrupted_run_leaves_no_file(monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(export.log, "info", interrupted)
    with pytest.raises(KeyboardInterrupt):
        harness.synth("ra-synthetic", "out", patients=10)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ra-syntetic"], 'Did you mean "ra-synthetic"'),
        (["diabetes-130"], "no simulated dataset"),
        (["ra-synthetic", "--patients", 10**15], "from 2 to 10,000,000,000"),
        (["ra-synthetic", "--patients", -1], "from 2 to"),
        (["ra-synthetic", "--seed", -1], "seed"),
        (["ra-synthetic", "--set", "ra-synthetic.signl=0"], 'Did you mean "signal"'),
        (["chronic-synthetic", "--set", "chronic-synthetic.controls=2"], 'no parameter "controls"'),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, arguments, message):
    code, _, error = cli("synth", *arguments, "--out", "out")
    assert code == 2 and message in error and error.count("\n") == 1
    assert not Path("out").exists()
