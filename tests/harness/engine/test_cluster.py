import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from runs import editable_toys, numbers, rows, run_toys, wait_until


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on the loopback address. Gives its address and the workers."""
    dask = [sys.executable, "-m", "dask"]
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "s.json",
    ]
    Path("pids").mkdir()
    quiet = {"stderr": subprocess.DEVNULL, "env": {**os.environ, "TOY_PIDS": str(tmp_path / "pids")}}
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *common], **quiet)]
    try:
        wait_until(lambda: Path("s.json").exists() and Path("s.json").read_text().endswith("}"))
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", tmp_path / "dask"]
        processes += [subprocess.Popen([*dask, "worker", *options, *common], **quiet) for _ in range(2)]
        yield json.loads(Path("s.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_numbers_though_a_plugin_crashes_and_a_worker_is_killed(cluster):
    address, workers = cluster
    plugin = editable_toys()
    local = run_toys("means,reversed", plugin=plugin, cache=False)
    arguments = ["--methods", "naps,means,reversed,segfaults", "--reference", "means", "--dataset", "toy"]
    command = [sys.executable, "-m", "harness", "run", *arguments, "--plugin", plugin, "--scheduler", address]
    run = subprocess.Popen([*command, "--format", "json"], stdout=subprocess.PIPE)

    wait_until(lambda: any(Path("pids").iterdir()))
    plugin.unlink()  # the workers have only the text that was sent along
    busy = {parent.pid for parent in psutil.Process(int(next(Path("pids").iterdir()).name)).parents()}
    next(worker for worker in workers if worker.pid in busy).kill()

    remote = json.loads(run.communicate(timeout=240)[0])
    assert run.returncode == 1
    assert "SIGSEGV" in rows(remote)["segfaults"]["error"]
    for name, same_as in [("means", "means"), ("naps", "means"), ("reversed", "reversed")]:
        assert numbers(remote)[name][0] == numbers(local.summary)[same_as][0]
    wait_until(lambda: not list(Path("dask").rglob(".harness-*")))
