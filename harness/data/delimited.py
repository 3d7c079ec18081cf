"""CSV and TSV: where the header is, and which line a fault is on."""

import csv
import gzip
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from ..core.errors import BadInput
from .database import Database, text

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # lines


@dataclass(frozen=True)
class Layout:
    path: Path
    encoding: str
    delimiter: str
    header_line: int  # from 1
    header: Sequence[str]

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """Each row under the header, with its line number. Slow: for messages only."""
        with _open(self.path, "rt", encoding=self.encoding, errors="replace") as stream:
            for _ in range(self.header_line):
                next(stream)
            rows = csv.reader(stream, delimiter=self.delimiter)
            for cells in rows:
                yield self.header_line + rows.line_num, cells


def _open(path: Path, mode: str, **options: Any) -> IO[Any]:
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, mode, **options)  # type: ignore[operator]


def find_layout(path: Path, score: Callable[[Sequence[str]], int]) -> Layout:
    """The header is the first line that scores best, by holding the columns that are wanted.

    DuckDB's own detection is not used, because it skips leading rows that it finds irregular.
    """
    with _open(path, "rb") as stream:
        head = stream.read(1 << 16).rstrip(bytes(range(128, 256)))  # not half a character
    decoded = charset_normalizer.from_bytes(
        head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, enable_fallback=False
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise BadInput(f"{path.name} is not text that can be read. Save it as UTF-8 CSV, or as Parquet.")
    if not str(decoded).strip():
        raise BadInput(f"{path.name} is empty. It needs at least a header.")
    candidates = [
        Layout(path, decoded.encoding, delimiter, number, [cell.strip() for cell in cells])
        for number, line in enumerate(re.split(r"\r\n?|\n", str(decoded).lstrip("\ufeff"))[:HEADER_WITHIN], 1)
        for delimiter in DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    return max(candidates, key=lambda layout: (score(layout.header), len(layout.header)))


def scan(database: Database, layout: Layout) -> str:
    """SQL for the file's rows, as text in columns c0, c1, ... A row of another width is an error."""
    path = layout.path
    if layout.encoding != "utf_8":
        path = database.scratch(".csv")
        with (
            _open(layout.path, "rt", encoding=layout.encoding) as source,
            path.open("w", encoding="utf-8") as copy,
        ):
            shutil.copyfileobj(source, copy)
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(layout.header)))
    return f"""read_csv(
        {literal_path(path)}, auto_detect = false, header = true, skip = {layout.header_line - 1},
        delim = {text(layout.delimiter)}, quote = '"', escape = '"', columns = {{{columns}}},
        compression = '{"gzip" if path.suffix.lower() == ".gz" else "none"}', hive_partitioning = false)"""


def literal_path(path: Path) -> str:
    """SQL for one file, whatever its name: DuckDB reads a path as a pattern."""
    return text(re.sub(r"([*?[])", r"[\1]", str(path.absolute())))
