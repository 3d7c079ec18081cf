"""One date as people write it, as days since 1970."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple, Self

import numpy as np

PAST, FUTURE = -4_000_000, 4_000_000  # before and after every date, and far from overflow
EPOCH = date(1970, 1, 1)

YEAR_FIRST = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:Z|[+-]\d\d:\d\d)?|(\d{4})(\d\d)(\d\d)(?:\.0+|T?\d{6}Z?)?"
)
YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})")
YEAR = re.compile(r"(\d{4})(?:\.0+)?")
MONTH = re.compile(r"(\d{4})[-/mM](\d\d?)|((?:19|2\d|99)\d\d)\.?(\d\d)(?:\.0+)?")
NUMBER = re.compile(r"-?\d+([.,]\d*)?")
DAY_NAMED = ("%d%b%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d%b%y", "%d %b %y")
MONTH_NAMED = ("%m %Y", "%b%Y", "%b %Y", "%B %Y", "%Y %b")
DAY_NUMBERS = {  # day 0, and the units in a day of a date with a time
    "excel": (date(1899, 12, 30), 1),
    "sas": (date(1960, 1, 1), 86_400),
    "stata": (date(1960, 1, 1), 86_400_000),
}


def day_of(when: date) -> int:
    return (when - EPOCH).days


def date_of(day: int) -> np.datetime64:
    return np.datetime64(int(day), "D")


def latest_today() -> int:
    """In any time zone."""
    return day_of(date.today()) + 1


class DaySpan(NamedTuple):
    """The first and last day that a value may mean."""

    first: int
    last: int
    short_year: bool = False  # it has two digits, and was put in the last century that is not in the future


@dataclass(frozen=True)
class DateStyle:
    """How one table writes its dates."""

    date_format: str | None = None
    day_first: bool = False
    month_first: bool = False

    @classmethod
    def of(cls, values: Sequence[str]) -> Self:
        parts = [match for value in values if (match := YEAR_LAST.fullmatch(value))]
        return cls(None, *(any(int(match[place]) > 12 for match in parts) for place in (1, 2)))

    def span(self, value: str, vague: bool = False) -> DaySpan:
        """With `vague`, a value may be a month or a year. A ValueError says what is wrong with it."""
        if self.date_format in DAY_NUMBERS and NUMBER.fullmatch(value):
            return _by_number(value, self.date_format or "")
        pattern = None if self.date_format in DAY_NUMBERS else self.date_format
        # The second is for a value whose time is gone.
        patterns = [pattern, re.sub(r"[ T:,]*%-?[HI].*", "", pattern)] if pattern else []
        # These come first, as strptime would read 201211 by %Y%m%d as 1 January.
        if vague and not ("%y" in (pattern or "") and value.isdigit()):
            if match := YEAR.fullmatch(value):
                return _months(int(match[1]), 1, 12)
            if (match := MONTH.fullmatch(value)) and 1 <= int(match[2] or match[4]) <= 12:
                return _months(int(match[1] or match[3]), int(match[2] or match[4]))
        if span := _by_patterns(re.sub(r"^(\d+)\.0+$", r"\1", value), patterns) or _by_patterns(
            value, patterns
        ):
            return span
        if vague and (span := _by_patterns(re.sub(r"[-/,. ]+", " ", value), MONTH_NAMED)):
            return span
        iso = re.fullmatch(r"\d{4}-\d\d-\d\d", value) and not (pattern or "").startswith("%Y-%d")
        if pattern and not iso:
            raise ValueError(f'does not fit date_format = "{pattern}"')
        return self._by_look(value)

    def _by_look(self, value: str) -> DaySpan:
        if match := YEAR_FIRST.fullmatch(value):
            return _day(*map(int, filter(None, match.groups())))
        if match := YEAR_LAST.fullmatch(value):
            one, two, year = map(int, match.groups())
            if self.day_first and self.month_first:
                raise ValueError(
                    "is among dates of which some put the day first and some the month. Correct them"
                )
            if not (self.day_first or self.month_first or one == two):
                raise ValueError('may be day or month first. Set date_format = "%d/%m/%Y" or "%m/%d/%Y"')
            return _day(year, two, one) if self.day_first else _day(year, one, two)
        if span := _by_patterns(re.sub(r"[-/,. ]+", " ", value), DAY_NAMED):
            return span
        if NUMBER.fullmatch(value):
            raise ValueError(
                'is not a date. If it counts days, set date_format = "excel" (from 1900), "sas" or "stata" (from 1960)'
            )
        raise ValueError('is not a date that can be read. Correct it, or set date_format, such as "%d/%m/%y"')


def are_calendar_numbers(values: Sequence[str], vague: bool) -> bool:
    """Whether all are like 20080304, or like 200803 and 2008, and so count no days."""
    shape = r"(1[89]|2[01]|99)\d\d" + (r"(\d\d){0,2}" if vague else r"\d{4}") + r"(\.0+)?"
    return all(re.fullmatch(shape, value) for value in values)


def _by_number(value: str, program: str) -> DaySpan:
    origin, units = DAY_NUMBERS[program]
    number = float(value.replace(",", "."))
    days = number // units if abs(number) >= 1e8 else number // 1
    if not day_of(date.min) <= (day := day_of(origin) + days) <= day_of(date.max):
        raise ValueError(f"is not a day number of {program}. Correct it, or date_format")
    return DaySpan(int(day), int(day))


def _by_patterns(value: str, patterns: Sequence[str]) -> DaySpan | None:
    for pattern in (pattern.replace("%-", "%") for pattern in patterns):
        with suppress(ValueError, re.error):
            when, short = datetime.strptime(value, pattern).date(), "%y" in pattern
            if short and day_of(when) > latest_today():
                when = when.replace(year=when.year - 100)
            if re.search("%[djxc]", pattern):
                return DaySpan(day_of(when), day_of(when), short)
            whole = _months(when.year, when.month, None if re.search("%[mbB]", pattern) else 12)
            return whole._replace(short_year=short)
    return None


def _months(year: int, first: int, last: int | None = None) -> DaySpan:
    last = last or first
    return DaySpan(_day(year, first, 1).first, _day(year, last, calendar.monthrange(year, last)[1]).first)


def _day(year: int, month: int, day: int) -> DaySpan:
    try:
        number = day_of(date(year, month, day))
    except ValueError:
        raise ValueError("is not a day of the calendar. Correct it, or leave it empty") from None
    return DaySpan(number, number)
