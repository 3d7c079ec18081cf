"""Any file, set of files or query as one relation, with the columns that were asked for."""

import glob
import logging
import os
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ...core.errors import BadInput, suggest
from ..database import Database, file, name, open_database, text
from ..failures import reading
from .delimited import CsvLayout, find_layout
from .pandas_frames import stage_frame
from .small_files import by_first_line, stage_together
from .statistical import STATISTICAL, stage_statistical

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

PARQUET = (".parquet", ".pq", ".parq")
TEXT = (".csv", ".tsv", ".txt", ".gz")
SUFFIXES = (*PARQUET, *STATISTICAL, *TEXT)
ZONED = "TIMESTAMP WITH TIME ZONE"
NUMERIC = ("INT", "FLOAT", "DOUBLE", "DECIMAL")


@dataclass(frozen=True)
class InputTable:
    label: str  # what messages call it
    sql: str  # goes after FROM, and is cheap to read again
    types: Mapping[str, str]
    origins: Sequence[CsvLayout | Path] = ()  # the text and Parquet files behind it
    day_numbers: str | None = None  # the date_format of numbers, where the kind of file settles it

    def find(self, *patterns: str) -> list[str]:
        return _matching(list(self.types), patterns)

    def type_of(self, column: str) -> str:
        return self.types[self.find(column)[0]]

    def is_numeric(self, column: str) -> bool:
        return any(word in self.type_of(column) for word in NUMERIC)

    def derive(self, database: Database, sql: str) -> Self:
        """A query over this table, which messages still trace to its files."""
        with reading(self.label):
            return replace(self, sql=f"({sql})", types=database.types(sql))

    def stage(self, database: Database, sql: str) -> Self:
        """As `derive`, for a query that is too slow to run again and again."""
        with reading(self.label):
            return self.derive(database, f"FROM {parquet([database.stage(sql)])}")

    def locate(self, database: Database, column: str, value: str) -> str:
        """The file and line where a column first holds a value, with or without a time after it."""
        for origin in self.origins:
            if isinstance(origin, CsvLayout):
                for found in _matching(origin.header, [column]):
                    index = origin.header.index(found)
                    for line, cells in origin.lines():
                        if cells[index:] and _holds(cells[index], value):
                            return f"{origin.path.name}, line {line}"
            elif _matching(list(database.types(f"FROM {parquet([origin])}")), [column]):
                [(row,)] = database.rows(
                    f"""SELECT min(file_row_number) FROM read_parquet({file(origin)}, file_row_number = true)
                    WHERE starts_with({name(column)}::VARCHAR, {text(value)})"""
                )
                if row is not None:
                    return f"{origin.name}, row {row + 1}"
        return self.label


def _holds(cell: str, value: str) -> bool:
    cell, value = cell.strip(), value.strip()
    return cell == value or (":" in cell and cell.startswith(value))


def read_table(path: str | Path, columns: Sequence[str]) -> "pd.DataFrame":
    """These columns of a file as text, whatever the case of its header. An empty cell is missing."""
    with open_database() as database:
        table = open_table(database, find_files(Path(), str(path)), columns)
        chosen = ", ".join(f"{name(column)}::VARCHAR AS {name(column)}" for column in columns)
        with reading(table.label), database.connection() as connection:
            return connection.execute(f"SELECT {chosen} FROM {table.sql}").df()


def find_files(folder: Path, pattern: str) -> list[Path]:
    """A file, the tables in a folder, or the files that match a pattern, relative to `folder`."""
    path = folder / at_home(pattern)
    if path.is_dir():
        paths = [found for found in path.rglob("[!._]*") if is_table(found)]
    elif path.exists():
        paths = [path]
    else:
        matches = glob.glob(str(at_home(pattern)), root_dir=folder, recursive=True)  # noqa: PTH207
        paths = [folder / match for match in matches if (folder / match).is_file()]
    if not paths:
        near = [found.name for found in path.parent.iterdir()] if path.parent.is_dir() else []
        raise BadInput(f"No file matches {path}. {suggest(path.name, near) if near else 'Check the path.'}")
    return sorted(paths)


