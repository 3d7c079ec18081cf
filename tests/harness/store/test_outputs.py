import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BadInput
from harness.store.outputs import Output
from runs import run_toys, wait_until


def everything(folder="."):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture
def file_size_limit():
    """As `ulimit -f`."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size=limits[0]: resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("size", [0, 4096])
@pytest.mark.parametrize("earlier", [True, False])
def test_a_failed_write_changes_nothing_and_the_retry_works(size, earlier, file_size_limit):
    run_toys(out="run" if earlier else "other", report=earlier)
    before = everything()
    file_size_limit(size)
    try:
        with pytest.raises(BadInput, match=r"run/.* cannot be written: File too large"):
            run_toys(out="run")
    finally:
        file_size_limit()
    assert everything() == before
    assert run_toys(out="run").ok


def test_empty_files_that_a_failed_write_once_left_are_replaced():
    Path("run/private").mkdir(parents=True)
    for name in ("run/summary.json", "run/private/.gitignore"):
        Path(name).touch()
    assert run_toys(out="run").ok and Path("run/private/.gitignore").read_text() == "*\n"


def test_a_private_folder_that_is_a_link_stays_one():
    Path("vault").mkdir()
    Path("run").mkdir()
    Path("run/private").symlink_to("../vault")
    run_toys(out="run")
    assert Path("run/private").is_symlink() and Path("vault/predictions.parquet").exists()
    assert Path("vault").stat().st_mode & 0o077 == 0


def test_what_is_not_a_plain_file_is_never_replaced():
    os.mkfifo("pipe")
    with pytest.raises(BadInput, match="pipe exists and is not"):
        Output.file("ours", "pipe", lambda path: True).check()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_process_that_is_killed_while_it_writes_leaves_nothing_beside_the_file(stop):
    script = f"""
import os, pathlib
from harness.store.staging import staging
with staging() as files:
    files.write(pathlib.Path("scores.csv"), "new")
    os.kill(os.getpid(), {stop:d})
"""
    Path("scores.csv").write_text("old")
    reset = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    assert subprocess.run([sys.executable, "-c", script], **reset).returncode == -stop
    wait_until(lambda: list(Path().iterdir()) == [Path("scores.csv")])
    assert Path("scores.csv").read_text() == "old"


def test_a_link_among_a_runs_files_is_the_users():
    leaderboard = run_toys(out="run").folder / "leaderboard.md"
    leaderboard.rename("notes.txt")
    leaderboard.symlink_to("../notes.txt")
    with pytest.raises(BadInput, match=r"leaderboard\.md exists"):
        run_toys(out="run")
