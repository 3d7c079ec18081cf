import os

import pytest
from hypothesis import HealthCheck, settings

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """Under .ci/run, which installs Chromium and PostgreSQL, a test that finds one missing fails."""
    report = yield
    if (
        os.environ.get("HARNESS_NEEDS_PROGRAMS")
        and report.skipped
        and "is not installed" in str(call.excinfo.value)
    ):
        report.outcome, report.longrepr = "failed", str(call.excinfo.value)
    return report


@pytest.fixture(autouse=True)
def scratch_folders(tmp_path, monkeypatch):
    """No test reads the user's cache or writes into the checkout."""
    monkeypatch.setenv("HARNESS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def in_this_process(monkeypatch):
    """For tests of what a network computes: a fresh worker would load TensorFlow and compile again."""
    from harness.engine.executors import hosted, slots, workers

    for module in (hosted, slots):
        monkeypatch.setattr(module, "ProcessWorker", lambda host, *_, **__: workers.InProcessWorker(host))


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process, and returns (exit code, standard output, standard error)."""
    from harness.cli import main

    def call(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return code, *capfd.readouterr()

    return call
