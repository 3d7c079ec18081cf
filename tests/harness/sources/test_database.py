"""The database keeps to its limits, says which one it met, and leaves no records behind."""

import errno
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from studies import cohort, three_patients, write_study

from harness import BadInput
from harness.sources.database import SETTINGS, open_database
from harness.sources.failures import reading
from harness.store import allowance

ENDLESS = "SELECT sum(hash(range))::VARCHAR AS id, '' AS date, '' AS code FROM range(20_000_000_000)"
SPILLS = "SELECT hash(range) FROM range(5_000_000)"


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "it's $a [folder]"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def settings(database):
    return dict(database.rows("SELECT name, value FROM duckdb_settings()"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def ctrl_c():
    """Presses it after a delay. A test run in the background of a shell starts with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda seconds: threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGINT)).start()
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_it_spills_to_a_private_folder_and_installs_nothing(temporary):
    with open_database() as database:
        found = settings(database)
        folder = Path(found["temp_directory"])
        assert folder.parent == temporary and folder.stat().st_mode & 0o077 == 0
        assert found["autoinstall_known_extensions"] == found["enable_progress_bar"] == "false"
    assert not folder.exists()


@pytest.mark.parametrize(
    ("cores", "gigabytes", "threads", "limit"),
    [
        (1, 100, "1", "1.8 GiB"),
        (16, 100, "16", "3.7 GiB"),
        (16, 1, "2", "476.8 MiB"),
        (4, 0, "1", "238.4 MiB"),
    ],
)
def test_it_is_sized_by_the_allowance_and_not_the_host(monkeypatch, cores, gigabytes, threads, limit):
    monkeypatch.setattr(allowance, "cores", lambda: cores)
    monkeypatch.setattr(allowance, "memory", lambda: gigabytes * 10**9)
    with open_database() as database:
        assert (settings(database)["threads"], settings(database)["memory_limit"]) == (threads, limit)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL, signal.SIGINT])
def test_a_signal_to_the_command_leaves_no_records_and_no_traceback(temporary, ending):
    three_patients()
    study = write_study(events={"path": None, "sql": ENDLESS})
    script = """import signal, sys, harness.cli
signal.signal(signal.SIGHUP, signal.SIG_DFL), signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(harness.cli.main(sys.argv[1:]))"""
    command = [sys.executable, "-c", script, "cohort", study]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            wait_until(lambda: any(path.stat().st_size for path in temporary.glob("*/*.parquet")))
            time.sleep(0.1)
            os.killpg(process.pid, ending)  # the whole group, as a terminal does
            _, errors = process.communicate(timeout=20)
        finally:
            process.kill()
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    assert "Traceback" not in errors
    wait_until(lambda: not list(temporary.iterdir()))


@pytest.mark.parametrize("call", ["rows", "arrays", "table", "stage"])
def test_ctrl_c_stops_a_query_at_once(ctrl_c, call):
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt), open_database() as database, reading("events.csv"):
        ctrl_c(0.1)
        getattr(database, call)(ENDLESS)
    assert time.monotonic() - started < 10


def test_ctrl_c_is_not_lost_in_python_code_that_duckdb_calls(ctrl_c):
    def pressed(number: int) -> int:
        signal.raise_signal(signal.SIGINT)
        return number

    with pytest.raises(KeyboardInterrupt), open_database() as database:
        database.run("SET threads = 1")
        with database.connection() as connection:
            connection.create_function("pressed", pressed, exception_handling="return_null")
        database.rows("SELECT pressed(1)")


def test_a_cohort_can_be_built_off_the_main_thread():
    three_patients()
    with ThreadPoolExecutor() as pool:
        assert pool.submit(cohort).result().patient.tolist() == ["a", "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])  # DuckDB copies the one, and Python the other
def test_a_copy_that_does_not_fit_is_not_blamed_on_the_file(temporary, encoding):
    three_patients(*[(f"p{number}", "2008-01-01", number) for number in range(3000)])
    Path("events.csv").write_text(Path("events.csv").read_text(), encoding)
    with (
        pytest.raises(BadInput, match=r"^The temporary folder .* File too large\. Make room"),
        files_of_at_most(4096),
    ):
        cohort()
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(("setting", "cause"), [("1GB", errno.EFBIG), ("1KB", errno.ENOSPC)])
def test_a_query_that_cannot_spill_names_the_temporary_folder(monkeypatch, setting, cause):
    monkeypatch.setitem(SETTINGS, "max_temp_directory_size", setting)
    with open_database() as database:
        database.run("SET memory_limit = '10MB'")
        with pytest.raises(BadInput, match=f"^The temporary .*{os.strerror(cause)}"), files_of_at_most(4096):
            database.table(SPILLS)


def test_a_file_that_a_query_cannot_find_is_still_the_querys_fault():
    three_patients()
    with pytest.raises(BadInput, match=r"^The sql of .* cannot be read.*absent.csv"):
        cohort(events={"path": None, "sql": "FROM read_csv('absent.csv')"})


def test_a_lack_of_memory_is_a_memory_error():
    with pytest.raises(MemoryError, match=r"^There is not enough memory[^\n]*$"), open_database() as database:
        database.run("SET memory_limit = '10MB'")
        with reading("events.csv"):
            database.rows("SELECT list(range) FROM range(10_000_000)")
