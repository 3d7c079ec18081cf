"""Bytes to text."""

from pathlib import Path

import charset_normalizer

from ..core.errors import BadInput


def decode(content: bytes, path: Path) -> tuple[str, str]:
    """The text, and its encoding: UTF-8, UTF-16 or Windows-1252."""
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=9
    ).best()
    if match is None or "\0" in str(match):
        raise BadInput(f"{path.name} is not text that can be read. Save it as plain text, in UTF-8.")
    return str(match).lstrip("\ufeff"), match.encoding
