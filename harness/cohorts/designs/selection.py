"""The rows that a design considers, and the count of who is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...core.cohort import Attrition, Sampling
from ...sources.patients import EpochDays
from ..follow_up import Endings
from ..histories import GatheredHistories, gather
from .rules import CohortRules

NOT_OBSERVED = "not under observation at the cut-off"
ALREADY_ILL = "outcome recorded by the end of the gap"


@dataclass
class Selection:
    """A row is a patient at a cut-off. They are in order of patient, and then of time."""

    rules: CohortRules
    who: NDArray[np.integer]
    cutoff: NDArray[np.integer]
    no_row: str = ""  # why a patient of the source has none
    kept: NDArray[np.bool_] = field(init=False)
    left_out: list[tuple[str, NDArray[np.integer]]] = field(default_factory=list)  # why, and which rows

    def __post_init__(self) -> None:
        self.kept = np.ones(len(self.cutoff), bool)

    @classmethod
    def of_everybody(cls, rules: CohortRules, cutoff: NDArray[np.integer]) -> "Selection":
        return cls(rules, np.arange(len(cutoff)), cutoff)

    def leave_out(self, reason: str, rows: NDArray[np.bool_]) -> None:
        self.left_out.append((reason, np.flatnonzero(self.kept & rows)))
        self.kept &= ~rows

    def apply_rules(self, until: NDArray[np.integer] | int, unobserved: str = NOT_OBSERVED) -> EpochDays:
        """Keeps the rows that meet the rules and are observed from the washout to `until`.

        Returns the day on which each one's period of observation ends.
        """
        start, end = self.rules.records.periods.latest(self.who, self.cutoff)
        washout = self.rules.design.washout_days
        self.leave_out(unobserved, (start > self.cutoff) | (end < until))
        if (first := self.rules.records.own_starts) is not None:
            washout = self.rules.design.min_history_days or 0
            start = first[self.who] if washout else start
        self.leave_out(
            f"observed for less than {washout:,} days before the cut-off (min_history_days)",
            start > self.cutoff - washout,
        )
        for limit in self.rules.limits:
            earliest, latest = (
                day[self.who] if isinstance(day, np.ndarray) else day
                for day in (limit.earliest, limit.latest)
            )
            self.leave_out(limit.reason, (self.cutoff < earliest) | (self.cutoff > latest))
        return end

    def histories(
        self, days: int | None, time: NDArray[np.integer] | None = None, lost: NDArray[np.bool_] | None = None
    ) -> GatheredHistories:
        """Of the rows that are kept, and not `lost`.

        Leaves out those with too few events, the lost too: the weights are for those who could have been in.
        """
        least, lost = self.rules.design.min_events, np.zeros_like(self.kept) if lost is None else lost
        rows = np.flatnonzero(self.kept & (~lost | bool(least)))
        times = None if time is None else time[rows]
        gathered = gather(
            self.rules.records, self.who[rows], self.cutoff[rows], days, least, times, ~lost[rows]
        )
        too_few = np.zeros_like(self.kept)
        too_few[rows] = ~gathered.enough
        self.leave_out(self.rules.too_few_events, too_few)
        return gathered

    def attrition(self) -> list[Attrition]:
        """A patient counts at the step that takes their last row, so the steps and the cohort add up to the source."""
        rows = np.bincount(self.who, minlength=len(self.rules.records.patients))
        several, steps = rows.max() > 1, [Attrition(self.no_row, int((rows == 0).sum()))]
        for reason, gone in self.left_out:
            people, counts = np.unique(self.who[gone], return_counts=True)
            rows[people] -= counts
            apart = {"rows": len(gone), "touched": len(people)} if several else {}
            steps.append(Attrition(reason, int((rows[people] == 0).sum()), **apart))
        return [step for step in steps if step.patients or step.rows]


@dataclass(frozen=True)
class DesignSample:
    """A design's answer. Its arrays have an entry for every row of `selection`, kept or not."""

    selection: Selection
    labels: NDArray[np.bool_]  # rows x targets
    at_risk: NDArray[np.bool_] | None = None
    targets: Sequence[str] = ("outcome",)
    matched_set: NDArray[np.int64] | None = None
    sampling: Sampling = field(default_factory=Sampling)
    notes: Sequence[str] = ()
    cutoff_time: NDArray[np.integer] | None = None  # milliseconds since midnight; None: the whole day
    endings: Endings | None = None  # where the design follows its rows
    weight: NDArray[np.float64] | None = None
    role: NDArray[np.str_] | None = None
    counts: Sequence[Attrition] = ()  # of what is not a row of the selection, but should be known
