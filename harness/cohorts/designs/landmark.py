"""Everybody at risk on one day, or at their first visit, followed over a horizon."""

from datetime import date

import numpy as np

from ...core.errors import BadInput
from ...sources.parsing.days import FUTURE, date_of, day_of
from .rules import ALREADY_ILL, CohortRules, DesignSample, Selection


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

    # Case or not: to keep only the cases and the dead would overstate the risk.
    source_end = rules.records.periods.source_end
    if selection.kept.any() and (horizon_ends[selection.kept] > source_end).all():
        last_usable = source_end - design.gap_days - (design.horizon_days or 0)
        raise BadInput(
            f"The source ends on {date_of(source_end)}, before the horizon does, which leaves no patient in the "
            f"cohort. The last usable cut-off is {date_of(last_usable)}. Choose an earlier date or a shorter horizon."
        )
    selection.leave_out("the horizon ends after the source does", horizon_ends > source_end)

    case = rules.onset <= np.minimum(horizon_ends, observed_to)
    # The dead stay in as controls: dropping them would overstate the risk of the frail.
    died_observed = (observed_to >= patients.dying) & (rules.onset > horizon_ends)
    selection.leave_out("lost to follow-up", ~case & (observed_to < horizon_ends) & ~died_observed)
    return DesignSample(selection, case[:, None])
