"""Reads tables of events: numbers their codes, and counts the records that cannot be used."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from ..codes.cells import NoCode
from ..core.cohort import Attrition
from ..core.errors import BadInput
from .code_columns import CodeColumn, Term, read_code_column
from .database import Database, name
from .event_tables import EventTable, LongTable, one_code_a_row
from .failures import reading
from .last_day import last_day_of
from .measurements import Form, ValueColumn, read_values
from .names import read_names
from .parsing.amounts import read_amounts
from .parsing.dates import read_dates
from .parsing.days import FUTURE, PAST, latest_today
from .parsing.values import identifier, refuse_rounded
from .patients import Patients, with_centuries
from .scans import (
    AFTER_TODAY,
    BLANK,
    DATE_FAULTS,
    FAULTS,
    NO_CODE,
    NO_CODE_NUMBERS,
    NO_DISCHARGE,
    NOT_A_CODE,
    ORPHAN,
    REVERSED,
    RULED_OUT,
    Scan,
)
from .stays import AT_DISCHARGE, OWN_TIMES, at_discharge, find_stays, stay_id

log = logging.getLogger(__name__)

LONGEST_SUPPLY = 3660  # days. An end later than this stands for none


@dataclass(frozen=True)
class EventScans:
    dated: Sequence[Scan]
    timeless: Sequence[Scan]  # their `day` is 0, and means nothing
    codes: Sequence[str]  # sorted
    terms: Sequence[Term]  # sorted
    count: int
    first_day: int
    last_day: int  # a few stray records may come later
    shifted_dates: bool
    attrition: Sequence[Attrition]
    has_values: bool = False
    names: Mapping[str, str] = field(default_factory=dict)  # what the source calls its codes
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class CodedTable:
    """A table whose cells have been read."""

    source: EventTable
    long: LongTable
    column: CodeColumn
    values: ValueColumn
    meanings: Sequence[
        tuple[int, int, Term | NoCode]
    ]  # after the place of the cell, and the number of the form
    names: Mapping[str, str]


@dataclass(frozen=True)
class Survey:
    source: EventTable
    scan: Scan
    faults: Counter[str]
    days: Counter[int]  # of the records that have none


def read_events(
    database: Database, sources: Sequence[EventTable], patients: Patients, shifted_dates: bool, timed: bool
) -> tuple[Patients, EventScans]:
    """The patients come back with the centuries of their births. Times of day are read only if `timed`."""
    coded = [_coded(database, source, timed) for source in sources]
    terms = sorted({one for table in coded for *_, one in table.meanings if isinstance(one, Term)})
    codes = {code: index for index, code in enumerate(dict.fromkeys(term.code for term in terms))}
    numbers = {term: (codes[term.code], index) for index, term in enumerate(terms)}

    scans = []
    for table in coded:
        with reading(table.source.table.label):
            scans.append((table.source, _scan(database, table, patients, numbers)))
    days = [
        f"SELECT patient, day FROM ({s.rows}) JOIN {s.patients} USING (raw_patient)"
        for t, s in scans
        if not t.timeless
    ]
    patients = with_centuries(database, patients, " UNION ALL ".join(days))
    if stays := find_stays(
        database, [scan for source, scan in scans if not source.timeless], patients, terms
    ):
        scans = [(source, at_discharge(database, source, scan, stays, terms)) for source, scan in scans]
    surveys = [_survey(database, source, scan, patients) for source, scan in scans]

    today, dated = latest_today(), [survey for survey in surveys if not survey.source.timeless]
    ahead = sum(count for survey in dated for day, count in survey.days.items() if day > today)
    shifted_dates = shifted_dates or 2 * ahead > sum(survey.days.total() for survey in dated)
    surveys = [_settled(survey, FUTURE if shifted_dates else today) for survey in surveys]
    for survey in surveys:
        _report_losses(database, survey, patients)

    faults = sum((survey.faults for survey in surveys), Counter[str]())
    attrition = [Attrition(fault, records=faults[fault]) for fault in FAULTS]
    by_day = sum((survey.days for survey in surveys if not survey.source.timeless), Counter[int]())
    if not by_day:
        losses = "; ".join(f"{step.reason}: {step.records:,}" for step in attrition if step.records)
        raise BadInput(f"{sources[0].table.label} holds no record that can be used ({losses or 'no rows'}).")
    remarks = sum((table.values.remarks for table in coded), Counter[str]())
    return patients, EventScans(
        [survey.scan for survey in surveys if not survey.source.timeless],
        [survey.scan for survey in surveys if survey.source.timeless],
        list(codes),
        terms,
        sum(survey.days.total() for survey in surveys),
        min(by_day),
        max(by_day) if shifted_dates else last_day_of(by_day),
        shifted_dates,
        [*attrition, *(Attrition(remark, records=count) for remark, count in remarks.items())],
        any(table.values.has_values for table in coded),
        {code: text for table in reversed(coded) for code, text in table.names.items()},
        notes=[OWN_TIMES if any(source.keeps_date for source in sources) else AT_DISCHARGE] if stays else [],
    )


def _coded(database: Database, source: EventTable, timed: bool) -> CodedTable:
    log.info("Finding the codes in %s", source.table.label)
    with reading(source.table.label):
        long = one_code_a_row(database, source, timed)
        column = read_code_column(database, source, long)
        values = read_values(database, source, long, column)
        described = read_names(database, source, long, column)
    meanings, names = [], dict[str, str]()
    for place, own in enumerate(column.meanings):
        for (number, form), bare in product(values.forms.get(place, {0: Form()}).items(), own):
            meanings.append((place, number, meaning := form.term(bare) if isinstance(bare, Term) else bare))
            if isinstance(meaning, Term) and place in described:
                names.setdefault(meaning.code, form.name(described[place]))
    return CodedTable(source, long, column, values, meanings, names)


def _scan(
    database: Database, coded: CodedTable, patients: Patients, numbers: Mapping[Term, tuple[int, int]]
) -> Scan:
    """Its `patients` are still SQL for raw_patient and patient alone."""
    source, long, column, values = coded.source, coded.long, coded.column, coded.values
    table, columns = long.table, source.columns
    patient = name(columns.patient)
    if "INT" in (kind := table.type_of(columns.patient)):
        ids = f"(SELECT *, TRY_CAST(id AS {kind}) AS raw FROM {patients.table}) WHERE raw::VARCHAR = id"
    else:
        raw = database.table(f"SELECT DISTINCT {patient} AS raw FROM {table.sql}")
        refuse_rounded(database, table, columns.patient, raw)
        # Stored first: on the expression itself, DuckDB compares every id with every other.
        named = database.table(f"SELECT raw, {identifier('raw')} AS id FROM {raw}")
        ids = f"{named} JOIN {patients.table} USING (id)"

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

    entries = []
    for place, form, meaning in coded.meanings:
        fault = RULED_OUT if meaning is NoCode.RULED_OUT else NOT_A_CODE
        entries.append(
            (
                place,
                form,
                *((NO_CODE_NUMBERS[fault], -1) if isinstance(meaning, NoCode) else numbers[meaning]),
            )
        )
    places, forms, codes, terms = np.array(entries, int).reshape(-1, 4).T
    lookup = column.cells.spread(places, form=forms, code=codes, term=terms)
    impossible = {fault for fault, number in NO_CODE_NUMBERS.items() if number not in codes}
    impossible |= {AFTER_TODAY, NO_DISCHARGE}
    impossible |= {
        fault for fault, lacking in ((NO_CODE, column.cells.complete), (REVERSED, not amounts)) if lacking
    }
    return Scan(
        f"""SELECT source.{patient} AS raw_patient, source.{name(long.code)} AS raw_code,
            {0 if source.timeless else day} AS day, {long.time} AS time,
            coalesce({", ".join([*amounts, "1"])})::FLOAT AS amount,
            {values.value} AS value, {values.form or 0} AS form,
            {columns.outcome_weight} AS weight, {stay_id(table, source.stay)} AS stay
        FROM {table.sql} source {" ".join(joins)}""",
        f"(SELECT raw AS raw_patient, patient FROM {ids})",
        database.table(f"SELECT raw AS raw_code, form, code, term FROM {lookup}"),
        [fault for fault in FAULTS if fault not in impossible],
        several_a_cell=any(own[1:] for own in column.meanings),
        code_key="raw_code, form" if values.form else "raw_code",
    )


def _survey(database: Database, source: EventTable, scan: Scan, patients: Patients) -> Survey:
    log.info("Checking the records in %s", source.table.label)
    life = f"{PAST} AS born, {FUTURE} AS died" if source.timeless else "born, died"
    with reading(source.table.label):
        lives = (
            f"SELECT raw_patient, patient, {life} FROM {scan.patients} JOIN {patients.table} USING (patient)"
        )
        scan = replace(scan, patients=database.table(lives))
        with database.joins_as_written():
            days = Counter(dict(database.rows(scan.survey())))
    faults = Counter({fault: days.pop(FUTURE + place, 0) for place, fault in enumerate(scan.faults)})
    return Survey(source, scan, faults, days)


def _settled(survey: Survey, today: int) -> Survey:
    """With the records after today as a fault, and a scan that tests only for the faults that were found."""
    days = Counter({day: count for day, count in survey.days.items() if day <= today})
    faults = survey.faults + Counter({AFTER_TODAY: survey.days.total() - days.total()})
    scan = replace(survey.scan, faults=[fault for fault in FAULTS if faults[fault]], today=today)
    return Survey(survey.source, scan, faults, days)


def _report_losses(database: Database, survey: Survey, patients: Patients) -> None:
    source, table, tally = survey.source, survey.source.table, survey.faults
    total = tally.total() + survey.days.total() - tally[BLANK]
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
        expected = source.of_more_patients and not alike and tally[ORPHAN] < total
        if 2 * tally[ORPHAN] > total and not expected:
            raise BadInput(message)
        if alike or (20 * tally[ORPHAN] > total and not expected):
            log.warning("%s", message, extra={"wording": "Some records belong to no known patient."})
    for fault in (NO_CODE, REVERSED, *DATE_FAULTS):
        if (2 if fault == NO_CODE else 20) * tally[fault] > total:
            log.warning(
                "%s: %s are left out as a %s.",
                table.label,
                f"{tally[fault]:,} of {total:,}",
                fault,
                extra={"wording": f"Many are left out as a {fault}."},
            )
