import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from runs import TOYS, command

TOY = [
    "run",
    "--methods",
    "means",
    "--dataset",
    "toy",
    "--plugin",
    TOYS,
    "--folds",
    2,
    "--debug",
    "--out",
    "run",
]


def test_a_closed_pipe_does_not_fail_a_good_run():
    reader, writer = os.pipe()
    os.close(reader)
    process = command(*TOY, stdout=writer, stderr=writer)
    os.close(writer)
    assert process.wait(60) == 0 and Path("run/report.html").exists()


def test_an_ascii_terminal_gets_ascii():
    process = command(*TOY, "--methods", "caf\u00e9=means", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    out, err = process.communicate(timeout=60)
    assert process.returncode == 0, err
    assert "mean ~SD" in out and r"caf\xe9" in out


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("harness.engine.plan.make_splits", lambda *_: bytes(10**18))
    code, _, error = cli(*TOY)
    assert (code, error.count("\n")) == (2, 1) and "Memory ran out" in error


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(("redirection", "code"), [(">&- 2>&-", 0), (">/dev/full 2>/dev/full", 2)])
def test_a_closed_or_full_stream_loses_no_run(redirection, code):
    arguments = shlex.join(map(str, [sys.executable, "-m", "harness", *TOY]))
    assert subprocess.run(f"{arguments} {redirection}", shell=True).returncode == code
    assert Path("run/report.html").exists()
