"""Each case with controls who were at risk on its onset date, and who share its cut-off."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from ...core.cohort import Attrition, Sampling
from ...sources.parsing.days import FUTURE, PAST
from ..observation import patient_day
from .rules import UNDATED, CohortRules
from .selection import DesignSample, Selection

log = logging.getLogger(__name__)

CALIPER = 730  # days between births
Who = NDArray[np.integer]
HasHistory = Callable[[Who, Who | int], NDArray[np.bool_]]


@dataclass(frozen=True)
class ControlPool:
    """Spells in which a patient could be a control, as ranges of cut-offs, sorted by what is matched on.

    A patient's spells do not overlap, so to draw a spell is to draw a patient.
    """

    likeness: NDArray[np.int64]
    patient: Who
    earliest: Who
    latest: Who

    def __getitem__(self, rows: NDArray) -> "ControlPool":
        return ControlPool(self.likeness[rows], self.patient[rows], self.earliest[rows], self.latest[rows])


def select(rules: CohortRules, seed: int) -> DesignSample:
    design, onset = rules.design, rules.onset()
    has_history = _history_test(rules)
    cases = Selection.of_everybody(rules, onset - design.gap_days - 1)
    cases.kept = onset < FUTURE
    cases.apply_rules(until=onset, unobserved="not under observation from the cut-off to the onset")
    cases.leave_out(rules.too_few_events, ~has_history(np.arange(len(cases.kept)), cases.cutoff))
    eligible = np.flatnonzero(cases.kept)
    in_date_order = eligible[np.argsort(cases.cutoff[eligible], kind="stable")]
    case_of = _match(rules, in_date_order, cases.cutoff, has_history, np.random.default_rng(seed))

    is_case = case_of == np.arange(len(case_of))
    selection = Selection.of_everybody(rules, cases.cutoff[case_of])
    selection.kept = case_of >= 0
    # A case that a rule left out may still have been drawn, earlier, as a control.
    for reason, who in cases.left_out:
        selection.left_out.append((f"case: {reason}", who[~selection.kept[who]]))
    alone = eligible[~selection.kept[eligible]]
    selection.left_out.append(("case: no control could be found", alone))
    others = (onset == FUTURE) & ~selection.kept
    selection.left_out.append((UNDATED, np.flatnonzero(others & rules.undated)))
    selection.left_out.append(("not drawn as a control", np.flatnonzero(others & ~rules.undated)))
    used_up = int((selection.kept & ~is_case)[eligible].sum())

    notes = []
    if 10 * len(alone) > len(alone) + is_case.sum():
        notes.append(
            "Over 10 % of the cases have no control and are left out. Match on less, or ask for fewer controls."
        )
        log.warning("%s", notes[0])
    if selection.kept.sum() < is_case.sum() * (1 + design.controls):
        notes.append("Some cases have fewer controls than were asked for.")
    if 10 * used_up > len(eligible):
        notes.append(
            "Over 10 % of the cases were drawn as controls before their onset, and so are not cases. "
            "Ask for fewer controls, or use a landmark."
        )
        log.warning("%s", notes[-1])
    number = np.zeros(len(case_of), np.int64)
    number[in_date_order] = np.cumsum(is_case[in_date_order]) - 1
    sampling = Sampling(on_outcome=True, matched=bool(design.match), prevalence=design.prevalence)
    return DesignSample(
        selection,
        is_case[:, None],
        matched_set=number[case_of],
        sampling=sampling,
        notes=notes,
        counts=[Attrition("case drawn as a control before its onset (kept)", records=used_up)],
    )


def _history_test(rules: CohortRules) -> HasHistory:
    """Tells whether patients have `min_events` events in the window that ends at a cut-off."""
    enough, days = rules.design.min_events, rules.design.history_days
    events = rules.records.telling_events(days, enough) if enough else np.empty(0, np.int64)

    def has_history(who: Who, cutoff: Who | int) -> NDArray[np.bool_]:
        ends = patient_day(who, cutoff)
        starts = ends - (days or FUTURE - PAST)
        return events.searchsorted(ends, "right") - events.searchsorted(starts, "right") >= enough

    return has_history


def _pool(rules: CohortRules, likeness: NDArray[np.int64]) -> ControlPool:
    design, periods, who = rules.design, rules.records.periods, rules.records.periods.patient
    to_onset = design.gap_days + 1
    everybody = np.zeros(len(likeness), np.int32)
    earliest = reduce(np.maximum, [limit.earliest for limit in rules.limits], everybody + PAST)
    latest = reduce(np.minimum, [limit.latest for limit in rules.limits], rules.first_record() - 1 - to_onset)
    pool = ControlPool(
        likeness[who],
        who,
        np.maximum(earliest[who], periods.start + design.washout_days),
        np.minimum(latest[who], periods.end - to_onset),
    )
    return pool[np.argsort(pool.likeness, kind="stable")]


def _match(
    rules: CohortRules, cases: Who, cutoffs: Who, has_history: HasHistory, random: np.random.Generator
) -> Who:
    """For each patient, the case whose set they are in, or -1."""
    design, patients = rules.design, rules.records.patients
    likeness = patient_day(patients.sex * ("sex" in design.match), patients.birth * ("age" in design.match))
    pool, case_of = _pool(rules, likeness), np.full(len(patients), -1)
    looked_at = 0
    for done, case in enumerate(cases):
        if done % 1000 == 0:
            log.info("Drawing controls", extra={"done": done, "total": len(cases)})
        if case_of[case] >= 0:
            continue
        cutoff = int(cutoffs[case])
        if looked_at > len(pool.patient):  # shed those who can never be drawn again, at a cost already paid
            pool, looked_at = pool[(case_of[pool.patient] < 0) & (pool.latest >= cutoff)], 0
        low, high = pool.likeness.searchsorted(likeness[case] + np.array([-CALIPER, CALIPER + 1]))

        # The first who qualify, in a random order, are a fair draw. A few tries are nearly always enough.
        tries = 8 * design.controls
        while True:
            spells = low + random.choice(high - low, min(tries, high - low), replace=False)
            who = pool.patient[spells]
            who = who[
                (pool.earliest[spells] <= cutoff) & (cutoff <= pool.latest[spells]) & (case_of[who] < 0)
            ]
            controls = who[has_history(who, cutoff)][: design.controls]
            looked_at += len(spells)
            if len(controls) == design.controls or len(spells) == high - low:
                break
            tries *= 16
        if len(controls):
            case_of[controls] = case_of[case] = case
    return case_of
