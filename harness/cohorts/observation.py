"""When each patient was under observation."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..sources.parsing.dates import FUTURE, PAST, day_of
from ..sources.patients import Patients

STILL_ENROLLED = day_of(date(2099, 1, 1))  # an end from here on, such as 9999-12-31, stands for none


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

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        return patient_day(self.patient, self.start)

    def latest(self, who: NDArray[np.integer], day: ArrayLike) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The start and end of the last period that began by that day; FUTURE and PAST if none did."""
        index = np.searchsorted(self._starts, patient_day(who, day), side="right") - 1
        found = np.append(self.patient, -1)[index] == who
        index[~found] = -1
        return np.append(self.start, FUTURE)[index], np.append(self.end, PAST)[index]


def observation_periods(patients: Patients, first_day: int, last_day: int) -> Periods:
    """A start or an end that is not given is that of the source. Rows that touch or overlap are one period."""
    patient, start, end = patients.enrolment
    open_ended = (end >= STILL_ENROLLED) & (end > last_day + 365)
    far_future = int((open_ended & (end < FUTURE)).sum())
    start = np.where(start == PAST, first_day, start)
    end = np.where(open_ended, end[~open_ended].max(initial=last_day), end)
    end = np.minimum(end, patients.death[patient])

    rows = np.flatnonzero(start <= end)
    rows = rows[np.argsort(patient_day(patient[rows], start[rows]))]
    patient, start, end = patient[rows], start[rows], end[rows]
    reach = np.maximum.accumulate(patient_day(patient, end))
    first = np.flatnonzero(patient_day(patient, start) > np.append(-(1 << 32), reach[:-1]) + 1)
    return Periods(patient[first], start[first], np.maximum.reduceat(end, first), far_future)
