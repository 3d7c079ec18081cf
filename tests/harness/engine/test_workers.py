import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from harness.engine.cache import cached_files
from runs import TOYS, numbers, rows, run_toys, wait_until

CAUSES = {
    "raises": "KeyError: 'no such thing'",
    "exits": "SystemExit: 0",
    "vanishes": "exited with code 3",
    "segfaults": "signal SIGSEGV",
    "nan": "NaN",
    "flat": "wrong shape: patients, not patients x 1",
}


def test_each_way_to_fail_is_one_row_and_the_others_finish(cli):
    methods = ",".join(["means", "prints", "hangs", *CAUSES])
    code, out, err = cli(
        "run", "--methods", methods, "--dataset", "toy", "--plugin", TOYS, "--timeout", 3, "--format", "json"
    )
    summary = json.loads(out)
    found = rows(summary)
    assert code == 1
    assert [row["status"] for row in found.values()][:2] == ["ok", "ok"]
    assert found["hangs"]["status"] == "timeout"
    for name, cause in CAUSES.items():
        assert found[name]["status"] == "failed"
        assert cause in found[name]["error"]
    assert "more chatter" in err
    assert 'raise KeyError("no such thing")' in Path(summary["folder"], "private/errors.txt").read_text()


def test_numbers_are_the_same_with_one_job_with_two_and_from_the_cache():
    runs = [run_toys("means,reversed", **options) for options in ({}, {"jobs": 2, "cache": False}, {})]
    assert [rows(run.summary)["means"]["cached"] for run in runs] == [False, False, True]
    assert numbers(runs[0].summary) == numbers(runs[1].summary) == numbers(runs[2].summary)
    assert runs[0].predictions.equals(runs[1].predictions)
    assert rows(runs[0].summary)["means"]["fit_seconds"] == rows(runs[2].summary)["means"]["fit_seconds"]


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_the_next_goes_on_from_its_jobs(stop):
    Path("pids").mkdir()
    command = [sys.executable, "-m", "harness", "run", "--methods", "means,hangs", "--dataset", "toy"]
    process = subprocess.Popen(
        [*command, "--plugin", TOYS, "--jobs", "1"],
        env={**os.environ, "TOY_PIDS": "pids"},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: len(list(Path("pids").iterdir())) == 2 and len(cached_files()) == 5)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    wait_until(lambda: not any(alive(int(file.name)) for file in Path("pids").iterdir()))
    wait_until(lambda: not list(Path().glob("results/runs/*/private/data-*")))
    assert rows(run_toys("means").summary)["means"]["cached"]
