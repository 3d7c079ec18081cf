"""From a study to its cohort."""

from dataclasses import replace
from functools import partial

from ...core.cohort import Cohort
from ...core.errors import BadInput
from ...sources.database import Database, open_database
from ...sources.parsing.tables import find_files, open_frame, open_table
from .. import cohort_file
from ..cohort_file import GivenRows
from ..meds_splits import meds_roles
from ..records import open_records
from ..settings import Design, Outcome, Study
from ..study import dump_study
from . import case_control, given, landmark, next_disease
from .assembly import cohort_of
from .question import question
from .rules import CohortRules, read_rules
from .selection import DesignSample

SHIFTED = "the source's dates are shifted for each patient"


def build_cohort(study: Study, seed: int = 0) -> Cohort:
    """Its rows are in order of id and cut-off. The seed draws the controls of a case-control design."""
    name, (outcome, design) = study.path.name, _checked(study)
    with open_database() as database:
        rows = _given_rows(database, study, outcome, design) if design.kind == "given" else None
        if rows and rows.of_meds and "min_events" not in design.model_fields_set:
            design = design.model_copy(update={"min_events": 0})  # a benchmark's task keeps its rows
            study = study.model_copy(update={"design": design})
        with open_records(database, study, timed=bool(rows and rows.timed)) as records:
            if records.events.shifted_dates:
                _refuse_calendar(name, design)
            sample = _select(read_rules(records, outcome, design), rows, seed)
            if sample.role is None and (roles := meds_roles(study, records)) is not None:
                sample = replace(sample, role=roles[sample.selection.who])
            cohort = cohort_of(
                name, sample, only_seen=bool(outcome.groups) and not (rows and rows.has_labels)
            )
    asked = question(study.title or "", records, outcome, design, cohort.labelled.targets)
    return replace(cohort, simulated=study.simulated, question=asked, study=dump_study(study))


def _checked(study: Study) -> tuple[Outcome, Design]:
    """Refuses, before any record is read, what is incomplete or would mislabel."""
    design, outcome, name = study.design, study.outcome or Outcome(), study.path.name
    if design is None:
        raise BadInput(f"{name} needs [design] to make a cohort.")
    if design.kind == "case-control" and not outcome.codes:
        other = "; targets and groups are for the other designs" if outcome.is_named else ""
        raise BadInput(f"{name} needs codes in [outcome] for a case-control design{other}.")
    if design.kind != "given" and not outcome.is_named:
        raise BadInput(
            f'{name} needs codes in [outcome] for a {design.kind} design, or [outcome.targets], or groups = "chronic".'
        )
    if design.kind == "next-disease" and outcome.min_records > 1:
        raise BadInput(f"{name}: next-disease looks at one visit, so min_records cannot be above 1.")
    if outcome.recurrent and design.kind not in ("landmark", "given"):
        raise BadInput(f"{name}: recurrent is for landmark and given designs, not {design.kind}.")
    if study.shifted_dates:
        _refuse_calendar(name, design)
    return outcome, design


def _refuse_calendar(name: str, design: Design) -> None:
    if design.kind == "case-control" or design.days:
        raise BadInput(
            f"{name}: {SHIFTED}, so a {design.kind} design cannot give patients one calendar cut-off. "
            'Use a landmark with date = "first-visit" or { each = [codes] }, or next-disease.'
        )


def _given_rows(database: Database, study: Study, outcome: Outcome, design: Design) -> GivenRows:
    if design.path:
        opener = partial(open_table, database, find_files(study.path.parent, design.path))
    else:
        opener = partial(open_frame, database, design.frame, "The frame of [design]")
    rows = cohort_file.read(database, opener, design.date_format)
    if not (rows.has_labels or (outcome.is_named and design.horizon_days)):
        raise BadInput(
            f'{rows.label} has no labels in a column "label". Add them, or give [outcome] and horizon_days '
            f"in {study.path.name} to have them worked out."
        )
    return rows


def _select(rules: CohortRules, rows: GivenRows | None, seed: int) -> DesignSample:
    if rows:
        return given.select(rules, rows)
    if rules.design.kind == "case-control":
        return case_control.select(rules, seed)
    return (landmark if rules.design.kind == "landmark" else next_disease).select(rules)
