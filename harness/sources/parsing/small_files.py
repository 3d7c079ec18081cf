"""Small CSV files with one header are joined, as a query for each would take far longer than its rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import duckdb

from ..database import Database
from ..failures import reading
from .delimited import CsvLayout, open_file, stage_delimited

SMALL = 1 << 20  # bytes


def by_first_line(paths: Sequence[Path], is_text: Callable[[Path], bool]) -> list[list[Path]]:
    """Small UTF-8 files that start alike are one group. Any other file is a group of its own."""
    groups = defaultdict(list)
    for path in paths:
        groups[(paths[1:2] and is_text(path) and _first_line(path)) or path].append(path)
    return list(groups.values())


def _first_line(path: Path) -> bytes | None:
    with reading(path.name), open_file(path, "rb") as stream:
        content = stream.read(SMALL)
    try:
        content.decode()
    except UnicodeError:
        return None
    line = re.match(rb"[^\r\n\0]+\r?\n", content)
    return line[0] if line and len(content) < SMALL else None


def stage_together(
    database: Database, layout: CsvLayout, alike: Sequence[Path], columns: Sequence[str]
) -> Path | None:
    """A file with the rest of its group. None if each must be read alone, as for a fault, to find its line."""
    if not alike:
        return stage_delimited(database, layout, columns)
    if layout.header_line > 1:
        return None
    joined = database.new_file(".csv")
    with joined.open("wb") as copy:
        for path in (layout.path, *alike):
            with open_file(path, "rb") as stream:
                header, rows = stream.readline(), stream.read()
            ending = b"" if rows.endswith(b"\n") else header[len(header.rstrip(b"\r\n")) :]
            copy.writelines([header * (path == layout.path), rows, ending])
    try:
        return stage_delimited(database, replace(layout, path=joined), columns)
    except duckdb.InvalidInputException:
        return None
    finally:
        joined.unlink()
