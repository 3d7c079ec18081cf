"""What every design shares: the outcome's dates, the rules on a cut-off, and the count of who is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...core.cohort import Attrition, Sampling
from ...core.errors import BadInput
from ...sources.parsing.days import FUTURE, PAST
from ...sources.patients import EpochDays
from ..code_index import CodeIndex
from ..records import SourceRecords
from ..settings import Design, Outcome
from .targets import matching, targets_of

OLDEST = 120
NOT_OBSERVED = "not under observation at the cut-off"
TOO_FEW_EVENTS = "fewer events than min_events in the history"
UNDATED = "an outcome or excluded record with no usable date"
ALREADY_ILL = "outcome recorded by the end of the gap"


@dataclass(frozen=True)
class CutoffLimit:
    """For each patient, the first and the last day that one rule allows as a cut-off."""

    reason: str
    earliest: EpochDays | int = PAST
    latest: EpochDays | int = FUTURE


@dataclass(frozen=True)
class CohortRules:
    records: SourceRecords
    design: Design
    targets: Mapping[str, Sequence[int]]  # each one's terms
    first_records: Sequence[NDArray[np.int32]]  # patient, target, day and summed weight
    first_record: EpochDays  # of the first target; FUTURE if there is none
    onset: EpochDays  # the same, for patients who reach min_records
    undated: NDArray[np.bool_]  # an outcome or excluded record may lie on either side of any cut-off
    limits: Sequence[CutoffLimit]


def read_rules(records: SourceRecords, outcome: Outcome, design: Design) -> CohortRules:
    patients, codes = records.patients, CodeIndex.of(records.events.terms)
    targets = targets_of(outcome, codes)
    exclude = matching(outcome, "exclude", outcome.exclude, codes) if outcome.exclude else []
    among = matching(outcome, "among", outcome.among, codes) if outcome.among else []
    patient, which, day, weight = records.first_records([*targets.values(), exclude, among])

    def first(chosen: NDArray[np.bool_]) -> EpochDays:
        days = np.full(len(patients), FUTURE, np.int32)
        days[patient[chosen]] = day[chosen]
        return days

    known = patients.birth > PAST
    aged = design.min_age is not None or design.max_age is not None
    if (aged or "age" in design.match) and not known.any():
        raise BadInput(
            "The design uses age, but no patient's birth is known. Set birth in [source.patients]."
        )
    if "sex" in design.match and (patients.sex < 0).all():
        raise BadInput(
            "The design matches on sex, but nobody's is known. Set sex and sex_codes in [source.patients]."
        )
    undated = records.undated([term for terms in (*targets.values(), exclude) for term in terms])
    limits = [
        CutoffLimit(UNDATED, earliest=np.where(undated, FUTURE, PAST)),
        CutoffLimit("not yet born at the cut-off", earliest=patients.born),
        CutoffLimit(
            f"older than {OLDEST}, so the birth is wrong",
            latest=np.where(known, patients.birthday(OLDEST + 1) - 1, FUTURE),
        ),
    ]
    if aged:
        limits.append(CutoffLimit("age unknown", earliest=np.where(known, PAST, FUTURE)))
    if design.min_age:
        limits.append(CutoffLimit("younger than min_age", earliest=patients.birthday(design.min_age)))
    if design.max_age is not None:
        limits.append(CutoffLimit("older than max_age", latest=patients.birthday(design.max_age + 1) - 1))
    if outcome.exclude:
        limits.append(CutoffLimit("an excluded code by the cut-off", latest=first(which == len(targets)) - 1))
    if outcome.among:
        limits.append(
            CutoffLimit("no code of among by the cut-off", earliest=first(which == len(targets) + 1))
        )

    is_target = which < len(targets)
    is_outcome = is_target & (which == 0)
    onset = first(is_outcome & (weight >= outcome.min_records))
    found = [values[is_target] for values in (patient, which, day, weight)]
    return CohortRules(records, design, targets, found, first(is_outcome), onset, undated, limits)


@dataclass
class Selection:
    """The patients who are still in, with every patient's cut-off."""

    rules: CohortRules
    cutoff: NDArray[np.integer]
    kept: NDArray[np.bool_] = field(init=False)
    left_out: list[tuple[str, NDArray[np.integer]]] = field(default_factory=list)  # why, and who

    def __post_init__(self) -> None:
        self.kept = np.ones(len(self.cutoff), bool)

    def leave_out(self, reason: str, who: NDArray[np.bool_]) -> None:
        self.left_out.append((reason, np.flatnonzero(self.kept & who)))
        self.kept &= ~who

    def apply_rules(self, until: NDArray[np.integer] | int, unobserved: str = NOT_OBSERVED) -> EpochDays:
        """Keeps those who meet the rules and are observed from the washout to `until`.

        Returns the day on which each one's period of observation ends.
        """
        start, end = self.rules.records.periods.latest(np.arange(len(self.cutoff)), self.cutoff)
        self.leave_out(unobserved, (start > self.cutoff) | (end < until))
        self.leave_out(
            "observed for less than min_history_days", start > self.cutoff - self.rules.design.washout_days
        )
        for limit in self.rules.limits:
            self.leave_out(limit.reason, (self.cutoff < limit.earliest) | (self.cutoff > limit.latest))
        return end


@dataclass(frozen=True)
class DesignSample:
    """A design's answer. Its arrays have a row for every patient of the source."""

    selection: Selection
    labels: NDArray[np.bool_]  # patients x targets
    at_risk: NDArray[np.bool_] | None = None
    targets: Sequence[str] = ("outcome",)
    matched_set: NDArray[np.int64] | None = None
    sampling: Sampling = field(default_factory=Sampling)
    notes: Sequence[str] = ()
    cutoff_time: NDArray[np.integer] | None = None  # milliseconds since midnight; None: the whole day
    kept_counts: Sequence[Attrition] = ()  # of what is in the cohort, but should be known
