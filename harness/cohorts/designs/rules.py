"""What every design shares: the outcome's dates and the rules on a cut-off."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.errors import BadInput
from ...core.kinds import DEATH, kind_of
from ...sources.parsing.days import FUTURE, PAST
from ...sources.patients import EpochDays, Patients
from ..code_index import CodeIndex
from ..records import SourceRecords
from ..settings import Design, Outcome
from .question import listed
from .targets import matching, targets_of

OLDEST = 120
UNDATED = "an outcome or excluded record with no usable date or code"


@dataclass(frozen=True)
class CutoffLimit:
    """For each patient, the first and the last day that one rule allows as a cut-off."""

    reason: str
    earliest: EpochDays | int = PAST
    latest: EpochDays | int = FUTURE


@dataclass(frozen=True)
class CohortRules:
    records: SourceRecords
    outcome: Outcome
    design: Design
    targets: Mapping[str, Sequence[int]]  # each one's terms
    entry: Sequence[int]  # the terms whose records are cut-offs
    first_records: Sequence[NDArray[np.int32]]  # patient, target, day and summed weight
    undated: NDArray[np.bool_]  # an outcome or excluded record may lie on either side of any cut-off
    limits: Sequence[CutoffLimit]

    def first_record(self, target: int = 0) -> EpochDays:
        """For each patient; FUTURE if there is none."""
        patient, which, day, _ = self.first_records
        return _by_patient(self.records.patients, patient, day, which == target)

    def onset(self, target: int = 0) -> EpochDays:
        """The first record, for patients who reach min_records."""
        patient, which, day, weight = self.first_records
        confirmed = (which == target) & (weight >= self.outcome.min_records)
        return _by_patient(self.records.patients, patient, day, confirmed)

    @property
    def predicts_death(self) -> bool:
        return any(
            self.records.terms[term].code == DEATH for terms in self.targets.values() for term in terms
        )

    @property
    def source_end(self) -> int:
        """Where no end of observation is given, an outcome is seen only for as long as its kind is recorded."""
        records = self.records
        codes = {records.terms[term].code for terms in self.targets.values() for term in terms} - {DEATH}
        early = {} if (records.patients.enrolment[2] < FUTURE).any() else records.events.early_ends
        return min([records.periods.source_end, *(early.get(kind, FUTURE) for kind in map(kind_of, codes))])

    @property
    def too_few_events(self) -> str:
        least, days = self.design.min_events, self.design.history_days
        within = f"the last {days:,} days" if days else "the history"
        return f"{'no event' if least == 1 else f'fewer than {least:,} events'} in {within} (min_events)"


def read_rules(
    records: SourceRecords, outcome: Outcome, design: Design, to_score: bool = False
) -> CohortRules:
    """Records that are only `to_score` need not hold the outcome."""
    codes = CodeIndex.of(records.terms)
    targets = targets_of(outcome, codes, to_score)
    exclude, among, entry = (
        matching(outcome, key, own, codes, may_be_absent=key == "outcome.exclude") if own else []
        for key, own in (
            ("outcome.exclude", outcome.exclude),
            ("outcome.among", outcome.among),
            ("design.date", design.entry.codes),
        )
    )
    patient, which, day, weight = records.first_records([*targets.values(), exclude, among])
    excluded, included = (
        _by_patient(records.patients, patient, day, which == len(targets) + place) for place in (0, 1)
    )
    undated = records.undated([term for terms in (*targets.values(), exclude) for term in terms])
    limits = [
        CutoffLimit(UNDATED, latest=_last_clear_of(undated, outcome, design)),
        *_age_limits(records.patients, design),
    ]
    if outcome.exclude:
        limits.append(
            CutoffLimit(
                f"a record of {listed(outcome.exclude)} by the cut-off (exclude)", latest=excluded - 1
            )
        )
    if outcome.among:
        limits.append(
            CutoffLimit(f"no record of {listed(outcome.among)} by the cut-off (among)", earliest=included)
        )
    if "sex" in design.match and (records.patients.sex < 0).all():
        raise BadInput(
            "The design matches on sex, but nobody's is known. Set sex and sex_codes in [source.patients]."
        )
    found = [values[which < len(targets)] for values in (patient, which, day, weight)]
    return CohortRules(records, outcome, design, targets, entry, found, undated < FUTURE, limits)


def _last_clear_of(undated: EpochDays, outcome: Outcome, design: Design) -> EpochDays:
    """The last cut-off whose label these records cannot change. Under min_records, a later one may confirm it."""
    if design.horizon_days is None or outcome.min_records > 1:
        return np.where(undated < FUTURE, PAST, undated)
    return np.where(undated < FUTURE, undated - design.gap_days - design.horizon_days - 1, undated)


def _age_limits(patients: Patients, design: Design) -> Iterator[CutoffLimit]:
    known, aged = patients.birth > PAST, design.min_age is not None or design.max_age is not None
    if (aged or "age" in design.match) and not known.any():
        raise BadInput(
            "The design uses age, but no patient's birth is known. Set birth in [source.patients]."
        )
    yield CutoffLimit("not yet born at the cut-off", earliest=patients.born)
    yield CutoffLimit(
        f"older than {OLDEST}, so the birth is wrong",
        latest=np.where(known, patients.birthday(OLDEST + 1) - 1, FUTURE),
    )
    if aged:
        yield CutoffLimit("age unknown", earliest=np.where(known, PAST, FUTURE))
    if design.min_age:
        yield CutoffLimit(
            f"younger than {design.min_age} (min_age)", earliest=patients.birthday(design.min_age)
        )
    if design.max_age is not None:
        yield CutoffLimit(
            f"older than {design.max_age} (max_age)", latest=patients.birthday(design.max_age + 1) - 1
        )


def _by_patient(patients: Patients, patient: NDArray, day: NDArray, chosen: NDArray[np.bool_]) -> EpochDays:
    days = np.full(len(patients), FUTURE, np.int32)
    days[patient[chosen]] = day[chosen]
    return days
