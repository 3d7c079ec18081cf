"""What no published text may hold, whoever the patients are: absolute paths, hosts and queries."""

import os
import re
from pathlib import Path
from typing import Any

WITHHELD = "(withheld)"
PRIVATE_KEYS = ("database", "schema", "sql")  # of a study
ABSOLUTE_PATH = re.compile(r"""(?<![^\s'"(\[{=,:])(?:///?)?(?:/[^\s/'",:]+(?: [^\s/'",:]+)?)+/(?=[^\s/])""")


def without_paths(text: str) -> str:
    """A file is named from the working folder if it lies there, and else by its own name."""
    if text.startswith("/") and os.path.lexists(text):
        is_near = Path(text).is_relative_to(Path.cwd()) and Path.cwd().name
        return os.path.relpath(text) if is_near else Path(text).name
    return ABSOLUTE_PATH.sub("", text)


def redacted_study(content: Any, key: str = "") -> Any:
    """A path that is not from the study's folder is cut to its last part."""
    if isinstance(content, dict):
        return {name: redacted_study(value, name) for name, value in content.items()}
    if isinstance(content, list):
        return [redacted_study(value, key) for value in content]
    if isinstance(content, str) and (key in PRIVATE_KEYS or "://" in content):
        return WITHHELD
    if key == "path" and str(content).startswith(("/", "~", "../../")):
        return Path(content).name
    return content
