"""Reads tables of events: finds their codes, and counts the records that cannot be used."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..codes.spelling import HIERARCHICAL, normalise_code, normalise_system
from ..core.cohort import Attrition
from ..core.errors import BadInput
from .database import Database, name
from .failures import reading
from .parsing.dates import FUTURE, PAST, is_typed, read_dates, without_time
from .parsing.tables import InputTable, parquet
from .parsing.values import (
    DistinctValues,
    amounts,
    cleaned,
    distinct,
    identifier,
    refuse_rounded_ids,
    says_something,
)
from .patients import Patients
from .scans import BLANK, FAULTS, NO_CODE, ORPHAN, Scan
from .settings import EventsSection

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EventTable:
    table: InputTable
    columns: EventsSection
    qualify: Callable[[str], str | None] | None = None  # a cell as system:code, if not by `columns.system`
    timeless: bool = False  # facts that hold at every date; the date column is ignored


@dataclass(frozen=True)
class EventScans:
    dated: Sequence[Scan]
    timeless: Sequence[Scan]  # their `day` is 0, and means nothing
    codes: Sequence[str]  # sorted
    count: int
    first_day: int
    last_day: int
    attrition: Sequence[Attrition]


def read_events(database: Database, sources: Sequence[EventTable], patients: Patients) -> EventScans:
    coded = []
    for source in sources:
        log.info("Finding the codes in %s", source.table.label)
        with reading(source.table.label):
            source = _one_code_a_row(database, source)
            coded.append((source, *_codes(database, source)))
    codes = sorted({code for _, _, names in coded for code in names if code})
    number = {code: index for index, code in enumerate(codes)}

    scans: dict[bool, list[Scan]] = {False: [], True: []}
    counts: Counter[str | None] = Counter()
    first_day, last_day = FUTURE, PAST
    for source, found, names in coded:
        log.info("Checking the records in %s", source.table.label)
        with reading(source.table.label):
            scan = _scan(database, source, patients, found, [number.get(code or "", -1) for code in names])
            with database.joins_as_written():
                survey = database.rows(scan.survey())
        tally: Counter[str | None] = Counter()
        for place, count, first, last in survey:
            tally[scan.faults[place - 1] if place else None] = count
            if not (place or source.timeless):
                first_day, last_day = min(first_day, first), max(last_day, last)
        _report_losses(database, source, patients, tally)
        counts += tally
        scans[source.timeless].append(replace(scan, faults=[fault for fault in FAULTS if tally[fault]]))

    attrition = [Attrition(fault, records=counts[fault]) for fault in FAULTS]
    if first_day > last_day:
        losses = "; ".join(f"{step.reason}: {step.records:,}" for step in attrition if step.records)
        raise BadInput(f"{sources[0].table.label} holds no record that can be used ({losses or 'no rows'}).")
    return EventScans(scans[False], scans[True], codes, counts[None], first_day, last_day, attrition)


def _one_code_a_row(database: Database, source: EventTable) -> EventTable:
    """Wide tables, and times written as text, are slow to read, so they are rewritten once."""
    table, columns = source.table, source.columns
    code_columns = table.find(*columns.code)
    if normalise_system(columns.system) == "icd9":
        for column in filter(table.is_numeric, code_columns):
            if database.rows(f"SELECT 1 FROM {table.sql} WHERE NOT isnan({name(column)}) LIMIT 1"):
                raise BadInput(
                    f'{table.label}: column "{column}" holds ICD-9 codes as numbers, which cannot tell 011.7 '
                    "from 117. Store them as text; in sql, use read_csv(..., all_varchar = true)."
                )
    day = name(columns.date)
    if not is_typed(table, columns.date) and database.rows(
        f"SELECT 1 FROM (SELECT {day} FROM {table.sql} LIMIT 100) WHERE contains({day}::VARCHAR, ':')"
    ):
        day = f"{without_time(day)} AS {day}"
    elif len(code_columns) == 1:
        return replace(source, columns=columns.model_copy(update={"code": code_columns}))
    cells = ", ".join(f"{name(column)}::VARCHAR" for column in code_columns)
    filled = f"[cell FOR cell IN [{cells}] IF {says_something('cell')}]"
    kept = [name(columns.patient), day, *([name(columns.amount)] if columns.amount else [])]
    written = database.stage(
        f"""SELECT {", ".join(kept)}, unnest(CASE WHEN len(" codes") > 0 THEN " codes" ELSE [NULL] END) AS " code"
        FROM (SELECT *, {filled} AS " codes" FROM {table.sql})"""
    )
    table = table.derive(database, f"FROM {parquet([written])}")
    return replace(source, table=table, columns=columns.model_copy(update={"code": [" code"]}))


def _codes(database: Database, source: EventTable) -> tuple[DistinctValues, list[str | None]]:
    """The distinct cells, and the code that each one means."""
    system = normalise_system(source.columns.system)
    as_text = cleaned("raw") if system in HIERARCHICAL or source.qualify else identifier("raw")
    found = distinct(database, source.table.sql, name(source.columns.code[0]), as_text)
    short = [value for value in found.values if value.isdigit() and len(value) < 3]
    if system == "icd9" and short:
        log.warning(
            '%s has ICD-9 codes such as "%s", so leading zeros were lost and 117 may be 011.7. '
            "Export the codes again as text.",
            source.table.label,
            short[0],
        )
    qualified = map(source.qualify or f"{system}:".__add__, found.values)
    return found, [code and normalise_code(code) for code in qualified]


def _scan(
    database: Database, source: EventTable, patients: Patients, cells: DistinctValues, codes: list[int]
) -> Scan:
    table, columns = source.table, source.columns
    patient = name(columns.patient)
    life = f"{PAST} AS born, {FUTURE} AS died" if source.timeless else "born, died"
    if "INT" in (kind := table.type_of(columns.patient)):
        ids = f"(SELECT *, TRY_CAST(id AS {kind}) AS raw FROM {patients.table}) WHERE raw::VARCHAR = id"
    else:
        raw = database.table(f"SELECT DISTINCT {patient} AS raw FROM {table.sql}")
        refuse_rounded_ids(database, table, columns.patient, raw)
        # Stored first: on the expression itself, DuckDB compares every id with every other.
        named = database.table(f"SELECT raw, {identifier('raw')} AS id FROM {raw}")
        ids = f"{named} JOIN {patients.table} USING (id)"
    when = read_dates(database, table, [columns.date], columns.date_format)[columns.date]
    amount = amounts(database, table, columns.amount) if columns.amount else "1"
    return Scan(
        f"""SELECT source.{patient} AS raw_patient, source.{name(columns.code[0])} AS raw_code,
            {0 if source.timeless else when.day("days")} AS day, {amount}::FLOAT AS amount,
            {columns.outcome_weight} AS weight
        FROM {table.sql} source {when.join("days")}""",
        database.table(f"SELECT raw AS raw_patient, patient, {life} FROM {ids}"),
        database.table(f"SELECT raw AS raw_code, code FROM {cells.lookup(code=codes)} WHERE code >= 0"),
        [fault for fault in FAULTS if fault != NO_CODE or not cells.complete or -1 in codes],
    )


def _report_losses(
    database: Database, source: EventTable, patients: Patients, tally: Counter[str | None]
) -> None:
    table, total = source.table, tally.total() - tally[BLANK]
    if tally[ORPHAN]:
        strays = database.table(
            f"""FROM (SELECT {identifier("raw")} AS id
                FROM (SELECT DISTINCT {name(source.columns.patient)} AS raw FROM {table.sql}))
            ANTI JOIN {patients.table} USING (id)"""
        )
        alike = database.rows(
            f"""SELECT stray.id, known.id FROM {strays} stray JOIN {patients.table} known
            ON lower(ltrim(stray.id, '0')) = lower(ltrim(known.id, '0')) ORDER BY ALL LIMIT 1"""
        )
        [(stray, known)] = alike or [(database.rows(f"SELECT min(id) FROM {strays}")[0][0], patients.ids[0])]
        message = (
            f"{table.label}: {tally[ORPHAN]:,} of {total:,} records belong to no patient in the table of patients. "
            f'It has ids such as "{stray or ""}", and the patients have "{known}". '
            "Check the patient columns, and that no leading zeros were lost."
        )
        if 2 * tally[ORPHAN] > total:
            raise BadInput(message)
        if alike or 20 * tally[ORPHAN] > total:
            log.warning("%s", message)
    for fault in list(FAULTS)[2:]:
        if (2 if fault == NO_CODE else 20) * tally[fault] > total:
            log.warning("%s", f"{table.label}: {tally[fault]:,} of {total:,} are left out as a {fault}.")
