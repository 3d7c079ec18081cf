"""When each patient was under observation."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..sources.events import EventScans
from ..sources.parsing.days import FUTURE, PAST, day_of, latest_today
from ..sources.patients import EpochDays, Patients

STILL_ENROLLED = day_of(date(2099, 1, 1))  # where dates are shifted, an end from here on may stand for none


def patient_day(patient: ArrayLike, day: ArrayLike) -> NDArray[np.int64]:
    """One number that sorts by patient and then by day."""
    return (np.asarray(patient, np.int64) << 32) + np.asarray(day)


@dataclass(frozen=True)
class Periods:
    """Unbroken periods, both ends included, by patient and then by date. None runs past death."""

    patient: NDArray[np.int32]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    open_ended: int  # rows whose end was in the far future
    source_end: int  # the last day on which the source observes anybody; FUTURE if its dates are shifted

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        return patient_day(self.patient, self.start)

    def latest(self, who: NDArray[np.integer], day: ArrayLike) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The start and end of the last period that began by that day; FUTURE and PAST if none did."""
        index = np.searchsorted(self._starts, patient_day(who, day), side="right") - 1
        found = np.append(self.patient, -1)[index] == who
        index[~found] = -1
        return np.append(self.start, FUTURE)[index], np.append(self.end, PAST)[index]


def observation_periods(patients: Patients, events: EventScans, last_records: EpochDays | None) -> Periods:
    """A start or an end that is not given is that of the source. Rows that touch or overlap are one period.

    Shifted dates have no common end, so there each patient's is their death or else their last record.
    """
    patient, start, end = patients.enrolment
    if last_records is None:
        open_ended = end > latest_today()
        # One end may be mistyped, so it takes two patients, or one in a hundred, to outlast the records.
        given = np.full(len(patients), PAST, np.int32)
        np.maximum.at(given, patient[~open_ended], end[~open_ended])
        enough = min(max(2, int((given > PAST).sum()) // 100), len(patients))
        source_end = max(events.last_day, int(np.partition(given, -enough)[-enough]))
        stand_in = np.full(len(patient), source_end, np.int32)
    else:
        open_ended, source_end = (end >= STILL_ENROLLED) & (end > events.last_day + 3650), FUTURE
        stand_in = np.where(patients.death < FUTURE, patients.death, last_records)[patient]
        stand_in = np.where(stand_in == PAST, start, stand_in)
    far_future = int((open_ended & (end < FUTURE)).sum())
    start = np.where(start == PAST, events.first_day, start)
    end = np.where(open_ended, stand_in, end)
    end = np.minimum(end, patients.death[patient])

    rows = np.flatnonzero(start <= end)
    rows = rows[np.argsort(patient_day(patient[rows], start[rows]))]
    patient, start, end = patient[rows], start[rows], end[rows]
    reach = np.maximum.accumulate(patient_day(patient, end))
    first = np.flatnonzero(patient_day(patient, start) > np.append(-(1 << 32), reach[:-1]) + 1)
    return Periods(patient[first], start[first], np.maximum.reduceat(end, first), far_future, source_end)
