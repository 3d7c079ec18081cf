"""One landmark cohort on MEDS files, written as a study file and as a task for ACES.

ACES starts from an event, so every subject has a marker on the landmark date.
"""

import os
import shutil
import subprocess
import sys

import duckdb
import pytest

LANDMARK, HISTORY, GAP, HORIZON = "2005-12-31", 365, 30, 730

STUDY = f"""
[source]
format = "meds"
path = "meds"
simulated = true

[outcome]
codes = ["icd9:714.0"]

[design]
kind = "landmark"
date = {LANDMARK}
history_days = {HISTORY}
gap_days = {GAP}
horizon_days = {HORIZON}
min_events = 2  # the marker, and a diagnosis
"""

TASK = f"""
predicates:
  marker: {{code: "ATTR//landmark"}}
  outcome: {{code: "ICD9CM//714.0"}}
  diagnosis: {{code: {{regex: "^ICD9CM//"}}}}
trigger: marker
windows:
  history:
    start: end - {HISTORY}d
    end: trigger
    start_inclusive: false
    end_inclusive: true
    has: {{diagnosis: "(1, None)"}}
    index_timestamp: end
  before:
    start: null
    end: trigger + {GAP}d
    start_inclusive: true
    end_inclusive: true
    has: {{outcome: "(None, 0)"}}
  horizon:
    start: before.end
    end: start + {HORIZON}d
    start_inclusive: false
    end_inclusive: true
    label: outcome
"""


def write(folder, diagnoses):
    """`diagnoses` is SQL for patient, date and code. Returns the study file and the command that runs ACES."""
    aces = os.environ.get("HARNESS_ACES") or shutil.which("aces-cli")
    if not aces:
        pytest.skip("aces-cli is neither on PATH nor in HARNESS_ACES")
    shard = folder / "meds/data/0.parquet"
    shard.parent.mkdir(parents=True)
    rows = f"""
        SELECT patient::BIGINT AS subject_id, date::TIMESTAMP AS time, code, NULL::FLOAT AS numeric_value
        FROM (
            SELECT patient, date, 'ICD9CM//' || code AS code FROM ({diagnoses})
            UNION ALL SELECT DISTINCT patient, DATE '{LANDMARK}', 'ATTR//landmark' FROM ({diagnoses}))
        ORDER BY subject_id, time"""
    # In another process, because the peak memory of a command that is measured starts from this one's.
    script = "import duckdb, sys; duckdb.execute(sys.argv[1])"
    subprocess.run(
        [sys.executable, "-c", script, f"COPY ({rows}) TO '{shard}'"], check=True, capture_output=True
    )
    (folder / "study.toml").write_text(STUDY)
    (folder / "task.yaml").write_text(TASK)
    options = ["cohort_name=task", f"cohort_dir={folder}", "data.standard=meds", f"data.path={shard}"]
    return folder / "study.toml", [aces, *options]


def labels(folder):
    """Each subject's label, as ACES wrote it."""
    return dict(
        duckdb.sql(f"SELECT subject_id::VARCHAR, boolean_value FROM '{folder}/task.parquet'").fetchall()
    )
