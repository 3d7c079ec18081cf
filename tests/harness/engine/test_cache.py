import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
from builders import ROOT
from harness.engine.cache import cache_folder, cached_files
from harness.engine.executors import devices
from harness.engine.fingerprints import code_digest, value_digest
from runs import TOYS, command, edit, editable_toys, numbers, rows, run_toys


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
    arguments = ["--methods", "means", "--dataset", "toy", "--plugin", TOYS, "--format", "json"]
    processes = [command("run", *arguments) for _ in range(2)]
    first, second = (json.loads(process.communicate()[0]) for process in processes)
    assert first["folder"] != second["folder"]
    assert numbers(first) == numbers(second) == numbers(run_toys().summary)


def test_a_cache_that_cannot_be_written_costs_one_warning(caplog):
    Path(os.environ["HARNESS_CACHE_DIR"]).write_text("a file, not a folder")
    assert run_toys().ok
    assert caplog.text.count("will not be kept") == 1


@pytest.mark.parametrize(
    "value", ["weights/deep/1.bin", "weights", "weights/deep/1", ["x", Path("weights")], None]
)
def test_a_file_or_folder_that_a_parameter_or_its_default_names_is_in_the_key(value):
    plugin, file = editable_toys(), Path("weights/deep/1.bin")
    default = "None" if value else "Path('weights')"
    edit(
        plugin,
        "def means(seed: int, sign: int = 1):",
        f"def means(seed: int, sign: int = 1, extra={default}):",
    )
    file.parent.mkdir(parents=True)
    file.write_text("1")
    options = {"plugin": plugin, "folds": 2, "set": {"means.extra": value} if value else {}}
    assert [cached(run_toys(**options))["means"] for _ in range(2)] == [False, True]
    file.write_text("2")
    assert cached(run_toys(**options)) == {"means": False}


def test_a_parameter_that_is_an_object_is_never_cached():
    plugin = editable_toys()
    edit(plugin, "def means(seed: int, sign: int = 1):", "def means(seed: int, sign: int = 1, extra=None):")
    run_toys(plugin=plugin, set={"means.extra": np.zeros(2000)})
    assert not cached_files()


def test_another_keras_backend_or_device_misses(monkeypatch):
    monkeypatch.setenv("KERAS_HOME", ".")
    monkeypatch.delenv("KERAS_BACKEND", raising=False)
    changes = [
        lambda: None,
        lambda: monkeypatch.setenv("KERAS_BACKEND", "jax"),
        lambda: Path("keras.json").write_text('{"floatx": "float16"}'),
        lambda: monkeypatch.setattr(devices, "_gpu_models", lambda: ["another GPU"]),
    ]
    for change in changes:
        change()
        assert [cached(run_toys(folds=2))["means"] for _ in range(2)] == [False, True]


def test_a_variant_and_a_search_share_the_jobs_of_the_plain_method():
    run_toys("reversed", folds=2)
    assert cached(run_toys("other=reversed", folds=2)) == {"other": True}
    run_toys("reversed", folds=2, tune=True)
    assert len(cached_files()) == 4


@pytest.mark.parametrize(
    ("file", "hit"),
    [
        ("harness/report/page/page.css", True),
        ("plugins/metrics/ranking.py", True),
        ("harness/analysis/calibration.py", True),
        ("plugins/methods/kernels/patterns/bits.py", False),
        ("harness/features/matrix.py", False),
    ],
)
def test_only_an_edit_to_what_a_job_runs_misses(file, hit, monkeypatch):
    harness.run("prevalence", "toy", plugin=TOYS, folds=2, report=False)
    read, edited = Path.read_bytes, (ROOT / file).resolve()
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"\n" * (path.resolve() == edited))
    assert cached(harness.run("prevalence", "toy", plugin=TOYS, folds=2, report=False)) == {"prevalence": hit}


def test_editing_what_a_plugins_own_library_imports_changes_its_digest(monkeypatch):
    for name, text in {
        "my_plugin": "import my_model",
        "my_model": "import my_layers",
        "my_layers": "A = 1",
    }.items():
        Path(f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(Path.cwd())
    before = code_digest("my_plugin")
    Path("my_layers.py").write_text("A = 2")
    assert code_digest("my_plugin") != before


def test_a_checkpoint_in_the_working_folder_is_in_the_key():
    digests = [Path("weights.index").write_text(text) and value_digest("weights") for text in "aba"]
    assert digests[0] == digests[2] != digests[1]
