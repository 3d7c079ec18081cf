"""An embedded DuckDB that stays on this machine and spills only to a private folder."""

import csv
import glob
import gzip
import os
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import BadInput

SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "preserve_insertion_order": True,
    "enable_external_file_cache": False,
    "memory_limit": f"{max(2000, 250 * (os.cpu_count() or 1))}MB",  # DuckDB's own; beyond it, it spills
}


def name(column: str) -> str:
    """A column's name, quoted for SQL."""
    return '"' + column.replace('"', '""') + '"'


def text(value: object) -> str:
    """A string literal, for views and table functions, which take no bound parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def file(path: Path) -> str:
    """A literal for one file, whatever its name: DuckDB reads a path as a pattern."""
    return text(glob.escape(str(path.absolute())))


@dataclass(frozen=True)
class Database:
    connection: duckdb.DuckDBPyConnection
    folder: Path
    serial: Iterator[int] = field(default_factory=count)

    def scratch(self, suffix: str) -> Path:
        return self.folder / f"{next(self.serial)}{suffix}"

    def run(self, sql: str) -> None:
        self.connection.execute(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def arrays(self, sql: str) -> list[NDArray]:
        """The columns of a result that has no NULL."""
        return list(self.connection.execute(sql).fetchnumpy().values())

    def types(self, sql: str) -> dict[str, str]:
        return {column: kind for column, kind, *_ in self.rows(f"DESCRIBE {sql}")}

    def table(self, sql: str) -> str:
        """Stores a result, and returns its name."""
        table = f"t{next(self.serial)}"
        self.run(f"CREATE TABLE {table} AS {sql}")
        return table

    def upload(self, **columns: ArrayLike) -> str:
        """Stores arrays of whole numbers as a table, and returns its name."""
        arrays = {column: np.ascontiguousarray(values, np.int32) for column, values in columns.items()}
        self.connection.register("upload", arrays)
        return self.table("FROM upload")

    @contextmanager
    def joins_as_written(self) -> Iterator[None]:
        """The right side of each join is held in memory. DuckDB's guess may pick the side with all the records."""
        self.run("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        yield
        self.run("RESET disabled_optimizers")

    def stage(self, sql: str) -> Path:
        """Streams a result to a private Parquet file, which is quick to read again."""
        path = self.scratch(".parquet")
        self.run(f"COPY ({sql}) TO {text(path)} (FORMAT parquet, PRESERVE_ORDER false)")
        return path


@contextmanager
def open_database() -> Iterator[Database]:
    with (
        tempfile.TemporaryDirectory(prefix="harness-") as folder,  # readable by its owner alone
        duckdb.connect(config=SETTINGS | {"temp_directory": folder}) as connection,
    ):
        connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        yield Database(connection, Path(folder))


@contextmanager
def reading(label: str) -> Iterator[None]:
    """Turns a library's complaint about a user's file or query into one line."""
    try:
        yield
    except (duckdb.Error, UnicodeError, EOFError, zlib.error, gzip.BadGzipFile, csv.Error) as error:
        lines = re.split(r"\n\s*(?:LINE \d|Possible)", str(error))[0].strip().splitlines()
        cause = ". ".join(line.strip()[:200].rstrip(".") for line in [*lines[:-1][:2], lines[-1]])
        cause = cause.removeprefix("Invalid Input Error: ")
        if "state machine" in cause:
            cause = "its line endings are mixed, or a quote is out of place. Save it again as CSV"
        raise BadInput(f"{label} cannot be read: {cause}.") from error
