"""The people whom a model is to score on a day."""

from datetime import date

import numpy as np
from numpy.typing import NDArray

from ..core.errors import BadInput
from ..core.histories import Histories
from ..sources.database import open_database
from ..sources.parsing.days import day_of
from .designs import SHIFTED
from .histories import gather
from .records import open_records
from .settings import Study


def histories_on(study: Study, day: date, history_days: int | None) -> tuple[NDArray[np.str_], Histories]:
    """The ids and histories of everybody under observation on a day. Only [source] is needed."""
    cutoff = day_of(day)
    shifted = BadInput(f"{study.path.name}: {SHIFTED}, so its patients cannot be scored on one calendar day.")
    if study.shifted_dates:
        raise shifted
    with open_database() as database, open_records(database, study) as records:
        if records.events.shifted_dates:
            raise shifted
        _, observed_to = records.periods.latest(np.arange(len(records.patients)), cutoff)
        who = np.flatnonzero((observed_to >= cutoff) & (records.patients.born <= cutoff))
        if not len(who):
            raise BadInput(f"Nobody in {study.path.name} is under observation on {day}. {records.span}")
        return records.patients.ids[who], gather(
            records, who, np.full(len(who), cutoff), history_days, 0
        ).histories
