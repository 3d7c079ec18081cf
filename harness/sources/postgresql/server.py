"""Tables of a PostgreSQL database, streamed from one read-only snapshot into the Parquet files that CSV becomes."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from pydantic import SecretStr

from ...core.errors import BadInput, suggest
from ..database import Database, name, text
from ..parsing.tables import InputTable, choose_columns, parquet, with_columns
from .session import Session, open_session

log = logging.getLogger(__name__)

INTEGERS = ("smallint", "integer", "bigint")
AS_THEY_ARE = (*INTEGERS, "real", "double precision", "text", "character varying")
TIMES = {"date": "date", "timestamp without time zone": "timestamp", "timestamp with time zone": "timestamp"}
PART = r'"(?:[^"]|"")+"|[^".]+'  # of a name such as cdm."Person"
Among = tuple[str, str]  # a column, and a local table whose `id`s are the only values of it that are wanted


class Relation(NamedTuple):
    """A table or a view."""

    schema: str
    name: str

    @property
    def sql(self) -> str:
        return f"{name(self.schema)}.{name(self.name)}"


@dataclass(frozen=True)
class Server:
    session: Session
    database: Database
    schemas: Sequence[str]  # where a bare name is looked for, in order
    relations: Sequence[Relation]

    @property
    def label(self) -> str:
        return f"{self.session.label} (schema {', '.join(self.schemas) or 'none'})"

    def find(self, pattern: str) -> list[Relation]:
        """Those of this name, in any case, in the first schema that has one."""
        *schema, pattern = _name_parts(pattern)
        for one in [_schema(self, schema[-1])] if schema else self.schemas:
            tables = [relation.name for relation in self.relations if relation.schema == one]
            if found := _alike(pattern, tables):
                return [Relation(one, table) for table in found]
        return []

    def table(
        self, pattern: str, columns: Sequence[str], optional: Sequence[str] = (), among: Among | None = None
    ) -> InputTable:
        if not (found := self.find(pattern)):
            raise self.no_table(pattern)
        if found[1:]:
            names = ", ".join(relation.name for relation in found)
            raise BadInput(
                f'{self.label} has several tables like "{pattern}": {names}. Name one, or use sql.'
            )
        [relation] = found
        label = f"The table {relation.schema}.{relation.name}"
        # From the catalogue, as a user may be allowed to read some columns only.
        header = self.session.rows(
            f"""SELECT attname::text FROM pg_attribute
            WHERE attrelid = {text(relation.sql)}::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum""",
            label,
        )
        if not header:  # it is newer than the snapshot
            raise _rewritten(self.session, relation.name)
        chosen = choose_columns([column for (column,) in header], columns, optional, label)
        return with_columns(
            self.database, self._download(relation.sql, label, chosen, among), columns, optional
        )

    def query(self, sql: str, columns: Sequence[str], label: str) -> InputTable:
        source = "(" + re.sub(r";(\s|--[^\n']*$)*\Z", "", sql, flags=re.MULTILINE) + "\n)"
        header = self.session.header(f"SELECT * FROM {source} source LIMIT 0", label)
        chosen = choose_columns(header, columns, (), label)
        return with_columns(self.database, self._download(source, label, chosen, None), columns, ())

    def _download(self, source: str, label: str, columns: Sequence[str], among: Among | None) -> InputTable:
        log.info("Reading %s", label[0].lower() + label[1:])
        # coalesce turns a domain into the type that it is based on.
        typed = ", ".join(f"pg_typeof(coalesce({name(column)}, NULL))::text" for column in columns)
        [types] = self.session.rows(
            f"""SELECT {typed} FROM (SELECT) one
            LEFT JOIN (SELECT {", ".join(map(name, columns))} FROM {source} source LIMIT 0) none_ ON true""",
            label,
        )
        cells, where = [], "true"
        for column, kind in zip(columns, types, strict=True):
            cells.append(f"{_cell(name(column), kind)} AS {name(column)}")
            if among and among[0] == column.casefold() and kind in (*INTEGERS, "numeric"):
                [(ids,)] = self.database.rows(f"SELECT string_agg(DISTINCT id::BIGINT, ',') FROM {among[1]}")
                where = f"{name(column)} = ANY('{{{ids or ''}}}'::bigint[])"
        path = self.database.new_file(".parquet")
        self.session.save(f"SELECT {', '.join(cells)} FROM {source} source WHERE {where}", path, label)
        return InputTable(label, parquet([path]), {})

    def no_table(self, pattern: str) -> BadInput:
        table = _name_parts(pattern)[-1]
        elsewhere = [relation.schema for relation in self.relations if _alike(table, [relation.name])]
        near = [relation.name for relation in self.relations if relation.schema in self.schemas]
        advice = (
            f'The schema "{elsewhere[0]}" has one: set source.schema.' if elsewhere else suggest(table, near)
        )
        return BadInput(f'{self.label} has no table "{pattern}". {advice}')


@contextmanager
def open_server(database: Database, address: SecretStr, schemas: Sequence[str]) -> Iterator[Server]:
    """With no schemas, those of the user's search_path."""
    with open_session(address) as session:
        relations = session.rows(
            """SELECT nspname::text, relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_|^information_schema$' ORDER BY 1, 2"""
        )
        server = Server(session, database, [], [Relation(*relation) for relation in relations])
        if schemas := [_schema(server, part) for one in schemas for part in _name_parts(one)[-1:]]:
            session.rows(f"SELECT set_config('search_path', {text(', '.join(map(name, schemas)))}, true)")
        schemas = schemas or [one for (one,) in session.rows("SELECT unnest(current_schemas(false))::text")]
        yield replace(server, schemas=schemas)
        _refuse_rewritten(session)


def _schema(server: Server, wanted: str) -> str:
    known = list(dict.fromkeys(relation.schema for relation in server.relations))
    if len(found := _alike(wanted, known)) != 1:
        raise BadInput(
            f'{server.session.label} has no schema "{wanted}" with tables. {suggest(wanted, known)}'
        )
    return found[0]


def _name_parts(written: str) -> list[str]:
    parts = re.findall(PART, written) or [written]
    return [part[1:-1].replace('""', '"') if re.fullmatch('".+"', part) else part for part in parts]


def _alike(pattern: str, names: Sequence[str]) -> list[str]:
    return (
        [pattern] if pattern in names else [one for one in names if fnmatchcase(one.lower(), pattern.lower())]
    )


def _cell(column: str, kind: str) -> str:
    """As an export to CSV would have it: a zoned time in the session's zone, and a NUMERIC with all its digits."""
    if kind in TIMES:  # the driver overflows on infinity
        return f"""CASE WHEN {column} > '9999-12-31' THEN '9999-12-31' WHEN {column} < '0001-01-01' THEN '0001-01-01'
            ELSE {column}::{TIMES[kind]} END"""
    return column if kind in AS_THEY_ARE else f"{column}::text{'[]' if kind.endswith('[]') else ''}"


def _refuse_rewritten(session: Session) -> None:
    """A snapshot does not hold against TRUNCATE or DROP: a table that was loaded anew looks empty from it."""
    for (table,) in session.rows(
        """SELECT relation::regclass::text FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation
        WHERE pid = pg_backend_pid() AND locktype = 'relation'
            AND (c.oid IS NULL OR relfilenode NOT IN (0, pg_relation_filenode(relation)))
            AND coalesce(relkind, 'r') <> 'i' ORDER BY relation LIMIT 1"""
    ):
        raise _rewritten(session, table)


def _rewritten(session: Session, table: str) -> BadInput:
    return BadInput(f"The table {table} was rewritten while {session.label} was being read. Run again.")
