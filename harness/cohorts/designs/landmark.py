"""Everybody at risk on some days, or at some of their records, followed over a horizon."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...core.errors import BadInput
from ...sources.parsing.days import FUTURE, date_of, day_of
from ...sources.patients import EpochDays
from ..follow_up import Endings
from ..observation import patient_day
from .doubts import MAY_HAVE_DIED, doubts
from .question import listed
from .rules import CohortRules
from .selection import ALREADY_ILL, DesignSample, Selection


def select(rules: CohortRules) -> DesignSample:
    return follow(entries(rules))


def entries(rules: CohortRules) -> Selection:
    """A row for each cut-off that the design's `date` gives."""
    design, records = rules.design, rules.records
    everybody = np.arange(len(records.patients))
    if days := list(map(day_of, design.days)):
        return Selection(rules, everybody.repeat(len(days)), np.tile(days, len(everybody)))
    if not (codes := design.entry.codes):
        first_visit = records.visit_span()[0]
        return Selection(
            rules, everybody[first_visit < FUTURE], first_visit[first_visit < FUTURE], "no visit"
        )
    who, _, cutoff, _ = (records.all_records if design.entry.each else records.first_records)([rules.entry])
    order = np.argsort(who, kind="stable")
    selection = Selection(rules, who := who[order], cutoff := cutoff[order], f"no record of {listed(codes)}")
    if design.entry.first:
        selection.leave_out(
            f"a record of {listed(codes)} with no usable date", records.undated(rules.entry)[who] < FUTURE
        )
    selection.leave_out("died on the cut-off day", records.patients.death[who] <= cutoff)
    return selection


def at_risk_after(selection: Selection, gap_days: int) -> NDArray[np.bool_]:
    """Rows x targets. A row that is at risk of none, so many days after its cut-off, is left out."""
    rules, who, day = selection.rules, selection.who, selection.cutoff + gap_days
    at_risk = np.ones((len(who), len(rules.targets)), bool)
    if rules.predicts_death:
        selection.leave_out(MAY_HAVE_DIED, rules.records.patients.dying[who] <= day)
    if rules.targets and not rules.outcome.recurrent:
        for target, column in enumerate(at_risk.T):
            column[:] = rules.first_record(target)[who] > day
        selection.leave_out(ALREADY_ILL, ~np.asarray(at_risk.any(axis=1)))
    return at_risk


def follow(selection: Selection) -> DesignSample:
    """Each row's labels, from what is observed after its gap and up to its horizon.

    A row is lost unless all its labels are known: one that showed only its early onsets would give them away.
    """
    rules, who, cutoff = selection.rules, selection.who, selection.cutoff
    design, patients = rules.design, rules.records.patients
    observed_to = selection.apply_rules(until=cutoff)
    at_risk = at_risk_after(selection, design.gap_days)
    horizon_ends = cutoff + design.gap_days + (design.horizon_days or 0)
    _within_source(selection, horizon_ends)

    last_day = np.minimum(horizon_ends, observed_to)
    labels, last_onset = np.zeros_like(at_risk), cutoff.copy()
    for target, onset in enumerate(_onsets(rules, who, cutoff + design.gap_days)):
        labels[:, target] = at_risk[:, target] & (onset <= last_day)
        last_onset = np.maximum(last_onset, onset, where=at_risk[:, target], out=last_onset)
    open_ = last_onset > last_day
    reached = open_ & (observed_to >= horizon_ends) & (patients.death[who] > horizon_ends)
    # The dead stay in as controls: dropping them would overstate the risk of the frail.
    died = open_ & ~reached & (observed_to >= patients.dying[who])
    lost = open_ & ~reached & ~died
    endings = Endings(np.minimum(last_onset, last_day) - cutoff, lost, died, reached)
    sample = DesignSample(selection, labels, at_risk, list(rules.targets), endings=endings)
    return replace(sample, notes=list(doubts(sample, endings)))


def _within_source(selection: Selection, horizon_ends: NDArray[np.integer]) -> None:
    """Case or not: to keep only the cases and the dead would overstate the risk."""
    design, source_end = selection.rules.design, selection.rules.source_end
    if selection.kept.any() and (horizon_ends[selection.kept] > source_end).all():
        last_usable = source_end - design.gap_days - (design.horizon_days or 0)
        raise BadInput(
            f"The source ends on {date_of(source_end)}, before the horizon does, which leaves no patient in the "
            f"cohort. The last usable cut-off is {date_of(last_usable)}. Choose an earlier date or a shorter horizon, "
            "or if patients were observed for longer, give their end in [source.patients]."
        )
    selection.leave_out("the horizon ends after the source does", horizon_ends > source_end)


def _onsets(rules: CohortRules, who: NDArray[np.integer], after: NDArray[np.integer]) -> Iterator[EpochDays]:
    """For each target, each row's onset, or FUTURE. If it recurs, only the records `after` a row's day count."""
    if not rules.outcome.recurrent:
        yield from (rules.onset(target)[who] for target in range(len(rules.targets)))
        return
    patient, which, day, weight = rules.records.all_records(list(rules.targets.values()))
    for target in range(len(rules.targets)):
        own = which == target
        first, end = (
            patient_day(patient[own], day[own]).searchsorted(patient_day(who, edge), "right")
            for edge in (after, FUTURE)
        )
        summed = np.append(0, np.cumsum(weight[own], dtype=np.int64))
        confirmed = summed[end] - summed[first] >= rules.outcome.min_records
        yield np.where(confirmed, np.append(day[own], FUTURE)[first], FUTURE)
