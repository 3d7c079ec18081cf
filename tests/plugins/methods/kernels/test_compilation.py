"""The cache of compiled code, tried on a package of two tiny kernels."""

import importlib
import os
import resource
import shutil
import sys
from pathlib import Path

import pytest

from harness_plugins.methods.kernels import compilation

KERNEL = "from .compilation import cached_njit\n{}\n@cached_njit()\ndef {}(x):\n    return {}\n"


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    Path("tiny").mkdir()
    shutil.copy(compilation.__file__, "tiny")
    Path("tiny/outer.py").write_text(KERNEL.format("from .inner import step", "twice", "2 * step(x)"))
    set_step(1)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    yield
    forget()


def set_step(size):
    Path("tiny/inner.py").write_text(KERNEL.format("", "step", f"x + {size}"))


def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] == "tiny"]:
        del sys.modules[name]


def imported():
    forget()
    return importlib.import_module("tiny.outer").twice


def call(x=10):
    """As in a new process: the result, and whether its code came from the cache."""
    twice = imported()
    return twice(x), bool(twice.stats.cache_hits)


def cached(folder="."):
    return list(Path(folder).rglob("*.kernel"))


def test_each_signature_is_compiled_once():
    assert [call(), call(), call(0.25), call(0.25)] == [(22, False), (22, True), (2.5, False), (2.5, True)]


def test_an_edit_to_another_file_takes_effect_and_the_old_code_is_removed():
    assert call() == (22, False)
    old = cached()
    set_step(5)
    assert call() == (30, False)
    assert len(cached()) == len(old) == 2
    assert not any(path.exists() for path in old)


def test_code_from_sources_edited_after_the_import_is_not_kept():
    twice = imported()
    set_step(5)
    assert twice(10) == 22
    assert not cached()


def test_a_read_only_install_uses_the_home_folder():
    Path("tiny/__pycache__").touch()
    assert [call(), call()] == [(22, False), (22, True)]
    assert cached("home")


def test_numbas_variable_chooses_the_folder_even_after_numba_is_imported(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "chosen")
    call()
    assert cached() == cached("chosen") != []


def test_a_kernel_runs_where_nothing_is_writable():
    Path("tiny/__pycache__").touch()
    Path("home").touch()
    assert call() == (22, False)


def test_a_failed_write_leaves_neither_a_part_of_the_new_code_nor_the_old_in_use():
    call()
    old = cached()
    set_step(5)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, limits[1]))
    try:
        result = call()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result == (30, False)
    assert cached() == old
    assert call() == (30, False)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(path.read_bytes()[:100]),
        lambda path: path.chmod(0o666),
        pytest.param(
            lambda path: os.chown(path, 4321, -1),
            marks=pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away"),
        ),
    ],
    ids=["cut short", "anybody may write it", "somebody else's"],
)
def test_a_file_that_cannot_be_trusted_is_compiled_again(spoil):
    call()
    for path in cached():
        spoil(path)
    assert [call(), call()] == [(22, False), (22, True)]


def test_no_kernel_calls_numbas_decorator_itself():
    sources = [path for path in compilation.PACKAGE.rglob("*.py") if path.name != "compilation.py"]
    assert [path.name for path in sources if "njit" in path.read_text().replace("cached_njit", "")] == []
