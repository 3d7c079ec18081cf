import subprocess
import sys
import tomllib
from pathlib import Path

import pytest


@pytest.mark.parametrize("kind", ["method", "dataset", "metric"])
def test_a_new_plugin_passes_its_own_test_and_registers_through_its_entry_point(cli, kind, monkeypatch):
    assert cli("new", kind, f"my-{kind}")[0] == 0
    folder = Path(f"my-{kind}").resolve()
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd=folder, check=True)

    [(name, module)] = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"][
        "harness"
    ].items()
    installed = folder / "src/mine-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[harness]\n{name} = {module}\n")
    monkeypatch.syspath_prepend(folder / "src")
    assert f"my-{kind}" in cli("list")[1]


@pytest.mark.parametrize("name", ["cmar", "../up", "two words", "kept"])
def test_a_name_that_is_taken_or_odd_is_refused(cli, name):
    Path("kept").mkdir()
    assert cli("new", "method", name)[0] == 2
    assert [path.name for path in Path().rglob("*")] == ["kept"]
