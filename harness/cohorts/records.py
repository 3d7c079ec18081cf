"""A source as patients and events, whatever its format, and the questions that designs ask of it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Attrition
from ..core.kinds import ADMISSION, DEATH, kind_of
from ..sources.database import Database
from ..sources.events import EventScans, read_events
from ..sources.events.code_columns import Term
from ..sources.events.scans import NOT_BEFORE, select
from ..sources.failures import reading
from ..sources.formats import open_source
from ..sources.formats.folder import MappedSource
from ..sources.parsing.dates import DAY_MS
from ..sources.parsing.days import FUTURE, PAST, date_of
from ..sources.patients import EpochDays, Patients, read_patients
from .observation import Periods, observation_periods, patient_day
from .settings import Study

log = logging.getLogger(__name__)

NEVER_HISTORY = (ADMISSION, DEATH)  # a stay is known only from its discharge
CERTAIN = 1_000_000_000  # a weight that meets any min_records


def counts_as_event(code: str) -> bool:
    """Towards min_events."""
    return code not in NEVER_HISTORY and kind_of(code) != "attribute"


@dataclass(frozen=True)
class SourceRecords:
    database: Database
    patients: Patients
    events: EventScans
    periods: Periods
    attrition: Sequence[Attrition]
    notes: Sequence[str]
    own_starts: EpochDays | None  # each patient's first record, where dates are shifted and no start is given
    own_ends: (
        bool  # observation ends by each patient's own records, so those who come back are seen for longer
    )

    @cached_property
    def terms(self) -> Sequence[Term]:
        """Those of the events, and then death if the source knows of any."""
        return [*self.events.terms, *[Term(DEATH)] * bool((self.patients.death < FUTURE).any())]

    @property
    def span(self) -> str:
        return f"The records run from {date_of(self.events.first_day)} to {date_of(self.events.last_day)}."

    def first_records(self, lists: Sequence[Sequence[int]]) -> list[NDArray[np.int32]]:
        """For each patient with a record in a list of terms: patient, list, first day, and the days' summed weights."""
        return self.database.arrays(
            f"""SELECT patient, list, min(day), least(sum(weight), {CERTAIN})::INTEGER
            FROM ({self._days(lists)}) GROUP BY ALL"""
        )

    def all_records(self, lists: Sequence[Sequence[int]]) -> list[NDArray[np.int32]]:
        """Patient, list, day and weight of every day with a record in a list of terms, in that order."""
        return self.database.arrays(f"{self._days(lists)} ORDER BY ALL")

    def first_times(self, terms: Sequence[int]) -> NDArray[np.int64]:
        """Each patient's first record of these terms, in milliseconds since 1970. No time of day is midnight."""
        records = select(self.events.dated, "patient", "day", "time", terms=self.database.upload(term=terms))
        patient, first = self.database.arrays(
            f"SELECT patient, min(day::BIGINT * {DAY_MS} + coalesce(time, 0)) FROM {records} GROUP BY patient"
        )
        times = np.full(len(self.patients), FUTURE * DAY_MS)
        times[patient] = first
        return times

    def _days(self, lists: Sequence[Sequence[int]]) -> str:
        """A death that is known by its month falls on the first day, since no later one is surely before it."""
        log.info("Finding the outcomes")
        members = self.database.upload(
            term=[term for terms in lists for term in terms],
            list=[index for index, terms in enumerate(lists) for _ in terms],
        )
        days = [
            select(scans, "patient", "list", day, "weight", terms=members, dates="filed late")
            for scans, day in ((self.events.dated, "day"), (self.events.timeless, f"{PAST} AS day"))
            if scans
        ]
        days.append(
            f"""(SELECT patient, list, dying AS day, {CERTAIN} AS weight FROM {self.patients.table}, {members}
            WHERE term = {len(self.events.terms)} AND died < {FUTURE})"""
        )
        return f"""SELECT patient, list, day, max(weight) AS weight FROM ({" UNION ALL ".join(days)}) GROUP BY ALL"""

    def history_terms(self, counted: bool = False) -> str | None:
        """A table of the terms that can be history, or only those that count towards min_events. None for all."""
        wanted = [
            counts_as_event(code) if counted else code not in NEVER_HISTORY for code, *_ in self.events.terms
        ]
        return None if all(wanted) else self.database.upload(term=np.flatnonzero(wanted))

    def undated(self, terms: Sequence[int]) -> EpochDays:
        """The first day on which a patient's record of these terms with no usable date may lie; FUTURE for none."""
        found = np.full(len(self.patients), FUTURE, np.int32)
        if scans := [scan for scan in self.events.dated if terms and scan.has_unusable]:
            chosen = self.database.upload(term=terms)
            records = select(scans, "patient", f"{NOT_BEFORE} AS since", terms=chosen, dates="unusable")
            patient, day = self.database.arrays(f"SELECT patient, min(since) FROM {records} GROUP BY patient")
            found[patient] = day
        return found

    def visit_span(self) -> tuple[EpochDays, EpochDays]:
        """Each patient's first and last day with a diagnosis; FUTURE and PAST if there is none."""
        log.info("Finding the visits")
        diagnoses = np.flatnonzero([kind_of(term.code) == "diagnosis" for term in self.events.terms])
        chosen = self.database.upload(term=diagnoses)
        visits = select(self.events.dated, "patient", "day", terms=chosen, dates="filed late")
        return _spans(self.database, visits, len(self.patients))

    def telling_events(self, history_days: int | None, enough: int) -> NDArray[np.int64]:
        """A few events, as sorted `patient_day`s, of which any window holds `enough` if it truly does.

        Time is cut into blocks as long as the window, so a window is the end of one block and the start of
        the next. The first and last `enough` events of each block are all that can matter.
        """
        log.info("Finding who has a history when")
        block = f"(day - ({PAST})) // {history_days or FUTURE - PAST}"
        terms = self.history_terms(counted=True)
        if enough == 1:
            events = select(self.events.dated, "patient", "day", terms=terms)
            sql = f"SELECT patient, unnest([min(day), max(day)]) FROM {events} GROUP BY patient, {block}"
        else:
            sql = f"""WITH blocks AS (
                    SELECT patient, count(*) AS events, min(day, {enough}) AS first, max(day, {enough}) AS last
                    FROM (SELECT DISTINCT * FROM {select(self.events.dated, "patient", "day", "code", terms=terms)})
                    GROUP BY patient, {block})
                SELECT patient, unnest(first || last[:greatest(events - {enough}, 0)]) FROM blocks"""
        return np.sort(patient_day(*self.database.arrays(sql)))


