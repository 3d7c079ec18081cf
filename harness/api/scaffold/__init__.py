"""`harness new`: an installable plugin package, with a test, from the templates beside this file."""

import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...core.errors import BadInput, suggest
from ...engine.registry import KINDS, load_registry
from ...store.outputs import Output


def new(kind: str, name: str, parent: str | Path = ".") -> Path:
    if kind not in KINDS:
        raise BadInput(f'There is no kind of plugin "{kind}". {suggest(kind, KINDS)}')
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or name == "all":
        raise BadInput(f'"{name}" will not do as a name. Use letters, digits and hyphens, like my-{kind}.')
    package = "harness_" + name.lower().replace("-", "_")  # the prefix keeps it from hiding a library
    if name in load_registry().entries[kind] or package == "harness_plugins":
        raise BadInput(f'The name "{name}" is taken. Choose another.')
    folder = Path(parent, name)
    if folder.exists():
        raise BadInput(f"{folder} already exists. Choose another name, or move it away.")
    templates = Environment(
        loader=PackageLoader(__name__, "."), undefined=StrictUndefined, keep_trailing_newline=True
    )
    files = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{package}/__init__.py": kind,
        f"tests/test_{package}.py": "test",
    }
    with Output("a new plugin", folder, list(files)).writing() as drafts:
        for file, template in files.items():
            text = templates.get_template(f"{template}.jinja").render(kind=kind, name=name, package=package)
            drafts.write(folder / file, text)
    return folder
