"""A cohort from a CSV file for each of 2,000 patients, against the same rows in one file."""

import tomllib

import pandas as pd
from studies import everything

import harness


def test_cohort_from_2000_files(race, tmp_path):
    study = tomllib.loads(harness.synth("ra-synthetic", tmp_path, patients=2000).read_text())
    source, [events] = study["source"], study["source"]["events"]
    source["patients"]["path"] = tmp_path / source["patients"]["path"]
    one, many = tmp_path / events["path"], tmp_path / "many"
    many.mkdir()
    for patient, rows in pd.read_csv(one, dtype=str).groupby("patient"):
        rows.to_csv(many / f"{patient}.csv", index=False)

    def cohort(path):
        return harness.cohort(study | {"source": source | {"events": [events | {"path": path}]}})

    ours, theirs = race(lambda: cohort(many), {"one file": lambda: cohort(one)}, target=0.33)
    assert everything(ours) == everything(theirs["one file"])
