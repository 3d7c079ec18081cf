"""Bytes to text."""

from pathlib import Path

import charset_normalizer

from ...core.errors import BadInput

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(content: bytes, path: Path) -> tuple[str, str]:
    """The text, and the first of the encodings that it is valid in."""
    valid = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=99)
    match = min(valid, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match).partition("\n")[0]:
        raise BadInput(f"{path.name} is not text that can be read. Save it as plain text, in UTF-8.")
    return str(match).lstrip("\ufeff"), match.encoding
