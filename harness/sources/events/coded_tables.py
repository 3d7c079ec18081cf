"""A table of events whose cells have been read, and its scan."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ...codes.cells import NoCode
from ..database import Database, name
from ..parsing.amounts import read_amounts
from ..parsing.dates import read_dates
from ..parsing.tables import InputTable
from ..parsing.values import identifier, refuse_rounded
from ..patients import Patients
from .code_columns import CodeColumn, Term, read_code_column
from .measurements import Form, ValueColumn, read_values
from .names import read_names
from .reversals import with_reversals
from .scans import (
    AFTER_TODAY,
    BLANK,
    DATE_FAULTS,
    NO_CODE,
    NO_CODE_NUMBERS,
    NO_DISCHARGE,
    NOT_A_CODE,
    ORPHAN,
    RULED_OUT,
    Scan,
)
from .stays import stay_id
from .tables import EventTable, LongTable, one_code_a_row

log = logging.getLogger(__name__)

LONGEST_SUPPLY = 3660  # days. An end later than this stands for none


class Meaning(NamedTuple):
    place: int  # of the cell of codes
    form: int
    term: Term | None  # with a fault, what the cell is likely to mean
    fault: str | None = None


@dataclass(frozen=True)
class CodedTable:
    source: EventTable
    long: LongTable
    column: CodeColumn
    values: ValueColumn
    meanings: Sequence[Meaning]
    names: Mapping[str, str]


def read_coded(database: Database, source: EventTable, timed: bool) -> CodedTable:
    log.info("Finding the codes in %s", source.table.label)
    long = one_code_a_row(database, source, timed)
    column = read_code_column(database, source, long)
    values = read_values(database, source, long, column)
    described = read_names(database, source, long, column)
    meanings, names = [], dict[str, str]()
    for place, own in enumerate(column.meanings):
        for (number, form), bare in product(values.forms.get(place, {0: Form()}).items(), own):
            if isinstance(bare, NoCode):
                fault = RULED_OUT if bare is NoCode.RULED_OUT else NOT_A_CODE
                meanings.append(Meaning(place, number, column.likely.get(place), fault))
                continue
            meanings.append(Meaning(place, number, term := form.term(bare)))
            if place in described:
                names.setdefault(term.code, form.name(described[place]))
    return CodedTable(source, long, column, values, meanings, names)


def scan_of(
    database: Database, coded: CodedTable, patients: Patients, numbers: Mapping[Term, tuple[int, int]]
) -> Scan:
    """`numbers` has each term's code and its own index. The scan's `patients` lack born and died."""
    source, long, values = coded.source, coded.long, coded.values
    table, columns = long.table, source.columns
    dates = read_dates(database, table, [columns.date, *filter(None, [source.until])], columns.date_format)
    day, joins = dates[columns.date].day("days"), [dates[columns.date].join("days"), *values.joins]
    amounts = []
    if columns.amount:
        amount, join = read_amounts(database, table, columns.amount)
        amounts.append(f"nullif({amount}, 0)" if source.until else amount)
        joins.append(join)
    if source.until:
        length = f"{dates[source.until].day('ends')} - {day} + 1"
        amounts.append(f"CASE WHEN {length} BETWEEN 1 AND {LONGEST_SUPPLY} THEN {length} END")
        joins.append(dates[source.until].join("ends"))

    faults = {BLANK, ORPHAN, *DATE_FAULTS} - {AFTER_TODAY, NO_DISCHARGE}
    faults |= {meaning.fault for meaning in coded.meanings if meaning.fault}
    scan = Scan(
        f"""SELECT source.{name(columns.patient)} AS raw_patient, source.{name(long.code)} AS raw_code,
            {0 if source.timeless else day} AS day, {long.time} AS time,
            {0 if source.timeless else day} AS own_day,
            coalesce({", ".join([*amounts, "1"])})::FLOAT AS amount,
            {values.value} AS value, {values.form or 0} AS form,
            {columns.outcome_weight} AS weight, {stay_id(table, source.stay)} AS stay
        FROM {table.sql} source {" ".join(joins)}""",
        _patients(database, table, columns.patient, patients),
        _codes(database, coded, numbers),
        [],
        several_a_cell=any(own[1:] for own in coded.column.meanings),
        code_key="raw_code, form" if values.form else "raw_code",
    ).with_faults(*faults, *[NO_CODE] * (not coded.column.cells.complete))
    return with_reversals(database, scan) if columns.amount else scan


def _patients(database: Database, table: InputTable, column: str, patients: Patients) -> str:
    if "INT" in (kind := table.type_of(column)):
        ids = f"(SELECT *, TRY_CAST(id AS {kind}) AS raw FROM {patients.table}) WHERE raw::VARCHAR = id"
    else:
        raw = database.table(f"SELECT DISTINCT {name(column)} AS raw FROM {table.sql}")
        refuse_rounded(database, table, column, raw)
        # Stored first: on the expression itself, DuckDB compares every id with every other.
        named = database.table(f"SELECT raw, {identifier('raw')} AS id FROM {raw}")
        ids = f"{named} JOIN {patients.table} USING (id)"
    return f"(SELECT raw AS raw_patient, patient FROM {ids})"


def _codes(database: Database, coded: CodedTable, numbers: Mapping[Term, tuple[int, int]]) -> str:
    entries = []
    for place, form, term, fault in coded.meanings:
        code, index = numbers[term] if term else (-1, -1)
        entries.append((place, form, NO_CODE_NUMBERS[fault] if fault else code, index))
    places, forms, codes, terms = np.array(entries, int).reshape(-1, 4).T
    lookup = coded.column.cells.spread(places, form=forms, code=codes, term=terms)
    return database.table(f"SELECT raw AS raw_code, form, code, term FROM {lookup}")
