"""One read-only transaction on a PostgreSQL server, through ADBC: its failures as messages, and Ctrl-C."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import SecretStr

from ...core.errors import BadInput
from .address import for_libpq, shown

T = TypeVar("T")

OPTIONS: dict[str, object] = {  # the address may set others. A server that vanishes is noticed in a minute
    "client_encoding": "UTF8",
    "fallback_application_name": "harness",
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
}
CONNECT_SECONDS = 20
CANCEL_SECONDS = 2
BEGIN = """BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL standard_conforming_strings = on; SET LOCAL DateStyle = ISO"""
LOST = r"server closed the connection|terminating connection|connection to server was lost|no connection to the server"
LOST += r"|could not (receive|send) data|SSL (SYSCALL|connection has been closed|error)|connection not open"
ADVICE = {
    "password": "Give the password in PGPASSWORD or ~/.pgpass.",
    "Connection refused": "Check the address, and that the server is running.",
    "permission denied": "Ask the database's owner to grant it.",
    "read-only transaction": "harness only reads.",
}


@dataclass
class Session:
    """The driver is called in other threads, as it does not return to Python on Ctrl-C."""

    label: str
    connection: Any = None  # None too while a call is being cancelled

    def begin(self) -> None:
        def run() -> None:
            with self.connection.cursor() as cursor:
                cursor.executescript(BEGIN)

        self.call(run, f"{self.label} cannot be read")

    def rows(self, sql: str, what: str | None = None) -> list[tuple[Any, ...]]:
        return self._read(
            sql, what, lambda batches: [*zip(*(c.to_pylist() for c in batches.read_all()), strict=True)]
        )

    def header(self, sql: str, what: str) -> list[str]:
        return self._read(sql, what, lambda batches: batches.read_all().column_names)

    def save(self, sql: str, path: Path, what: str) -> None:
        """Streams a result to a Parquet file."""
        import pyarrow.parquet

        def write(batches: Any) -> None:
            with (
                pyarrow.parquet.ParquetWriter(path, batches.schema, write_statistics=False) as writer,
                ThreadPoolExecutor(1) as thread,
            ):
                written = thread.submit(lambda: None)
                for batch in batches:  # one arrives while the last is written
                    written.result()
                    if self.connection is None:  # the server missed the call to cancel
                        break
                    written = thread.submit(writer.write_batch, batch)
                written.result()

        self._read(sql, what, write)

    def _read(self, sql: str, what: str | None, use: Callable[[Any], T]) -> T:
        def run() -> T:
            with self.connection.cursor() as cursor:
                return use(cursor.execute(sql).fetch_record_batch())

        return self.call(run, f"{what or self.label} cannot be read")

    def call(self, work: Callable[[], T], failure: str) -> T:
        from adbc_driver_manager import Error
        from pyarrow import ArrowException

        result = _in_thread(work)
        try:
            while not result.done():
                wait([result], 0.1)  # a wait without end can sleep through Ctrl-C
            return result.result()
        except (Error, OSError, ArrowException) as error:
            if getattr(error, "errno", None) or isinstance(error, MemoryError):  # this machine's own limits
                raise
            cause = _cause(str(error))
        finally:
            if not result.done():
                self._cancel(result)
        if self.connection and re.search(LOST, cause):
            raise BadInput(f"{failure}: the connection to {self.label} was lost ({cause}). Run again.")
        advice = next((advice for sign, advice in ADVICE.items() if sign in cause), "")
        raise BadInput(f"{failure}: {cause}. {advice}".strip())

    def _cancel(self, result: Future) -> None:
        connection, self.connection = self.connection, None
        if connection:
            _in_thread(connection.adbc_cancel)
            if wait([result], CANCEL_SECONDS).done:
                self.connection = connection


@contextmanager
def open_session(address: SecretStr) -> Iterator[Session]:
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise BadInput(
            "Reading PostgreSQL needs its driver: pip install 'risk-harness[postgresql]'."
        ) from None
    options = OPTIONS | ({} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": CONNECT_SECONDS})
    session = Session(shown(address))
    session.connection = session.call(
        lambda: dbapi.connect(for_libpq(address, options), autocommit=True),
        f"Cannot connect to {session.label}",
    )
    try:
        session.begin()
        yield session
    finally:
        if session.connection:
            session.connection.close()


def _in_thread(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's, this thread does not keep Python from ending."""
    result = Future[T]()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result


def _cause(message: str) -> str:
    """The server's or libpq's words, without the driver's, and without the query."""
    message = re.split(r"\n(?:LINE \d|CONTEXT|\s*Query was)|\. SQLSTATE|\n\t", message)[0]
    message = re.sub(
        r"(?s)\A.*?(?:ERROR:|FATAL:|port \d+ failed:(?! FATAL))|\A.*?\[libpq\][^:]*:", "", message
    )
    return " ".join(message.split())[:300].removeprefix("ERROR: ").rstrip(".")
