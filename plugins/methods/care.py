"""How much care a patient uses, whatever it is for."""

import numpy as np
from numpy.typing import NDArray

from harness import Histories, Measures

NEVER = 36_500  # days since the last event, for a patient who has none


def log_visits(histories: Histories) -> NDArray[np.float64]:
    """ln(1 + days with a diagnosis)."""
    return np.log1p(histories.visits())


def log_events(histories: Histories) -> NDArray[np.float64]:
    """ln(1 + events)."""
    return np.log1p(np.diff(histories.indptr))


def log_days_since_last(histories: Histories) -> NDArray[np.float64]:
    """ln(1 + days since the last event other than an attribute, or 36,500 if there is none)."""
    care = histories.where(~histories.is_kind("attribute"))
    days, seen = np.full(len(care), NEVER), np.diff(care.indptr) > 0
    days[seen] = care.days_before[care.indptr[1:][seen] - 1]
    return np.log1p(days)


class UseOfCare(Measures):
    """All three."""

    def __init__(self) -> None:
        super().__init__(log_visits, log_events, log_days_since_last)

    def changes(self, histories: Histories) -> NDArray[np.float32]:
        """What taking out each code does to each patient who has it, without going through the history again."""
        row, days, size = histories.row, histories.days_before, len(histories)
        keys, pair = np.unique(histories.code.astype(np.int64) * size + row, return_inverse=True)
        rows = keys % size

        diagnoses = np.flatnonzero(histories.is_kind("diagnosis"))
        opens = (np.diff(row[diagnoses], prepend=-1) != 0) | (np.diff(days[diagnoses], prepend=-1) != 0)
        starts = np.flatnonzero(opens)
        lowest, highest = (how.reduceat(pair[diagnoses], starts) for how in (np.minimum, np.maximum))
        visits = histories.visits()[rows] - np.bincount(lowest[lowest == highest], minlength=len(keys))

        care = ~histories.is_kind("attribute")
        latest = np.full(size, -1)
        latest[row[care]] = pair[care]  # the last assignment stays, and events come oldest first
        since = log_days_since_last(histories)[rows]
        others = log_days_since_last(histories.where(pair != latest[row]))
        since[latest[latest >= 0]] = others[latest >= 0]

        events = np.diff(histories.indptr)[rows] - np.bincount(pair)
        after = np.column_stack([np.log1p(visits), np.log1p(events), since]).astype(np.float32)
        return after - self.transform(histories)[rows]
