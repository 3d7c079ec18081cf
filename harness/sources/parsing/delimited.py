"""CSV and TSV: where the header is, and which line a fault is on."""

import csv
import gzip
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import duckdb

from ...core.errors import BadInput
from ..database import Database, file, name, text
from .decoding import decode

DELIMITERS = ",;\t|"
QUOTE = '"'
NEWLINE = r"\r\n?|\n"
HEADER_WITHIN = 50  # lines
BLOCK = 1 << 16  # bytes


@dataclass(frozen=True)
class CsvLayout:
    path: Path
    encoding: str
    plain: bool  # UTF-8 with one kind of line ending and no line of spaces, which DuckDB reads in place
    delimiter: str
    header_line: int  # from 1
    header: Sequence[str]
    quoted: bool  # the header is, so whatever wrote the file knows how to quote

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """Each row under the header, with its line number. Slow: for messages only."""
        with open_file(self.path, "rt", encoding=self.encoding, errors="replace") as stream:
            for _ in range(self.header_line):
                next(stream)
            for number, line in enumerate(stream, self.header_line + 1):
                yield number, next(csv.reader([line], delimiter=self.delimiter), [])
                if QUOTE in line:  # which may be a stray one
                    yield number, line.split(self.delimiter)


def open_file(path: Path, mode: str, **options: Any) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, **options)


def _sample(stream: IO[bytes]) -> bytes:
    """The start of a file, and its first lines beyond ASCII, which alone can tell the encoding."""
    head = stream.read(BLOCK)
    if head.isascii():
        head += next((block for block in iter(lambda: stream.read(BLOCK), b"") if not block.isascii()), b"")
    return (head + stream.read(8)).rstrip(bytes(range(128, 256)))  # not half a character


def find_layout(path: Path, score: Callable[[Sequence[str]], int]) -> CsvLayout:
    """The header is the first line that scores best, by holding the columns that are wanted.

    DuckDB's own detection is not used, because it skips leading rows that it finds irregular.
    """
    with open_file(path, "rb") as stream:
        head = _sample(stream)
    start, encoding = decode(head, path)
    if not start.strip():
        raise BadInput(f"{path.name} is empty. It needs at least a header.")
    start = start[:BLOCK]
    plain = encoding == "utf_8" and len(set(re.findall(NEWLINE, start.rstrip("\r")))) < 2
    plain = plain and not re.search(r"\n +\r?\n", start)
    candidates = [
        CsvLayout(path, encoding, plain, delimiter, number, [cell.strip() for cell in cells], QUOTE in line)
        for number, line in enumerate(re.split(NEWLINE, start)[:HEADER_WITHIN], 1)
        for delimiter in DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    return max(candidates, key=lambda layout: (score(layout.header), sum(map(bool, layout.header))))


def stage_delimited(database: Database, layout: CsvLayout, columns: Sequence[str]) -> Path:
    """These columns, as text. A row of another width is an error.

    Where every line is a whole row, quotes cannot join lines, so a stray one swallows none.
    """
    path = layout.path
    if not layout.plain:
        path = database.new_file(".csv")
        with (
            open_file(layout.path, "rt", encoding=layout.encoding) as source,
            path.open("w", encoding="utf-8") as copy,
        ):
            copy.writelines("\n" if line.isspace() else line for line in source)
    cells = {column: f"c{layout.header.index(column)}" for column in columns}
    if not layout.quoted:
        with suppress(duckdb.InvalidInputException):
            unquoted = ", ".join(f"{_unquoted(cell)} AS {name(column)}" for column, cell in cells.items())
            return database.stage(f"SELECT {unquoted} FROM {_read_csv(path, layout, '')}")
    chosen = ", ".join(f"{cell} AS {name(column)}" for column, cell in cells.items())
    return database.stage(
        f"SELECT {chosen} FROM {_read_csv(path, layout, QUOTE)} WHERE {_no_row_swallowed(layout)}"
    )


def _no_row_swallowed(layout: CsvLayout) -> str:
    """SQL that fails on a quoted cell whose lines would each be a whole row, or of which one starts like a row."""

    def count(character: str, within: str) -> str:
        return f"(strlen({within}) - strlen(replace({within}, {text(character)}, '')))"

    delimiter, newline, last = layout.delimiter, "\n", len(layout.header) - 1
    cases = []
    for index, cell in enumerate(f"c{index}" for index in range(last + 1)):
        first_line = f"split_part({cell}, chr(10), 1)"
        message = f"'a stray quote joins whole rows. Remove the one before: ' || {first_line}"
        like_a_row = text(
            rf"\n[^\s{delimiter}]*\d[^\s{delimiter}]*([{delimiter}][^\n{delimiter}]*){{{max(index, 2)}}}"
        )
        cases.append(
            f"""WHEN contains({cell}, chr(10)) AND (regexp_matches({cell}, {like_a_row})
                OR {count(delimiter, first_line)} = {last - index}
                AND {count(delimiter, cell)} = {last} * {count(newline, cell)}) THEN error({message})"""
        )
    return f"CASE {' '.join(cases)} ELSE true END" if last else "true"


def _unquoted(cell: str) -> str:
    inner = f"""replace(regexp_replace({cell}, '^ *"(.*)" *$', '\\1'), '""', '"')"""
    return f"""CASE WHEN contains({cell}, '"') THEN nullif({inner}, '') ELSE nullif({cell}, '') END"""


def _read_csv(path: Path, layout: CsvLayout, quote: str) -> str:
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(layout.header)))
    # DuckDB lets a row end in extra cells that are NULL, which would hide that "5,4" has been cut in two.
    null = "" if quote else "\x01"
    return f"""read_csv(
        {file(path)}, auto_detect = false, header = true, skip = {layout.header_line - 1},
        delim = {text(layout.delimiter)}, quote = {text(quote)}, escape = {text(quote)}, columns = {{{columns}}},
        nullstr = {text(null)},
        compression = '{"gzip" if path.suffix.lower() == ".gz" else "none"}', hive_partitioning = false)"""
