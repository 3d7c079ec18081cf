"""The people whom a model is to score on a day: those whom its study would have taken, by that study's rules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import BadInput
from ..core.histories import Histories
from ..sources.database import open_database
from ..sources.parsing.days import FUTURE, PAST, date_of, day_of
from ..sources.patients import Patients
from .code_index import CodeIndex
from .designs import SHIFTED, landmark
from .designs.question import listed
from .designs.rules import CohortRules, CutoffLimit, read_rules
from .designs.selection import ALREADY_ILL, Selection
from .records import SourceRecords, open_records
from .settings import FIRST_VISIT, Design, Outcome, Study

OR_EVERYBODY = "Those are the rules of the model's study; --everybody scores without them."


@dataclass(frozen=True)
class Eligibility:
    """What a model knows of the people whom it was trained on. With only `history_days`, it takes everybody."""

    history_days: int | None
    targets: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each one's codes
    study: Mapping[str, Any] | None = None  # its [outcome] and [design]
    ages: Sequence[int] | None = None  # the first and the last, where no rules chose its rows


@dataclass(frozen=True, eq=False)
class People:
    ids: NDArray[np.str_]
    histories: Histories
    at_risk: NDArray[np.bool_]  # patients x the eligibility's targets
    left_out: dict[str, int]  # patients, by reason
    code_names: Mapping[str, str]


def people_on(source: Study, day: date, eligibility: Eligibility) -> People:
    """Only the study's [source] is read."""
    name = source.path.name
    shifted = BadInput(f"{name}: {SHIFTED}, so its patients cannot be scored on one calendar day.")
    if source.shifted_dates:
        raise shifted
    with open_database() as database, open_records(database, source) as records:
        if records.events.shifted_dates:
            raise shifted
        if day_of(day) > records.periods.source_end:
            raise BadInput(
                f"{name} observes nobody after {date_of(records.periods.source_end)}, so nobody can be scored on "
                f"{day}. Give the last day as --date. Or, if the records are complete up to {day}, make that the "
                "patients' end of observation."
            )
        try:
            rules = _rules(records, eligibility)
        except BadInput as error:
            raise BadInput(f"{error} {OR_EVERYBODY}") from None
        selection = _rows_on(rules, day_of(day))
        selection.apply_rules(until=selection.cutoff)
        at_risk = landmark.at_risk_after(selection, 0)[
            :, list(map(list(rules.targets).index, eligibility.targets))
        ]
        if eligibility.targets:
            selection.leave_out(ALREADY_ILL, at_risk.sum(axis=1) == 0)
        gathered = selection.histories(eligibility.history_days)
        left_out = _left_out(selection)
        if not selection.kept.any():
            reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
            advice = f" {OR_EVERYBODY}" * bool(eligibility.targets)
            raise BadInput(f"Nobody in {name} can be scored on {day} ({reasons}). {records.span}{advice}")
        ids = records.patients.ids[selection.who[selection.kept]]
        return People(ids, gathered.histories, at_risk[selection.kept], left_out, records.events.names)


def _rules(records: SourceRecords, eligibility: Eligibility) -> CohortRules:
    """With every target of the model, though these records may hold none of some."""
    if study := eligibility.study:
        given = {"path": "unread"} if study["design"]["kind"] == "given" else {}
        design = Design.model_validate(study["design"] | given).model_copy(update={"match": []})
        rules = read_rules(records, Outcome.model_validate(study.get("outcome", {})), design, to_score=True)
    else:
        rules = _rules_without_study(records, eligibility)
    if eligibility.ages:
        rules = replace(rules, limits=[*rules.limits, _aged(records.patients, *eligibility.ages)])
    return replace(
        rules, targets={name: rules.targets.get(name, []) for name in [*rules.targets, *eligibility.targets]}
    )


def _rules_without_study(records: SourceRecords, eligibility: Eligibility) -> CohortRules:
    index, patients = CodeIndex.of(records.terms), records.patients
    found = {
        name: [code for code in codes if ":" in code and index.find(code)]
        for name, codes in eligibility.targets.items()
    }
    outcome = Outcome.model_construct(
        targets={name: codes for name, codes in found.items() if codes}, one_icd_version=True
    )
    rules = read_rules(records, outcome, Design(kind="given", path="unread", min_events=0), to_score=True)
    if not eligibility.targets:
        return replace(rules, limits=[CutoffLimit("not yet born at the cut-off", earliest=patients.born)])
    return rules


def _aged(patients: Patients, youngest: int, oldest: int) -> CutoffLimit:
    known = patients.birth > PAST
    return CutoffLimit(
        f"not aged {youngest} to {oldest}, as in training",
        np.where(known, patients.birthday(youngest), PAST),
        np.where(known, patients.birthday(oldest + 1) - 1, FUTURE),
    )


def _rows_on(rules: CohortRules, day: int) -> Selection:
    """A study with cut-offs at records is about the people who have such a record that day."""
    design = rules.design
    if not (design.entry.codes or design.date == FIRST_VISIT):
        return Selection.of_everybody(rules, np.full(len(rules.records.patients), day))
    selection = landmark.entries(rules)
    entry = f"record of {listed(design.entry.codes)}" if design.entry.codes else "visit"
    selection.leave_out(
        f"no {'' if design.entry.each else 'first '}{entry} that day", selection.cutoff != day
    )
    return selection


def _left_out(selection: Selection) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for step in selection.attrition():
        counts["already has the outcome" if step.reason == ALREADY_ILL else step.reason] += step.patients
    return dict(+counts)
