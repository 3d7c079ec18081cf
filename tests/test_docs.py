"""The manual's examples run as written. Those of own-data.md and papers.md run in their own tests."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from builders import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "name", ["plugins", "gate", "commands", "models", "datasets", "report", "experiments", "publish"]
)
def test_a_pages_examples_run(cli, name):
    blocks = re.findall(
        r"```(sh|python|toml|latex)\n(.*?)```", (ROOT / f"docs/{name}.md").read_text(), re.DOTALL
    )
    assert blocks
    for language, code in blocks:
        if file := re.match(r"[#%] (\w+\.(?:py|toml|tex))\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        elif code.startswith("pdflatex"):
            if not shutil.which("pdflatex"):
                pytest.skip("all but the last step ran; that needs pdflatex")
            subprocess.run(shlex.split(code), check=True, capture_output=True)
        elif (
            language == "sh" and "pip install" not in code
        ):  # a test must not change the environment that it runs in
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                status, _, errors = cli(*arguments)
                assert (program, status) == ("harness", 0), errors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
