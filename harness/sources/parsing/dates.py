"""Columns of dates, as days since 1970. A time and its zone never move the day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..database import Database, name
from .days import DAY_NUMBERS, EPOCH, DateStyle, are_calendar_numbers
from .tables import InputTable
from .values import bad_cell, distinct

TIME = r"[ T:,]+[0-9]{1,2}:[0-9]{2}.*$"
CLOCK = r"(?i)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:[.][0-9]+)?))? *([ap]m)?"
DAY_MS = 86_400_000


@dataclass(frozen=True)
class DateColumn:
    """How to get days from a column: `key` joins `lookup` on `raw`, or without one is the day itself."""

    key: str
    lookup: str | None = None

    def join(self, alias: str) -> str:
        return f"LEFT JOIN {self.lookup} {alias} ON {alias}.raw = {self.key}" if self.lookup else ""

    def day(self, alias: str, which: Literal["first", "middle", "last"] = "first") -> str:
        """They differ for a year or a month."""
        return f"{alias}.{which}" if self.lookup else self.key

    def short_year(self, alias: str) -> str:
        return f"{alias}.short_year" if self.lookup else "0"


def without_time(column: str) -> str:
    cell = f"{column}::VARCHAR"
    return f"CASE WHEN contains({cell}, ':') THEN regexp_replace({cell}, '{TIME}', '') ELSE {cell} END"


def time_of_day(table: InputTable, column: str) -> str:
    """SQL over `source` for the milliseconds since midnight, or NULL where no time is written."""
    cell = f"source.{name(column)}"
    if is_typed(table, column):
        return f"((epoch_ms({cell}::TIMESTAMP) % {DAY_MS} + {DAY_MS}) % {DAY_MS})::INTEGER"
    written = f"regexp_extract({cell}::VARCHAR, '{TIME}')"
    hour, minute, second, half = (f"regexp_extract({written}, '{CLOCK}', {group})" for group in (1, 2, 3, 4))
    hours = f"""CASE lower({half}) WHEN 'am' THEN {hour}::INTEGER % 12 WHEN 'pm' THEN {hour}::INTEGER % 12 + 12
        ELSE TRY_CAST({hour} AS INTEGER) END"""
    seconds = (
        f"({hours} * 60 + TRY_CAST({minute} AS INTEGER)) * 60 + coalesce(TRY_CAST({second} AS DOUBLE), 0)"
    )
    return f"(({seconds}) * 1000)::INTEGER"


def is_typed(table: InputTable, column: str) -> bool:
    return table.type_of(column).startswith(("DATE", "TIMESTAMP"))


def read_dates(
    database: Database,
    table: InputTable,
    columns: Sequence[str],
    date_format: str | None,
    vague: bool = False,
) -> dict[str, DateColumn]:
    """A table's date columns, which share one order of day and month. `vague` allows years and months."""
    dates, written = {}, {}
    for column in columns:
        cell = f"source.{name(column)}"
        if is_typed(table, column):
            dates[column] = DateColumn(f"({cell}::DATE - DATE '{EPOCH}')::INTEGER")
        else:
            key = cell if table.is_numeric(column) else without_time(cell)
            written[column] = key, distinct(database, f"{table.sql} source", key)

    shared = DateStyle.of([value for _, found in written.values() for value in found.values])
    for column, (key, found) in written.items():
        own_format = date_format or (table.day_numbers if table.is_numeric(column) else None)
        if own_format in DAY_NUMBERS and are_calendar_numbers(found.values, vague):
            own_format = None
        style, spans = replace(shared, date_format=own_format), []
        for value in found.values:
            try:
                spans.append(style.span(value, vague))
            except ValueError as problem:
                raise bad_cell(database, table, column, value, str(problem)) from None
        first, last, short = np.array(spans, int).reshape(-1, 3).T
        lookup = found.lookup(first=first, middle=(first + last) // 2, last=last, short_year=short)
        dates[column] = DateColumn(key, lookup)
    return dates
