from pathlib import Path
from typing import Literal

import pytest

from harness import BadInput
from harness.engine.parameters import checked
from harness.engine.plugin_files import read_plugin_files
from harness.engine.registry import load_registry
from runs import TOYS

HOOK = "from harness import *\n@hookimpl\ndef {}():\n    return {}\n".replace("*", "Method, hookimpl")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def broken(:", "will not load: SyntaxError"),
        ("import no_such_library", r"No module named 'no_such_library' \(mine.py, line 1\)"),
        ("raise SystemExit(0)", "will not load: SystemExit"),
        ("x = 1", "registers nothing"),
        (HOOK.format("harness_method", "[]"), "unknown hook 'harness_method'"),
        (HOOK.format("harness_methods", "['mine']"), "list of Method records"),
        (HOOK.format("harness_methods", "[Method('cmar', print)]"), "used twice, by built-in and mine.py"),
    ],
)
def test_a_plugin_file_that_will_not_do_is_bad_input(text, message):
    Path("mine.py").write_text(text)
    with pytest.raises(BadInput, match=message):
        load_registry(read_plugin_files(["mine.py"]))


def test_a_broken_installed_plugin_gets_a_warning_and_the_rest_load(tmp_path, monkeypatch, caplog):
    Path("bad-1.dist-info").mkdir()
    Path("bad-1.dist-info/METADATA").write_text("Name: bad\nVersion: 1\n")
    Path("bad-1.dist-info/entry_points.txt").write_text("[harness]\nbad = bad_plugin\n")
    Path("bad_plugin.py").write_text(HOOK.format("harness_methods", "1 / 0"))
    monkeypatch.syspath_prepend(tmp_path)
    registry = load_registry(read_plugin_files([TOYS]))
    assert "bad_plugin will not load, so it is left out: ZeroDivisionError" in caplog.text
    assert {"cmar", "means"} <= set(registry.entries["method"])


def build(
    seed, rank: int = 1, gap: float | None = 0.2, loss: Literal["kl", "1"] = "kl", code: str = "", bare=False
):
    pass


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("rank", "20", 20),
        ("rank", "1e3", 1000),
        ("gap", ".5", 0.5),
        ("gap", "None", None),
        ("loss", "1", "1"),
        ("code", "585", "585"),
        ("code", "none", "none"),
        ("bare", "True", True),
    ],
)
def test_a_setting_takes_its_parameters_type(key, text, value):
    result = checked("m", build, {key: text})[key]
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    ("key", "text"), [("rank", "2.5"), ("rank", "true"), ("gap", "nan"), ("loss", "l2"), ("bare", "7")]
)
def test_a_setting_of_the_wrong_type_is_refused(key, text):
    with pytest.raises(BadInput, match=f'm.{key}: "{text}"'):
        checked("m", build, {key: text})
