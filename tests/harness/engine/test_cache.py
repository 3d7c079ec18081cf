import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness.engine.cache import cache_folder, cached_files
from harness.engine.fingerprints import code_digest
from runs import TOYS, edit, editable_toys, numbers, rows, run_toys


def cached(run):
    return {name: row["cached"] for name, row in rows(run.summary).items()}


def test_adding_a_method_costs_only_that_method_and_the_cache_can_be_seen_and_cleared(cli):
    run_toys("means")
    assert cached(run_toys("means,reversed")) == {"means": True, "reversed": False}
    assert cache_folder().stat().st_mode & 0o077 == 0
    assert cli("cache")[1].startswith("10 jobs")
    assert cli("cache", "--clear")[0] == 0
    assert cli("cache")[1].startswith("0 jobs")


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"set": "means.sign=2"}, {"set": "toy.cases=0.41"}, {"folds": 4}]
)
def test_other_settings_miss(change):
    run_toys()
    assert cached(run_toys(**change)) == {"means": False}


def test_editing_a_plugin_or_a_module_beside_it_misses():
    plugin, neighbour = editable_toys(), Path("toy_settings.py")
    neighbour.write_text("STRENGTH = 1\n")
    edit(plugin, "STRENGTH = 1", "from toy_settings import STRENGTH")
    assert rows(run_toys(plugin=plugin).summary)["means"]["metrics"]["auroc"]["mean"] > 0.6
    assert cached(run_toys(plugin=plugin)) == {"means": True}
    edit(neighbour, "= 1", "= -1")
    assert rows(run_toys(plugin=plugin).summary)["means"]["metrics"]["auroc"]["mean"] < 0.4
    edit(plugin, "0.003", "0.004")
    assert cached(run_toys(plugin=plugin)) == {"means": False}


def test_editing_any_file_of_an_installed_plugin_changes_its_digest(tmp_path, monkeypatch):
    Path("installed/kernels").mkdir(parents=True)
    Path("installed/__init__.py").touch()
    Path("installed/kernels/fast.py").write_text("x = 1")
    monkeypatch.syspath_prepend(tmp_path)
    before = code_digest("installed")
    assert code_digest("installed") == before
    edit(Path("installed/kernels/fast.py"), "1", "2")
    assert code_digest("installed") != before


def test_damaged_entries_are_computed_again():
    first = run_toys()
    short, flipped, swapped, other, _ = cached_files()
    short.write_bytes(short.read_bytes()[:-40])
    content = bytearray(flipped.read_bytes())
    content[content.index(b"NUMPY") + 200] ^= 1
    flipped.write_bytes(content)
    shutil.copy(other, swapped)
    assert numbers(run_toys().summary) == numbers(first.summary)


def test_two_runs_at_once_agree_and_keep_their_own_folders():
    command = [
        sys.executable,
        "-m",
        "harness",
        "run",
        "--methods",
        "means",
        "--dataset",
        "toy",
        "--plugin",
        TOYS,
    ]
    processes = [subprocess.Popen([*command, "--format", "json"], stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (json.loads(process.communicate()[0]) for process in processes)
    assert first["folder"] != second["folder"]
    assert numbers(first) == numbers(second) == numbers(run_toys().summary)


def test_a_cache_that_cannot_be_written_costs_one_warning(caplog):
    Path(os.environ["HARNESS_CACHE_DIR"]).write_text("a file, not a folder")
    assert run_toys().ok
    assert caplog.text.count("cannot be written") == 1


def test_a_file_that_a_parameter_names_is_in_the_key_and_an_object_is_never_cached():
    plugin = editable_toys()
    edit(plugin, "def means(seed: int, sign: int = 1):", "def means(seed: int, sign: int = 1, extra=None):")
    Path("weights").write_text("1")
    for value in ("weights", np.zeros(2000)):
        run_toys(plugin=plugin, set={"means.extra": value})
        Path("weights").write_text("2")
        assert cached(run_toys(plugin=plugin, set={"means.extra": value})) == {"means": False}
