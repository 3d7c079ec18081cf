"""Reads tables of events: numbers their codes, and counts the records that cannot be used."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...core.cohort import Attrition
from ...core.errors import BadInput
from ...core.kinds import Kind, kind_of
from ..database import Database, name
from ..failures import reading
from ..parsing.days import FUTURE, PAST, latest_today
from ..parsing.values import identifier
from ..patients import Patients, with_centuries
from .code_columns import Term
from .coded_tables import CodedTable, read_coded, scan_of
from .last_day import last_day_of, stopped_early
from .scans import (
    AFTER_TODAY,
    BLANK,
    DATE_FAULTS,
    FAULTS,
    NO_CODE,
    ORPHAN,
    REVERSED,
    Scan,
    select,
)
from .stays import AT_DISCHARGE, OWN_TIMES, at_discharge, find_stays
from .tables import EventTable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EventScans:
    dated: Sequence[Scan]
    timeless: Sequence[Scan]  # their `day` is 0, and means nothing
    codes: Sequence[str]  # sorted
    terms: Sequence[Term]  # sorted
    count: int
    oldest_day: int  # of any dated record
    first_day: int  # an attribute moves neither this nor the last
    last_day: int  # a few stray records may come later
    shifted_dates: bool
    attrition: Sequence[Attrition]
    has_values: bool = False
    names: Mapping[str, str] = field(default_factory=dict)  # what the source calls its codes
    notes: Sequence[str] = ()
    early_ends: Mapping[Kind, int] = field(
        default_factory=dict
    )  # of kinds whose tables stop well before the rest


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
    coded = []
    for source in sources:
        with reading(source.table.label):
            coded.append(read_coded(database, source, timed))
    terms = sorted({one.term for table in coded for one in table.meanings if one.term})
    codes = {code: index for index, code in enumerate(dict.fromkeys(term.code for term in terms))}
    numbers = {term: (codes[term.code], index) for index, term in enumerate(terms)}

    scans = []
    for table in coded:
        with reading(table.source.table.label):
            scans.append((table.source, scan_of(database, table, patients, numbers)))
    with_dates = [scan for source, scan in scans if not source.timeless]
    days = [
        f"SELECT patient, day FROM ({one.rows}) JOIN {one.patients} USING (raw_patient)" for one in with_dates
    ]
    patients = with_centuries(database, patients, " UNION ALL ".join(days))
    if stays := find_stays(database, with_dates, patients, terms):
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
    of_care = by_day - _attribute_days(database, coded, surveys, terms) or by_day
    last_day, by_kind = (
        max(of_care) if shifted_dates else last_day_of(of_care),
        defaultdict[Kind, Counter[int]](Counter),
    )
    for table, survey in zip(coded, surveys, strict=True):
        for kind in {kind_of(one.term.code) for one in table.meanings if one.term}:
            by_kind[kind].update(() if survey.source.timeless or shifted_dates else survey.days)
    remarks = sum((table.values.remarks for table in coded), Counter[str]())
    return patients, EventScans(
        [survey.scan for survey in surveys if not survey.source.timeless],
        [survey.scan for survey in surveys if survey.source.timeless],
        list(codes),
        terms,
        sum(survey.days.total() for survey in surveys),
        min(by_day),
        min(of_care),
        last_day,
        shifted_dates,
        [*attrition, *(Attrition(remark, records=count) for remark, count in remarks.items())],
        any(table.values.has_values for table in coded),
        {code: text for table in reversed(coded) for code, text in table.names.items()},
        notes=[OWN_TIMES if any(source.keeps_date for source in sources) else AT_DISCHARGE] if stays else [],
        early_ends={kind: end for kind, own in by_kind.items() if (end := stopped_early(own, last_day))},
    )


def _attribute_days(
    database: Database, coded: Sequence[CodedTable], surveys: Sequence[Survey], terms: Sequence[Term]
) -> Counter[int]:
    """The dated attributes on each day. A race may be dated at birth, when nobody was observed."""
    places = {term: place for place, term in enumerate(terms) if kind_of(term.code) == "attribute"}
    scans = [
        survey.scan
        for table, survey in zip(coded, surveys, strict=True)
        if not table.source.timeless and any(meaning.term in places for meaning in table.meanings)
    ]
    if not scans:
        return Counter()
    days = select(scans, "day", terms=database.upload(term=list(places.values())))
    return Counter(dict(database.rows(f"SELECT day, count(*) FROM {days} GROUP BY day")))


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
