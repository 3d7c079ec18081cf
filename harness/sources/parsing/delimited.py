"""CSV and TSV: where the header is, and which line a fault is on."""

import csv
import gzip
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ...core.errors import BadInput
from ..database import Database, file, text
from .decoding import decode

DELIMITERS = ",;\t|"
NEWLINE = r"\r\n?|\n"
HEADER_WITHIN = 50  # lines


@dataclass(frozen=True)
class CsvLayout:
    path: Path
    encoding: str
    plain: bool  # UTF-8 with one kind of line ending and no line of spaces, which DuckDB reads in place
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
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, **options)


def find_layout(path: Path, score: Callable[[Sequence[str]], int]) -> CsvLayout:
    """The header is the first line that scores best, by holding the columns that are wanted.

    DuckDB's own detection is not used, because it skips leading rows that it finds irregular.
    """
    with _open(path, "rb") as stream:
        head = stream.read(1 << 16).rstrip(bytes(range(128, 256)))  # not half a character
    start, encoding = decode(head, path)
    if not start.strip():
        raise BadInput(f"{path.name} is empty. It needs at least a header.")
    plain = encoding == "utf_8" and len(set(re.findall(NEWLINE, start.rstrip("\r")))) < 2
    plain = plain and not re.search(r"\n +\r?\n", start)
    candidates = [
        CsvLayout(path, encoding, plain, delimiter, number, [cell.strip() for cell in cells])
        for number, line in enumerate(re.split(NEWLINE, start)[:HEADER_WITHIN], 1)
        for delimiter in DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    return max(candidates, key=lambda layout: (score(layout.header), sum(map(bool, layout.header))))


def scan(database: Database, layout: CsvLayout) -> str:
    """SQL for the file's rows, as text in columns c0, c1, ... A row of another width is an error."""
    path = layout.path
    if not layout.plain:
        path = database.new_file(".csv")
        with (
            _open(layout.path, "rt", encoding=layout.encoding) as source,
            path.open("w", encoding="utf-8") as copy,
        ):
            copy.writelines("\n" if line.isspace() else line for line in source)
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(layout.header)))
    return f"""read_csv(
        {file(path)}, auto_detect = false, header = true, skip = {layout.header_line - 1},
        delim = {text(layout.delimiter)}, quote = '"', escape = '"', columns = {{{columns}}},
        compression = '{"gzip" if path.suffix.lower() == ".gz" else "none"}', hive_partitioning = false)"""