@contextmanager
def open_records(database: Database, study: Study, timed: bool = False) -> Iterator[SourceRecords]:
    source = open_source(database, study.source, study.path.parent, timed)
    with read_records(database, source, timed, study.shifted_dates) as records:
        yield records


@contextmanager
def read_records(
    database: Database, source: MappedSource, timed: bool, shifted_dates: bool = False
) -> Iterator[SourceRecords]:
    """Times of day are read only if `timed`."""
    of_stays = source.shifted_dates  # MIMIC, which follows each patient from their last stay
    source = replace(source, shifted_dates=of_stays or shifted_dates)
    with reading(source.patients.label):
        patients = read_patients(database, source.patients, source.columns, source.strata)
    patients, events = read_events(database, source.events, patients, source.shifted_dates, timed)
    with database.joins_as_written():
        first_records = last_records = None
        if events.shifted_dates:
            of_care = np.flatnonzero([kind_of(term.code) != "attribute" for term in events.terms])
            days = select(events.dated, "patient", "day", terms=database.upload(term=of_care))
            first_records, last_records = _spans(database, days, len(patients))
        periods = observation_periods(patients, events, last_records)
        open_ended = Attrition("patient row that ends in the far future (kept)", records=periods.open_ended)
        attrition = [*patients.attrition, open_ended, *events.attrition]
        notes = [*events.notes, *source.notes, *_observation_notes(source, events.shifted_dates)]
        own_starts = None if source.columns.start else first_records
        own_ends = of_stays or (events.shifted_dates and not source.columns.end)
        yield SourceRecords(database, patients, events, periods, attrition, notes, own_starts, own_ends)


def _observation_notes(source: MappedSource, shifted_dates: bool) -> Iterator[str]:
    absent = [edge for edge in ("start", "end") if not getattr(source.columns, edge)]
    if shifted_dates and not source.shifted_dates:
        yield "Most dates lie after today, so they are taken to be shifted for each patient."
    if shifted_dates and "end" in absent:
        absent.remove("end")
        yield "The source gives no end of observation, so each patient's death or last record stands in."
    if shifted_dates and absent:
        yield "The source gives no start of observation, so a disease from before a patient's records looks new."
    elif absent:
        yield (
            f"The source gives no {' or '.join(absent)} of observation, so the span of the whole source "
            "stands in: a patient who joined late or left early looks free of disease."
        )


def _spans(database: Database, records: str, patients: int) -> tuple[EpochDays, EpochDays]:
    patient, *days = database.arrays(f"SELECT patient, min(day), max(day) FROM {records} GROUP BY patient")
    first, last = (np.full(patients, none, np.int32) for none in (FUTURE, PAST))
    first[patient], last[patient] = days
    return first, last
