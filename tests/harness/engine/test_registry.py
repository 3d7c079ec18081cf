from pathlib import Path

import pytest

from harness import BadInput
from harness.engine.plugin_files import read_plugin_files
from harness.engine.registry import load_registry
from runs import TOYS

HOOK = "from harness import *\n@hookimpl\ndef {}():\n    return {}\n".replace("*", "Method, hookimpl")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def broken(:", "will not load: SyntaxError"),
        (
            "import no_such_library",
            r"No module named 'no_such_library' \(mine.py, line 1: import no_such_library\)",
        ),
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
