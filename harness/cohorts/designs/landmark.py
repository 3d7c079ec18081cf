"""Everybody at risk on one day, or at their first visit, followed over a horizon."""

import logging
from datetime import date

import numpy as np

from ...sources.parsing.dates import FUTURE, day_of
from .rules import ALREADY_ILL, CohortRules, DesignSample, Selection

log = logging.getLogger(__name__)


def select(rules: CohortRules) -> DesignSample:
    design, patients = rules.design, rules.records.patients
    if isinstance(design.date, date):
        selection = Selection(rules, np.full(len(patients), day_of(design.date)))
    else:
        selection = Selection(rules, rules.records.visit_span()[0])
        selection.leave_out("no visit", selection.cutoff == FUTURE)
    observed_to = selection.apply_rules(until=selection.cutoff)

    gap_ends = selection.cutoff + design.gap_days
    horizon_ends = gap_ends + (design.horizon_days or 0)
    selection.leave_out(ALREADY_ILL, rules.first_record <= gap_ends)
    case = rules.onset <= horizon_ends
    # The dead stay in as controls: dropping them would overstate the risk of the frail.
    followed = (observed_to >= horizon_ends) | (observed_to == patients.death)
    selection.leave_out("lost to follow-up", ~case & ~followed)

    notes = []
    if (horizon_ends[selection.kept] > rules.records.periods.end.max(initial=0)).any():
        notes.append(
            "For some or all patients the horizon ends after the source does, so of those only the cases and "
            "the dead remain. Choose an earlier date or a shorter horizon."
        )
        log.warning("%s", notes[0])
    return DesignSample(selection, case[:, None], notes=notes)
