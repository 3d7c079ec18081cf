import json
import os
import signal
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import toys
from harness import BadInput, Method, fit
from harness.engine.cache import cached_files
from harness.engine.executors import devices
from runs import TOYS, command, numbers, rows, run_toys, wait_until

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
        "run",
        "--methods",
        methods,
        "--dataset",
        "toy",
        "--plugin",
        TOYS,
        "--timeout",
        1.5,
        "--format",
        "json",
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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_no_data_and_the_next_goes_on_from_its_jobs(stop):
    for name in ("pids", "tmp"):
        Path(name).mkdir()
    process = command(
        *["run", "--methods", "means,hangs", "--dataset", "toy", "--plugin", TOYS, "--jobs", 1],
        env={**os.environ, "TOY_PIDS": "pids", "TMPDIR": "tmp"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: len(list(Path("pids").iterdir())) == 2 and len(cached_files()) == 5)
    descendants = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    assert {int(file.name) for file in Path("pids").iterdir()} & set(descendants) and any(
        Path("tmp").iterdir()
    )
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    wait_until(lambda: not any(map(alive, descendants)) and not any(Path("tmp").iterdir()))
    assert rows(run_toys("means").summary)["means"]["cached"]


def test_a_worker_follows_this_processs_folder_and_variables_as_they_change(monkeypatch):
    for name in ("first", "second"):
        Path(name, "pids").mkdir(parents=True)
        monkeypatch.chdir(name)
        monkeypatch.setenv("TOY_PIDS", "pids")
        run_toys(cache=False)
        assert len(list(Path("pids").iterdir())) == 1


def test_a_gpu_method_runs_one_job_at_a_time_on_each_gpu(monkeypatch, tmp_path):
    class Timed:
        def fit(self, train, tuning):
            start = time.time()
            time.sleep(0.05)
            with Path(f"gpu-{os.environ['CUDA_VISIBLE_DEVICES']}").open("a") as log:
                print(start, time.time(), file=log)

        def predict(self, histories):
            return histories.age[:, None]

    monkeypatch.setattr(devices, "_gpu_models", lambda: ["a GPU"] * 4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,3")
    assert run_toys([Method(name, lambda seed: Timed(), gpu=True) for name in "abc"], jobs=5, folds=3).ok
    spells = {log.name: np.loadtxt(log, ndmin=2) for log in tmp_path.glob("gpu-*")}
    assert sorted(spells) == ["gpu-1", "gpu-3"] and sum(map(len, spells.values())) == 9
    assert all((np.diff(times.ravel()) >= 0).all() for times in spells.values())


def test_a_point_of_the_grid_that_a_method_refuses_is_passed_over():
    def build(seed, sign=-1):
        if sign == 0:
            raise BadInput("not that")
        return toys.Means(seed, sign=sign)

    run = run_toys(Method("choosy", build, {"sign": [0, 1]}), toys.load(0, 2000), tune=True, folds=2)
    assert rows(run.summary)["choosy"]["parameters"] == [{"sign": 1}] * 2


def test_a_methods_temporary_files_go_with_its_worker_even_if_a_nameless_signal_kills_it():
    def build(seed):
        Path("place").write_text(tempfile.mkdtemp())
        os.kill(os.getpid(), getattr(signal, "SIGRTMIN", signal.SIGTERM - 2) + 2)

    assert "died of signal" in rows(run_toys(Method("messy", build)).summary)["messy"]["error"]
    assert not Path(Path("place").read_text()).exists()


def test_a_fitted_model_answers_no_other_process(monkeypatch):
    model, histories = fit("means", "toy", plugin=TOYS), toys.load(0).labelled.histories
    monkeypatch.setattr(os, "getpid", lambda: 1)
    with pytest.raises(BadInput, match="in each process"):
        model.scores(histories)
