"""A source as patients and events, whatever its format, and the questions that designs ask of it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Attrition
from ..core.kinds import kind_of
from ..sources.database import Database, open_database
from ..sources.events import EventScans, read_events
from ..sources.failures import reading
from ..sources.formats import open_source
from ..sources.parsing.dates import FUTURE, PAST
from ..sources.patients import EpochDays, Patients, read_patients
from ..sources.scans import select
from .observation import Periods, observation_periods, patient_day
from .settings import Study

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SourceRecords:
    database: Database
    patients: Patients
    events: EventScans
    periods: Periods
    attrition: Sequence[Attrition]
    notes: Sequence[str]

    def first_records(self, lists: Sequence[Sequence[int]]) -> list[NDArray[np.int32]]:
        """For each patient with a code in a list: patient, list, first day, and the days' summed weights."""
        log.info("Finding the outcomes")
        members = self.database.upload(
            code=[code for codes in lists for code in codes],
            list=[index for index, codes in enumerate(lists) for _ in codes],
        )
        days = [
            select(scans, "patient", "list", f"{day} AS day", "weight", codes=members)
            for scans, day in ((self.events.dated, "day"), (self.events.timeless, PAST))
            if scans
        ]
        return self.database.arrays(
            f"""WITH days AS (
                SELECT patient, list, day, max(weight) AS weight FROM ({" UNION ALL ".join(days)}) GROUP BY ALL)
            SELECT patient, list, min(day), sum(weight)::INTEGER FROM days GROUP BY ALL"""
        )

    def visit_span(self) -> tuple[EpochDays, EpochDays]:
        """Each patient's first and last day with a diagnosis; FUTURE and PAST if there is none."""
        log.info("Finding the visits")
        diagnoses = np.flatnonzero([kind_of(code) == "diagnosis" for code in self.events.codes])
        visits = select(self.events.dated, "patient", "day", codes=self.database.upload(code=diagnoses))
        patient, *days = self.database.arrays(
            f"SELECT patient, min(day), max(day) FROM {visits} GROUP BY patient"
        )
        first, last = (np.full(len(self.patients), none, np.int32) for none in (FUTURE, PAST))
        first[patient], last[patient] = days
        return first, last

    def telling_events(self, history_days: int | None, enough: int) -> NDArray[np.int64]:
        """A few events, as sorted `patient_day`s, of which any window holds `enough` if it truly does.

        Time is cut into blocks as long as the window, so a window is the end of one block and the start of
        the next. The first and last `enough` events of each block are all that can matter.
        """
        log.info("Finding who has a history when")
        block = f"(day - ({PAST})) // {history_days or FUTURE - PAST}"
        if enough == 1:
            events = select(self.events.dated, "patient", "day")
            sql = f"SELECT patient, unnest([min(day), max(day)]) FROM {events} GROUP BY patient, {block}"
        else:
            sql = f"""WITH blocks AS (
                    SELECT patient, count(*) AS events, min(day, {enough}) AS first, max(day, {enough}) AS last
                    FROM (SELECT DISTINCT * FROM {select(self.events.dated, "patient", "day", "code")})
                    GROUP BY patient, {block})
                SELECT patient, unnest(first || last[:greatest(events - {enough}, 0)]) FROM blocks"""
        return np.sort(patient_day(*self.database.arrays(sql)))


@contextmanager
def open_records(study: Study) -> Iterator[SourceRecords]:
    with open_database() as database:
        source = open_source(database, study.source, study.path.parent)
        with reading(source.patients.label):
            patients = read_patients(database, source.patients, source.columns)
        events = read_events(database, source.events, patients)
        periods = observation_periods(patients, events.first_day, events.last_day)
        open_ended = Attrition("patient row that ends in the far future (kept)", records=periods.open_ended)
        notes = list(source.notes)
        if absent := [edge for edge in ("start", "end") if not getattr(source.columns, edge)]:
            notes.append(
                f"The source gives no {' or '.join(absent)} of observation, so the span of the whole source "
                "stands in: a patient who joined late or left early looks free of disease."
            )
        attrition = [*patients.attrition, open_ended, *events.attrition]
        with database.joins_as_written():
            yield SourceRecords(database, patients, events, periods, attrition, notes)
