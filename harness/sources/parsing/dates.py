"""Dates as people write them, as days since 1970. A time and its zone never move the day."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np

from ..database import Database, name, text
from .tables import InputTable
from .values import bad_cell, distinct

PAST, FUTURE = -4_000_000, 4_000_000  # before and after every date, and far from overflow
EPOCH = date(1970, 1, 1)

TIME = r"[ T:,]+[0-9]{1,2}:[0-9]{2}.*$"
YEAR_FIRST = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:Z|[+-]\d\d:\d\d)?|(\d{4})(\d\d)(\d\d)(?:\.0+|T?\d{6}Z?)?"
)
YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})")
YEAR_OR_MONTH = re.compile(r"(\d{4})(?:\.0+|-(\d\d?))?")
MONTH_NAMED = ("%d%b%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d")


def day_of(when: date) -> int:
    return (when - EPOCH).days


def date_of(day: int) -> np.datetime64:
    return np.datetime64(int(day), "D")


@dataclass(frozen=True)
class DateColumn:
    """How to get days from a column: `key` joins `lookup` on `raw`, or without one is the day itself."""

    key: str
    lookup: str | None = None

    def join(self, alias: str) -> str:
        return f"LEFT JOIN {self.lookup} {alias} ON {alias}.raw = {self.key}" if self.lookup else ""

    def day(self, alias: str, which: str = "middle") -> str:
        """A year or a month has a `first` and a `middle` day."""
        return f"{alias}.{which}" if self.lookup else self.key


def without_time(column: str) -> str:
    cell = f"{column}::VARCHAR"
    return f"CASE WHEN contains({cell}, ':') THEN regexp_replace({cell}, '{TIME}', '') ELSE {cell} END"


def is_typed(table: InputTable, column: str) -> bool:
    return table.type_of(column).startswith(("DATE", "TIMESTAMP"))


def read_dates(
    database: Database,
    table: InputTable,
    columns: Sequence[str],
    date_format: str | None,
    birth: str | None = None,
) -> dict[str, DateColumn]:
    """A table's date columns, which share one order of day and month. Only `birth` may be a year or a month."""
    dates, written = {}, {}
    for column in columns:
        cell = f"source.{name(column)}"
        if is_typed(table, column):
            day = f"{_local(table, column, cell)}::DATE"
            dates[column] = DateColumn(f"({day} - DATE '{EPOCH}')::INTEGER")
        else:
            key = cell if table.is_numeric(column) else without_time(cell)
            written[column] = key, distinct(database, f"{table.sql} source", key)

    parts = [YEAR_LAST.fullmatch(value) for _, found in written.values() for value in found.values]
    day_first, month_first = (any(match and int(match[place]) > 12 for match in parts) for place in (1, 2))
    for column, (key, found) in written.items():
        spans = []
        for value in found.values:
            try:
                spans.append(_span(value, date_format, day_first, month_first, column == birth))
            except ValueError as problem:
                raise bad_cell(database, table, column, value, str(problem)) from None
        first, last = np.reshape(spans, (-1, 2)).T
        dates[column] = DateColumn(key, found.lookup(first=first, middle=(first + last) // 2))
    return dates


def _local(table: InputTable, column: str, cell: str) -> str:
    """Parquet stores a zoned time in UTC, and keeps the zone that it was written in beside it."""
    if "TIME ZONE" not in table.type_of(column):
        return cell
    import pyarrow.parquet

    for path in [origin for origin in table.origins if isinstance(origin, Path)][:1]:
        for field in pyarrow.parquet.read_schema(path):
            if field.name.casefold() == column.casefold() and (zone := getattr(field.type, "tz", None)):
                if zone[0] in "+-":
                    return f"({cell} + INTERVAL {text(zone.lstrip('+'))})"
                return f"timezone({text(zone)}, {cell})"
    return cell


def _span(
    value: str, date_format: str | None, day_first: bool, month_first: bool, vague: bool
) -> tuple[int, int]:
    """The first and last day that a value may mean. The error says what is wrong with it."""
    if vague and (match := YEAR_OR_MONTH.fullmatch(value)) and int(match[2] or 1) in range(1, 13):
        year, month = int(match[1]), int(match[2] or 12)
        first = _date(year, match[2] or 1, 1)
        return day_of(first), day_of(date(year, month, calendar.monthrange(year, month)[1]))
    day = day_of(_by_format(value, date_format) if date_format else _by_look(value, day_first, month_first))
    return day, day


def _by_format(value: str, date_format: str) -> date:
    for pattern in (date_format, re.sub(r"[ T:,]*%-?[HI].*", "", date_format)):  # the time may be gone
        with suppress(ValueError, re.error):
            return datetime.strptime(value, pattern.replace("%-", "%")).date()
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value) and not date_format.startswith("%Y"):
        return _date(*value.split("-"))
    raise ValueError(f'does not fit date_format = "{date_format}"')


def _by_look(value: str, day_first: bool, month_first: bool) -> date:
    if match := YEAR_FIRST.fullmatch(value):
        return _date(*filter(None, match.groups()))
    if match := YEAR_LAST.fullmatch(value):
        one, two, year = map(int, match.groups())
        if day_first and month_first:
            raise ValueError(
                "is among dates of which some put the day first and some the month. Correct them"
            )
        if not (day_first or month_first or one == two):
            raise ValueError('may be day or month first. Set date_format = "%d/%m/%Y" or "%m/%d/%Y"')
        return _date(year, two, one) if day_first else _date(year, one, two)
    for pattern in MONTH_NAMED:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/,. ]+", " ", value), pattern).date()
    raise ValueError('is not a date that can be read. Correct it, or set date_format, such as "%d/%m/%y"')


def _date(*parts: int | str) -> date:
    try:
        return date(*map(int, parts))
    except ValueError:
        raise ValueError("is not a day of the calendar. Correct it, or leave it empty") from None
