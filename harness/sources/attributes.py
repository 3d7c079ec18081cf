"""Columns that describe patients: attributes, which methods see, and strata, which they do not.

A cell is read on its own, so a patient's codes are the same in any extract.
"""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.errors import BadInput
from .database import Database, name
from .events.tables import EventTable
from .parsing.amounts import NOT_AN_AMOUNT, amounts_of
from .parsing.dates import DateColumn, is_typed, read_dates
from .parsing.days import DateStyle
from .parsing.tables import InputTable
from .parsing.values import DistinctValues, bad_cell, distinct, identifier
from .patients import Stratum
from .settings import EventsSection

log = logging.getLogger(__name__)

EVENTS = EventsSection(patient="id", date="date", code=["code"], value="value", kind="attribute")
HOLDS_CODES = re.compile(r"(?i)(.*[\W_])?(id|cd|code|zip|zipcode|postcode)")  # by a column's name
TELLS_OF_DEATH = re.compile(
    r"(?i)(is_|bene_)?(dead|died|death|deceased|expired|alive)[ _]?(flag|ind|date|dt|time|datetime|year|age|cause)?"
    r"|(age|year|date|cause|place)[ _]?(at|of)[ _]?death|vital[ _]?status|.*expire_flag|dod(_.*)?"
)
IDENTIFIES = re.compile(
    r"(?i)(first|last|maiden|given|family|full|sur|patient)[ _]?name|first|last|maiden|ssn|mrn|passport|drivers"
    r"|address|phone|e-?mail|lat(itude)?|lon(gitude)?"
)
TOO_LATE = "it tells of what happened after the cut-off"
IDENTIFYING = 20  # so many categories, if nearly each patient has their own


@dataclass(frozen=True)
class PatientColumn:
    name: str  # as the study has it, in any case
    table: InputTable
    patient: str
    date: str | None = None  # the column that orders a patient's rows
    date_format: str | None = None
    changes: bool = False  # each row is known only from its date


def read_attribute(database: Database, source: PatientColumn) -> EventTable:
    """Text is a category, `attr:smoker=yes`, and a number is the value of `attr:bmi`.

    A single digit may be a flag, a category or a count, so it is both.
    """
    cells = _cells(database, source)
    numbers = _numbers(database, source, cells.values)
    categories = [
        _category(value) if number is None else f"{number + 0:.0f}" if number in range(10) else None
        for value, number in zip(cells.values, numbers, strict=True)
    ]
    rows = _first_rows(database, source, cells, [*map(_same, categories, numbers)], source.changes)
    prefix = f"attr:{_category(source.name)}"
    codes = [prefix, *(f"{prefix}={category}" for category in categories)]
    meanings = database.upload(
        place=range(len(numbers)),
        value=np.array(numbers, np.float32),
        category=[category is not None for category in categories],
    )
    events = f"""SELECT id, date, (place + 1)::VARCHAR AS code, NULL::FLOAT AS value
            FROM {rows} JOIN {meanings} USING (place) WHERE category
        UNION ALL SELECT id, date, '0', value FROM {rows} JOIN {meanings} USING (place) WHERE isfinite(value)"""
    _refuse_identifying(source, {*categories} - {None}, _patients_in(database, rows))
    table = InputTable(f'The attribute "{source.name}"', "", {}).derive(
        database, f"FROM {database.table(events)}"
    )
    return EventTable(table, EVENTS, lambda cell: codes[int(cell)], timeless=not source.changes)


def read_stratum(database: Database, source: PatientColumn) -> Stratum:
    """Each category goes by its commonest spelling."""
    cells = _cells(database, source)
    categories = list(map(_category, cells.values))
    rows = _first_rows(database, source, cells, categories)
    _refuse_identifying(source, set(categories), _patients_in(database, rows))
    counts = Counter(
        dict(
            database.rows(
                f"""SELECT cells.value, count(*) FROM {source.table.sql} source
                JOIN {cells.table} cells ON cells.raw = source.{name(source.name)} GROUP BY ALL ORDER BY 1"""
            )
        )
    )
    spelling = {_category(value): _tidy(value) for value, _ in reversed(counts.most_common())}
    return Stratum(rows, [spelling[category] for category in categories])


