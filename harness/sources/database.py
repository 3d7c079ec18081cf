"""An embedded DuckDB that stays on this machine and spills only to a private folder."""

import glob
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..store import allowance
from ..store.scratch import scratch
from .failures import deferred_ctrl_c, machine_limits

THREAD_MB = 250  # what DuckDB needs for each thread, as it cannot spill all of a thread's work
SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "preserve_insertion_order": True,
    "enable_external_file_cache": False,
}


def name(column: str) -> str:
    """A column's name, quoted for SQL."""
    return '"' + column.replace('"', '""') + '"'


def text(value: object) -> str:
    """A string literal, for views and table functions, which take no bound parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def one_of(expression: str, values: Iterable[object]) -> str:
    """SQL for whether a value is among these."""
    listed = ", ".join(map(text, values))
    return f"coalesce({expression} IN ({listed}), false)" if listed else "false"


def file(path: Path) -> str:
    """A literal for one file, whatever its name: DuckDB reads a path as a pattern."""
    return text(glob.escape(str(path.absolute())))


@dataclass(frozen=True)
class Database:
    _connection: duckdb.DuckDBPyConnection
    folder: Path
    serial: Iterator[int] = field(default_factory=count)

    @contextmanager
    def connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """For one query and its result."""
        with machine_limits(self.folder), deferred_ctrl_c(self._connection.interrupt):
            yield self._connection

    def new_file(self, suffix: str) -> Path:
        return self.folder / f"{next(self.serial)}{suffix}"

    def run(self, sql: str) -> None:
        with self.connection() as connection:
            connection.execute(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self.connection() as connection:
            return connection.execute(sql).fetchall()

    def arrays(self, sql: str) -> list[NDArray]:
        """The columns of a result that has no NULL."""
        with self.connection() as connection:
            return list(connection.execute(sql).fetchnumpy().values())

    def types(self, sql: str) -> dict[str, str]:
        return {column: kind for column, kind, *_ in self.rows(f"DESCRIBE {sql}")}

    def table(self, sql: str) -> str:
        """Stores a result, and returns its name."""
        table = f"t{next(self.serial)}"
        self.run(f"CREATE TABLE {table} AS {sql}")
        return table

    def upload(self, **columns: ArrayLike) -> str:
        """Stores arrays as a table, and returns its name. They hold whole numbers, unless they are float32."""
        arrays = {
            column: np.ascontiguousarray(
                values, np.float32 if getattr(values, "dtype", "") == "f4" else np.int32
            )
            for column, values in columns.items()
        }
        with self.connection() as connection:
            connection.register("upload", arrays)
        return self.table("FROM upload")

    @contextmanager
    def joins_as_written(self) -> Iterator[None]:
        """The right side of each join is held in memory. DuckDB's guess may pick the side with all the records."""
        self.run("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        yield
        self.run("RESET disabled_optimizers")

    def stage(self, sql: str) -> Path:
        """Streams a result to a private Parquet file, which is quick to read again."""
        path = self.new_file(".parquet")
        self.run(f"COPY ({sql}) TO {text(path)} (FORMAT parquet, PRESERVE_ORDER false)")
        return path


@contextmanager
def open_database() -> Iterator[Database]:
    with scratch() as folder, machine_limits(folder), ExitStack() as stack:
        with deferred_ctrl_c():
            config = SETTINGS | _resources() | {"temp_directory": str(folder)}
            connection = stack.enter_context(duckdb.connect(config=config))
            connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        yield Database(connection, folder)


def _resources() -> dict[str, Any]:
    """DuckDB spills beyond its memory limit. Half of what is free is left for the histories."""
    cores, free_mb = allowance.cores(), allowance.memory() // 10**6
    megabytes = max(min(max(2000, THREAD_MB * cores), free_mb // 2), THREAD_MB)
    threads = min(cores, megabytes // THREAD_MB)
    return {"memory_limit": f"{megabytes}MB", "threads": threads, "async_threads": 4 * threads}
