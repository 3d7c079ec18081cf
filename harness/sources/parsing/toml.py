"""TOML files as people write them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ...core.errors import BadInput
from .decoding import decode

DEEPEST = 32
TOO_DEEP = f"nests lists or tables more than {DEEPEST} deep. Flatten them"
TOO_LARGE = "holds a whole number beyond 64 bits. Correct it"
# tomllib's memory grows with the square of a key's parts, so these are found before it starts.
DEEP_KEY = re.compile(
    rf"""(?m)^[ \t\[]*(?:(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*){{{DEEPEST}}}"""
)


def read_toml(path: Path) -> dict[str, Any]:
    """The content, which `check_size` has passed."""
    text = re.sub(r"\r\n?", "\n", decode(path.read_bytes(), path)[0])
    if DEEP_KEY.search(text):
        raise BadInput(f"{path.name} {TOO_DEEP}.")
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " Write paths with / or in 'single quotes'." if re.search("Unescaped|hex", str(error)) else ""
        raise BadInput(f"{path.name} is not valid TOML: {error}.{hint}") from error
    except (RecursionError, ValueError) as error:  # the latter is Python's limit on digits
        raise BadInput(f"{path.name} {TOO_LARGE if isinstance(error, ValueError) else TOO_DEEP}.") from None
    check_size(content, path.name)
    return content


def check_size(value: object, label: str, depth: int = 0) -> None:
    """Refuses what is too deep or too large even to be shown in a message."""
    if depth > DEEPEST:
        raise BadInput(f"{label} {TOO_DEEP}.")
    if isinstance(value, int) and value.bit_length() > 64:
        raise BadInput(f"{label} {TOO_LARGE}.")
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            check_size(item, label, depth + 1)
