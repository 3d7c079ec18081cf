"""From a study to its cohort."""

from dataclasses import replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from ...core.cohort import Attrition, Cohort, Window
from ...core.errors import BadInput
from ...core.histories import Histories, Labelled
from ...sources.parsing.days import date_of, day_of
from ..histories import gather
from ..records import SourceRecords, open_records
from ..settings import Design, Outcome, Study
from . import case_control, given, landmark, next_disease
from .rules import TOO_FEW_EVENTS, CohortRules, DesignSample, read_rules

SHIFTED = "the source's dates are shifted for each patient"


def build_cohort(study: Study, seed: int = 0) -> Cohort:
    """One row a patient, in the order of their ids. The seed draws the controls of a case-control design."""
    outcome, design = _checked(study)
    with open_records(study, timed=design.kind == "given") as records:
        if records.events.shifted_dates:
            _refuse_calendar(study.path.name, design)
        rules = read_rules(records, outcome, design)
        only_seen = bool(outcome.groups) and design.kind != "given"
        cohort = cohort_of(study.path.name, rules, _select(study, rules, seed), only_seen)
    return replace(cohort, simulated=study.simulated)


def cohort_of(name: str, rules: CohortRules, sample: DesignSample, only_seen: bool = False) -> Cohort:
    """A design's sample with its histories. With `only_seen`, a target that is new for nobody is dropped."""
    records, design, selection = rules.records, rules.design, sample.selection
    who = np.flatnonzero(selection.kept)
    times = None if sample.cutoff_time is None else sample.cutoff_time[who]
    gathered = gather(records, who, selection.cutoff[who], design.history_days, design.min_events, times)
    selection.left_out.append((TOO_FEW_EVENTS, who[~gathered.enough]))
    who, histories = who[gathered.enough], gathered.histories

    people = [Attrition(reason, len(left_out)) for reason, left_out in selection.left_out if len(left_out)]
    if not len(who):
        reasons = "; ".join(f"{step.reason}: {step.patients:,}" for step in people)
        raise BadInput(f"{name} leaves no patient in the cohort ({reasons}). {_span(records)}")
    unused = records.events.count - len(histories.code) - gathered.repeats
    rows = [
        *sample.kept_counts,
        *records.attrition,
        Attrition("record in no history of the cohort", records=unused),
        Attrition("record of a code that the patient already had that day", records=gathered.repeats),
    ]
    return Cohort(
        _labelled(rules, sample, who, histories, only_seen),
        records.patients.ids[who],
        selection.cutoff[who].astype("M8[D]"),
        None if sample.matched_set is None else sample.matched_set[who],
        (*people, *(step for step in rows if step.records)),
        sample.sampling,
        Window(
            design.history_days,
            design.gap_days,
            design.horizon_days or (None if design.kind == "given" else 1),
        ),
        shifted_dates=records.events.shifted_dates,
        notes=(*records.notes, *sample.notes),
    )


def histories_on(study: Study, day: date, history_days: int | None) -> tuple[NDArray[np.str_], Histories]:
    """The ids and histories of everybody under observation on a day. Only [source] is needed."""
    cutoff = day_of(day)
    shifted = BadInput(f"{study.path.name}: {SHIFTED}, so its patients cannot be scored on one calendar day.")
    if study.shifted_dates:
        raise shifted
    with open_records(study) as records:
        if records.events.shifted_dates:
            raise shifted
        _, observed_to = records.periods.latest(np.arange(len(records.patients)), cutoff)
        who = np.flatnonzero((observed_to >= cutoff) & (records.patients.born <= cutoff))
        if not len(who):
            raise BadInput(f"Nobody in {study.path.name} is under observation on {day}. {_span(records)}")
        return records.patients.ids[who], gather(
            records, who, np.full(len(who), cutoff), history_days, 0
        ).histories


def _checked(study: Study) -> tuple[Outcome, Design]:
    """Refuses, before any record is read, what is incomplete or would mislabel."""
    design, outcome, name = study.design, study.outcome or Outcome(), study.path.name
    if design is None:
        raise BadInput(f"{name} needs [design] to make a cohort.")
    several = bool(outcome.targets or outcome.groups)
    if design.kind == "next-disease":
        if not (several or outcome.codes):
            raise BadInput(f'{name} needs [outcome.targets], or groups = "chronic" in [outcome].')
        if outcome.min_records > 1:
            raise BadInput(f"{name}: next-disease looks at one visit, so min_records cannot be above 1.")
    elif design.kind != "given" and not outcome.codes:
        other = "; targets and groups are for next-disease" if several else ""
        raise BadInput(f"{name} needs codes in [outcome] for a {design.kind} design{other}.")
    if study.shifted_dates:
        _refuse_calendar(name, design)
    return outcome, design


def _refuse_calendar(name: str, design: Design) -> None:
    if design.kind == "case-control" or isinstance(design.date, date):
        raise BadInput(
            f"{name}: {SHIFTED}, so a {design.kind} design cannot give patients one calendar cut-off. "
            'Use a landmark with date = "first-visit", or next-disease.'
        )


def _select(study: Study, rules: CohortRules, seed: int) -> DesignSample:
    match rules.design.kind:
        case "case-control":
            return case_control.select(rules, seed)
        case "landmark":
            return landmark.select(rules)
        case "next-disease":
            return next_disease.select(rules)
        case "given":
            return given.select(
                rules, given.open_file(rules.records.database, study.path.parent, rules.design.path or "")
            )


def _labelled(
    rules: CohortRules, sample: DesignSample, who: NDArray[np.intp], histories: Histories, only_seen: bool
) -> Labelled:
    labels = sample.labels[who]
    at_risk = np.ones_like(labels) if sample.at_risk is None else sample.at_risk[who]
    columns = np.flatnonzero(labels.any(axis=0) | (not only_seen)).tolist()
    if not columns:
        raise BadInput(
            "No chronic disease is new at any patient's last visit, so there is nothing to predict."
        )
    targets, terms = [sample.targets[column] for column in columns], rules.records.events.terms
    target_codes = [
        sorted({terms[index].code for index in rules.targets.get(target, [])}) for target in targets
    ]
    return Labelled(histories, labels[:, columns], at_risk[:, columns], targets, target_codes)


def _span(records: SourceRecords) -> str:
    return f"The records run from {date_of(records.events.first_day)} to {date_of(records.events.last_day)}."
