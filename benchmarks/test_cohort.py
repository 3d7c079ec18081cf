"""Cohorts from records, through the command line, start-up included, on every core.

Scale 10 is the eDRAM paper's size: a million people and 160 million records.
"""

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import aces_task
import psutil
import pytest

import harness

HARNESS = [sys.executable, "-m", "harness"]
PEOPLE = 100_000  # at scale 1
LANDMARK = 'kind = "landmark"\ndate = 2006-12-31\nhistory_days = 1095\nhorizon_days = 730\n'


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float  # at the peak, over the process and its workers
    output: str


def measure(*command):
    unlimited = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, env=unlimited)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
                )
            time.sleep(0.05)
        seconds, (_, status, usage) = time.perf_counter() - start, ended
        assert status == 0
        output.seek(0)
        largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, max(peak, largest) / 1e9, output.read())


@pytest.fixture(scope="module")
def population(tmp_path_factory):
    """The study file of so many simulated people: a 1:4 case-control design, matched on age and sex."""

    @cache
    def write(people):
        # In another process, because a child's peak memory starts from that of its parent.
        folder = tmp_path_factory.mktemp("records")
        measure(
            *HARNESS, "synth", "ra-synthetic", "--out", folder, "--patients", people, "--format", "parquet"
        )
        return folder / "study.toml"

    return write


def test_case_control(benchmark, record, population, scale):
    study = population(scale * PEOPLE)
    cost = benchmark.pedantic(measure, (*HARNESS, "cohort", study, "--format", "json"))
    summary = json.loads(cost.output)
    assert summary["cases"] > scale * PEOPLE / 100 and summary["controls"] > 3.9 * summary["cases"]
    record("the limit for a million people", cost.seconds, 60, 1)
    record("the limit for a million people", cost.gigabytes, 4, 1, "GB")
    if scale > 1:
        small = measure(*HARNESS, "cohort", population(PEOPLE), "--format", "json")
        record("1.2 times in proportion to scale 1", cost.seconds, 1.2 * scale * small.seconds, 1)


def test_landmark_through_logistic_regression(benchmark, record, population, scale, tmp_path):
    records = population(scale * PEOPLE)
    study = records.with_name("landmark.toml")
    study.write_text(records.read_text().partition("[design]")[0] + "[design]\n" + LANDMARK)
    options = ("--methods", "logistic-regression", "--protocol", "holdout", "--no-cache", "--format", "json")
    cost = benchmark.pedantic(
        measure, (*HARNESS, "run", "--dataset", study, "--out", tmp_path / "run", *options)
    )
    (data,) = json.loads(cost.output)["datasets"]
    assert data["patients"] > 0.6 * scale * PEOPLE and data["methods"][0]["metrics"]["auroc"]["mean"] > 0.55
    record("the limit for a million people", cost.gigabytes, 12, 1, "GB")


DISCHARGES = """
[[source.events]]
path = "stays.parquet"
patient = "patient"
date = "admitted"
code_is = "event:admission"

[[source.events]]
path = "stays.parquet"
patient = "patient"
date = "discharged"
code_is = "event:discharge"

[[source.events]]
path = "tests.parquet"
patient = "patient"
date = "date"
code = "test"
system = "lab"
value = "result"

[outcome]
codes = ["event:admission"]
recurrent = true

[design]
kind = "landmark"
date = { each = ["event:discharge"] }
horizon_days = 30
"""


def with_stays(records):
    """Beside their diagnoses, people get 0 to 3 stays and 30 results of 200 tests, at random while observed."""
    people = f"'{records.with_name('patients.parquet')}'"
    someday = """start::DATE + (hash(patient, n, '{}') % ("end"::DATE - start::DATE + 1)::UBIGINT)::INTEGER"""
    tables = {
        "stays": f"""SELECT patient, {someday.format("stay")} AS admitted, admitted + 1 + 2 * n::INTEGER AS discharged
            FROM {people}, range(3) numbers(n) WHERE n < hash(patient) % 4""",
        "tests": f"""SELECT patient, {someday.format("test")} AS date, 't' || hash(patient, n) % 200 AS test,
            hash(n, patient) % 100000 / 100 AS result FROM {people}, range(30) numbers(n)""",
    }
    copies = "; ".join(f"COPY ({sql}) TO '{records.with_name(name)}.parquet'" for name, sql in tables.items())
    measure(sys.executable, "-c", "import duckdb, sys; duckdb.sql(sys.argv[1])", copies)
    study = records.with_name("discharges.toml")
    study.write_text(records.read_text().partition("[outcome]")[0] + DISCHARGES)
    return study


def test_every_discharge_with_values(benchmark, record, population, scale):
    study = with_stays(population(scale * PEOPLE))
    cost = benchmark.pedantic(measure, (*HARNESS, "cohort", study, "--format", "json"))
    summary = json.loads(cost.output)
    assert summary["rows"] > scale * PEOPLE and summary["events"] > 50 * summary["rows"] and summary["cases"]
    record("the limit for a million people", cost.seconds, 120, 1)
    record("the limit for a million people", cost.gigabytes, 6, 1, "GB")


def test_landmark_on_meds(benchmark, record, population, tmp_path):
    """At one size, 20 million rows, because ACES holds a file in memory."""
    diagnoses = population(125_000).with_name("diagnoses.parquet")
    study, aces = aces_task.write(tmp_path, f"FROM '{diagnoses}'")
    ours = benchmark.pedantic(measure, (*HARNESS, "cohort", study, "--format", "json"), warmup_rounds=1)
    theirs = measure(*aces)
    cohort = harness.cohort(study)
    assert dict(zip(cohort.patient, cohort.labelled.labels[:, 0], strict=True)) == aces_task.labels(tmp_path)
    record("ACES", ours.seconds, theirs.seconds, 10)
    record("ACES", ours.cpu_seconds, theirs.cpu_seconds, unit="CPU s")
    record("ACES", ours.gigabytes, theirs.gigabytes, 5, "GB")
