"""Running the harness on the toy plugin."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import harness

TOYS = Path(__file__).with_name("toys.py")


def run_toys(methods="means", dataset="toy", **options):
    return harness.run(methods, dataset, **{"plugin": TOYS, "report": False, "jobs": 1, **options})


def command(*arguments, **options):
    """The command line in a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "harness", *map(str, arguments)], **pipes | options)


def rows(summary):
    """The first dataset's methods, by name."""
    return {row["name"]: row for row in summary["datasets"][0]["methods"]}


def numbers(summary):
    return {name: (row["metrics"], row["versus_reference"]) for name, row in rows(summary).items()}


def editable_toys():
    return Path(shutil.copy(TOYS, "toys.py"))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