def _tidy(value: str) -> str:
    value = " ".join(unicodedata.normalize("NFC", value).split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", value)  # from a column of floats


def _category(value: str) -> str:
    return _tidy(value).casefold()


def _same(category: str | None, number: float | None) -> str:
    return repr(number) if category is None else category


def _cells(database: Database, source: PatientColumn) -> DistinctValues:
    if source.name.casefold() == source.patient.casefold() or IDENTIFIES.fullmatch(source.name):
        raise refusal(source, "it identifies patients")
    if TELLS_OF_DEATH.fullmatch(source.name):
        raise refusal(source, TOO_LATE)
    cells = distinct(database, source.table.sql, name(source.name))
    sample = cells.values[:: len(cells.values) // 20 + 1]
    if is_typed(source.table, source.name) or 2 * sum(map(_is_date, sample)) > len(sample):
        raise refusal(source, "it holds dates, which may lie after the cut-off. Give them as events")
    if not cells.values:
        log.warning(
            '%s: "%s" is empty for every patient.',
            source.table.label,
            source.name,
            extra={"wording": "An attribute or a stratum is empty for every patient."},
        )
    return cells


def _is_date(value: str) -> bool:
    for style in (DateStyle(day_first=True), DateStyle(month_first=True)):
        try:
            style.span(re.sub(r"[ T]\d\d?:\d\d.*", "", value))
        except ValueError:
            continue
        return not value[:8].isdigit() or value.startswith(("19", "20"))
    return False


def _numbers(database: Database, source: PatientColumn, values: Sequence[str]) -> list[float | None]:
    """None for a category, as is a number with a leading zero, or one in a column such as `state_code`."""
    if HOLDS_CODES.fullmatch(source.name):
        return [None] * len(values)
    numbers = amounts_of([unicodedata.normalize("NFKC", value) for value in values])
    for value, number in zip(values, numbers, strict=True):
        if number is None and amounts_of([value]) != [None]:  # 1,200 among both decimal marks
            raise bad_cell(database, source.table, source.name, value, NOT_AN_AMOUNT)
    return [
        None if re.fullmatch(r"0\d+", value) else number
        for value, number in zip(values, numbers, strict=True)
    ]


def _first_rows(
    database: Database,
    source: PatientColumn,
    cells: DistinctValues,
    meanings: Sequence[str],
    every: bool = False,
) -> str:
    """A table of id, date and place among the cells, from each patient's earliest row or from `every` one.

    A later row never fills a blank: it would show that the patient stayed on.
    """
    table, date = source.table, DateColumn("NULL")
    if source.date:
        date = read_dates(database, table, [source.date], source.date_format, vague=True)[source.date]
    first_of = {meaning: place for place, meaning in reversed(list(enumerate(meanings)))}
    places = cells.lookup(place=[first_of[meaning] for meaning in meanings])
    rows = database.table(
        f"""WITH rows AS (
            SELECT {identifier(f"source.{name(source.patient)}", table.type_of(source.patient))} AS id,
                DATE '1970-01-01' + {date.day("days")}::INTEGER AS date, cells.place
            FROM {table.sql} source {date.join("days")}
            LEFT JOIN {places} cells ON cells.raw = source.{name(source.name)})
        SELECT DISTINCT * FROM rows WHERE id IS NOT NULL
        QUALIFY place IS NOT NULL AND ({every} OR rank() OVER (PARTITION BY id ORDER BY date NULLS FIRST) = 1)"""
    )
    if not every:
        for (who,) in database.rows(
            f"SELECT id FROM {rows} GROUP BY id HAVING count(*) > 1 ORDER BY id LIMIT 1"
        ):
            raise BadInput(
                f'{table.label} has rows for patient "{who}" that disagree on {source.name}, and neither starts '
                'first. Correct one, or give what changes as events with system = "attr".'
            )
    return rows


def _patients_in(database: Database, rows: str) -> int:
    return database.rows(f"SELECT count(DISTINCT id) FROM {rows}")[0][0]


def _refuse_identifying(source: PatientColumn, categories: set[str | None], patients: int) -> None:
    if len(categories) >= max(IDENTIFYING, 0.9 * patients):
        raise refusal(source, "it differs for nearly every patient, and so identifies them")


def refusal(source: PatientColumn, cause: str) -> BadInput:
    return BadInput(f'{source.table.label}: "{source.name}" cannot be an attribute or a stratum, as {cause}.')
