"""Cut-offs that were chosen elsewhere, with their labels or without."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...core.cohort import Attrition, Sampling
from ...core.errors import BadInput
from ...sources.parsing.dates import DAY_MS
from ...sources.parsing.days import PAST
from ..cohort_file import GivenRows
from .landmark import follow
from .rules import CohortRules
from .selection import ALREADY_ILL, DesignSample, Selection

SHARE_NOTE = "The given share of cases is taken to be the population's. If it is not, set prevalence."


def select(rules: CohortRules, given: GivenRows) -> DesignSample:
    design, patients, database = rules.design, rules.records.patients, rules.records.database
    who, days, times, sets, weight, role, *cells = database.arrays(
        f"""SELECT patient, given.* EXCLUDE (id) FROM {given.table} given JOIN {patients.table} USING (id)
        ORDER BY patient, cutoff, (time + {DAY_MS + 1}) % {DAY_MS + 1}"""
    )
    [(strangers, example)] = database.rows(
        f"SELECT count(DISTINCT id), min(id) FROM {given.table} ANTI JOIN {patients.table} USING (id)"
    )
    if strangers > len(np.unique(who)):
        raise BadInput(
            f'Most patients of {given.label} are not in the source. It has ids such as "{example}", '
            f'and the source has "{patients.ids[0]}".'
        )
    selection = Selection(rules, who, days, "not in the given cohort")
    selection.leave_out("dead before the cut-off", patients.death[who] < days)
    time = np.where(times < 0, DAY_MS - 1, times) if given.timed else None
    sample = _labelled(selection, np.transpose(cells), given, time) if cells else follow(selection)
    on_outcome = bool(cells and given.has_sets) or design.prevalence is not None or bool(design.match)
    return replace(
        sample,
        matched_set=sets if given.has_sets else None,
        sampling=Sampling(on_outcome, bool(design.match), design.prevalence),
        notes=[*sample.notes, *[SHARE_NOTE] * bool(cells and not on_outcome and not given.has_weights)],
        cutoff_time=time,
        weight=weight if given.has_weights else None,
        role=role.astype(str) if given.has_roles else None,
        counts=[Attrition("given, but not in the source", strangers)],
    )


def _labelled(selection: Selection, states: NDArray, given: GivenRows, time: NDArray | None) -> DesignSample:
    rules = selection.rules
    selection.apply_rules(until=PAST)  # follow-up is the business of whoever made the labels
    if not given.targets and len(rules.targets) == 1 and not rules.outcome.recurrent:
        who, patients, gap = selection.who, rules.records.patients, rules.design.gap_days
        first = rules.first_record()[who]
        if rules.predicts_death:  # only a death that is surely by then overrules the label
            first = np.where(first == patients.dying[who], patients.death[who], first)
        within_the_day = time is not None and not gap  # a later outcome may be the label's
        selection.leave_out(ALREADY_ILL, first <= selection.cutoff + gap - within_the_day)
        if within_the_day:
            earlier = rules.records.first_times(*rules.targets.values())[who] - selection.cutoff * np.int64(
                DAY_MS
            )
            selection.leave_out("outcome recorded earlier on the cut-off day", earlier <= time)
    return DesignSample(selection, states == 1, states >= 0, given.targets or ["outcome"])
