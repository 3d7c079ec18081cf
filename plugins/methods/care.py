"""How much care a patient uses, whatever it is for."""

import numpy as np
from numpy.typing import NDArray

from harness import Histories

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