def at_home(path: str) -> Path:
    """With `~` expanded. That of an unknown user stays, to be reported as a path that is not there."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.is_file()


def parquet(paths: Sequence[Path]) -> str:
    return f"read_parquet([{', '.join(map(file, paths))}], union_by_name = true, hive_partitioning = false)"


def open_table(
    database: Database, paths: Sequence[Path], columns: Sequence[str], optional: Sequence[str] = ()
) -> InputTable:
    """Parquet is read in place. Other files are read once, into Parquet files of the wanted columns.

    A column may be a pattern such as `dx*`. An optional column that no file has is NULL.
    """
    stored: dict[str, list[Path]] = defaultdict(list)  # by the SQL for their columns
    origins: list[CsvLayout | Path] = []
    groups = deque(by_first_line(paths, lambda path: path.suffix.lower() not in (*PARQUET, *STATISTICAL)))
    while groups:
        path, *alike = group = groups.popleft()
        log.info("Reading %s", path.name, extra={"done": len(origins), "total": len(paths)})
        suffix = path.suffix.lower()
        choose = partial(choose_columns, columns=columns, optional=optional, label=path.name)
        with reading(path.name):
            if suffix in PARQUET:
                types = database.types(f"FROM {parquet([path])}")
                zoned = [column for column in choose(list(types)) if types[column] == ZONED]
                stored[_in_own_zones(path, zoned)].append(path)
                origins.append(path)
            elif suffix in STATISTICAL:
                stored["*"] += stage_statistical(database, path, choose)
            else:
                layout = find_layout(path, lambda header: sum(bool(_matching(header, [c])) for c in columns))
                if staged := stage_together(database, layout, alike, choose(layout.header)):
                    stored["*"].append(staged)
                    origins += [replace(layout, path=one) for one in group]
                else:
                    groups.extendleft([one] for one in reversed(group))
    label = paths[0].name + (f" (with {len(paths) - 1} more)" if paths[1:] else "")
    day_numbers = next((STATISTICAL.get(path.suffix.lower()) for path in paths), None)
    sql = " UNION ALL BY NAME ".join(f"SELECT {cells} FROM {parquet(own)}" for cells, own in stored.items())
    return with_columns(database, InputTable(label, f"({sql})", {}, origins, day_numbers), columns, optional)


def _in_own_zones(path: Path, zoned: Sequence[str]) -> str:
    """SQL for a file's columns, with times as they were written. Parquet stores them in UTC, beside their zone."""
    if not zoned:
        return "*"
    import pyarrow.parquet

    zones = {field.name: getattr(field.type, "tz", None) for field in pyarrow.parquet.read_schema(path)}

    def local(column: str) -> str:
        zone = zones.get(column) or "UTC"
        if zone[0] in "+-":
            return f"{name(column)}::TIMESTAMP + INTERVAL {text(zone.lstrip('+'))}"
        return f"timezone({text(zone)}, {name(column)})"

    return f"* REPLACE ({', '.join(f'{local(column)} AS {name(column)}' for column in zoned)})"


def open_frame(
    database: Database,
    frame: "pd.DataFrame",
    label: str,
    columns: Sequence[str],
    optional: Sequence[str] = (),
) -> InputTable:
    if levels := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.rename(columns=lambda column: str(column).strip())
    with reading(label):
        stored = stage_frame(database, frame[choose_columns(list(frame.columns), columns, optional, label)])
    return with_columns(database, InputTable(label, parquet([stored]), {}), columns, optional)


def with_columns(
    database: Database, table: InputTable, columns: Sequence[str], optional: Sequence[str]
) -> InputTable:
    """Only these columns. An optional one that the table lacks is NULL."""
    with reading(table.label):
        header = list(database.types(f"FROM {table.sql}"))
    absent = [column for column in optional if "*" not in column and not _matching(header, [column])]
    cells = ", ".join(
        [*map(name, _matching(header, [*columns, *optional]))]
        + [f"NULL::VARCHAR AS {name(column)}" for column in absent]
    )
    return table.derive(database, f"SELECT {cells} FROM {table.sql}")


def open_query(database: Database, sql: str, folder: Path, columns: Sequence[str], label: str) -> InputTable:
    """Runs a user's SELECT once. File names in it are relative to `folder`."""
    log.info("Running %s", label)
    with reading(label):
        with database.connection() as connection:
            statements = connection.extract_statements(sql)
        if [statement.type.name for statement in statements] != ["SELECT"]:
            raise BadInput(f"{label} must be one SELECT statement.")
        with chdir(folder):
            database.run(f"CREATE OR REPLACE VIEW query AS {sql}")
            chosen = choose_columns(list(database.types("FROM query")), columns, (), label)
            stored = database.stage(f"SELECT {', '.join(map(name, chosen))} FROM query")
    return InputTable(label, "", {}).derive(database, f"FROM {parquet([stored])}")


def _matching(header: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """A name that is in the header is never read as a pattern."""
    found = []
    for pattern in map(str.casefold, patterns):
        exact = [column for column in header if column.casefold() == pattern]
        found += exact or [column for column in header if fnmatchcase(column.casefold(), pattern)]
    return list(dict.fromkeys(found))


def choose_columns(
    header: Sequence[str], columns: Sequence[str], optional: Sequence[str], label: str
) -> list[str]:
    for column in columns:
        if not _matching(header, [column]):
            raise BadInput(f'{label} has no column "{column}". {suggest(column, header)}')
    chosen = _matching(header, [*columns, *optional])
    folded = [column.casefold() for column in header]
    for column in chosen:
        if folded.count(column.casefold()) > 1:
            raise BadInput(f'{label} has two columns called "{column}". Rename one.')
    return chosen
