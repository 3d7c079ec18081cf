"""The example studies and the guide, run as a reader would."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import public_cohorts
import pytest
from studies import write_csv

import harness
from builders import ROOT, public_data
from harness.cohorts.study import SECTIONS

PAPERS = {
    "rheumatoid-arthritis": "ra-synthetic",
    "knee-osteoarthritis": "koa-synthetic",
    "psoriatic-arthritis": "psa-synthetic",
    "next-chronic-disease": "chronic-synthetic",
}
PUBLIC = [
    ("synthea", "synthea-10k"),
    ("desynpuf", "desynpuf-500"),
    ("readmission", "desynpuf-500"),
    ("mortality", "desynpuf-500"),
    ("ten-diseases", "desynpuf-500"),
    ("stroke", "synthea-10k"),
    ("mimic", "mimic-iii-demo"),
    ("mimic", "mimic-iv-demo"),
    ("omop", "omop-synthea27nj"),
]


def example(name):
    cohort = harness.cohort(shutil.copy(ROOT / f"examples/studies/{name}.toml", "."))
    assert 0 < cohort.labelled.cases.any(axis=1).sum() < len(cohort)
    return cohort


def test_every_example_is_run_here():
    names = {path.stem for path in (ROOT / "examples/studies").glob("*.toml")}
    assert names == {*PAPERS, *dict(PUBLIC), "meds"}


@pytest.mark.parametrize("name", PAPERS)
def test_a_papers_study_runs_on_simulated_records(name):
    harness.synth(PAPERS[name], "records", patients=400)
    write_csv("records/inpatient.csv", "patient,date,code", [])
    labelled = example(name).labelled
    assert name == "next-chronic-disease" or not set(labelled.target_codes[0]) & set(labelled.histories.codes)


@pytest.mark.parametrize(("name", "folder"), PUBLIC)
def test_a_formats_study_agrees_with_pandas_on_public_files(name, folder):
    Path("records").symlink_to(public_data(folder))
    made = example(name)
    labels = dict(zip(made.patient.tolist(), made.labelled.cases.any(axis=1).tolist(), strict=True))
    public_cohorts.CHECKS[name](Path("records"), made, labels)


def test_the_meds_study_runs():
    events = [(1, "2015-01-01", "ICD9CM//401.9"), (1, "2015-12-01", "ICD10CM//I50.9")]
    events += [(2, "2015-01-01", "ICD9CM//401.9"), (2, "2016-06-01", "ICD9CM//428.0")]
    frame = pd.DataFrame(events, columns=["subject_id", "time", "code"]).astype({"time": "datetime64[us]"})
    Path("records/data").mkdir(parents=True)
    frame.to_parquet("records/data/0.parquet")
    assert example("meds").labelled.labels.ravel().tolist() == [True, False]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/own-data.md").read_text(), re.DOTALL)


def test_the_guide_works_as_written(cli):
    study, _, joined = blocks("toml")
    Path("arthritis.toml").write_text(study)
    for line in "".join(blocks("sh")).splitlines():
        code, out, err = cli(*shlex.split(line)[1:])
        assert code == 0, err
    assert "logistic-regression" in out
    exec(blocks("python")[0], {})

    before = pd.read_csv("cohort.csv").query("label == 1").iloc[0]
    write_csv("stays.csv", "stay,discharged", [(1, before.cutoff)])
    write_csv(
        "diagnoses.csv",
        "id,stay,dx,version",
        [(before.patient, 1, "00999", 9), (before.patient, 1, "I10", 10)],
    )
    Path("arthritis.toml").write_text(
        study.replace("min_records", "one_icd_version = true\nmin_records") + joined
    )
    assert {"icd9:009.99", "icd10:I10"} <= set(harness.cohort("arthritis.toml").labelled.histories.codes)


def test_the_reference_has_every_key():
    page = (ROOT / "docs/study-file.md").read_text()
    keys = {key for section, own in SECTIONS.items() if section for key in own}
    assert not {key for key in keys if f"`{key}`" not in page}
