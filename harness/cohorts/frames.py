"""A cohort from two pandas frames, which become a source and the file of a `given` design."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.declarations import validated
from ..core.errors import BadInput
from ..sources.database import Database, open_database
from ..sources.events.tables import EventTable
from ..sources.formats.folder import MappedSource
from ..sources.parsing.amounts import read_amounts
from ..sources.parsing.dates import read_dates
from ..sources.parsing.tables import InputTable, open_frame
from ..sources.parsing.values import bad_cell, distinct, identifier
from ..sources.patients import SEXES, UNKNOWN_BIRTH
from ..sources.settings import EventsSection, PatientsSection
from . import cohort_file
from .designs import given
from .designs.assembly import cohort_of
from .designs.rules import OLDEST, read_rules
from .records import read_records
from .settings import DayCount, Design, HorizonDays, Outcome

PATIENTS = PatientsSection(
    patient="patient", sex="sex", sex_codes={"0": "female", "1": "male"}, start="observed_from"
)
EVENTS = EventsSection(
    patient="patient", date="date", code=["code"], amount="amount", value="value", unit="unit"
)
A_DAY = 0.01  # in years, with room for rounding


def cohort_from_frames(
    patients: pd.DataFrame, events: pd.DataFrame, gap_days: int, horizon_days: int | None
) -> Cohort:
    for frame in (patients, events):
        if not isinstance(frame, pd.DataFrame):
            raise BadInput(f"from_frames takes two pandas frames, not a {type(frame).__name__}.")
    design = Design(
        kind="given",
        path="the patients frame",
        min_events=0,
        gap_days=validated("gap_days", DayCount, gap_days),
        horizon_days=validated("horizon_days", HorizonDays, horizon_days),
    )
    with open_database() as database:
        rows = open_frame(
            database, patients, "The patients frame", cohort_file.OURS, [*cohort_file.OPTIONAL, "age", "sex"]
        )
        codes = open_frame(
            database, events, "The events frame", ["patient", "date", "code"], ["amount", "value", "unit"]
        )
        _refuse_other_sexes(database, rows)
        source = MappedSource(
            rows.derive(database, f"SELECT *, DATE '1800-01-01' AS observed_from FROM {rows.sql}"),
            PATIENTS,
            [EventTable(codes, EVENTS, of_more_patients=True)],
        )
        if not (listed := cohort_file.given_rows(database, rows)).has_labels:
            raise BadInput(f"{rows.label} has no labels.")
        with read_records(database, source, listed.timed) as records:
            cohort = cohort_of(rows.label, given.select(read_rules(records, Outcome(), design), listed))
            age = _ages(database, rows, cohort)
    labelled = replace(cohort.labelled, histories=replace(cohort.labelled.histories, age=age))
    attrition = [step for step in cohort.attrition if step.reason != UNKNOWN_BIRTH]  # the frame gives ages
    return replace(cohort, labelled=labelled, attrition=attrition, notes=())


def _refuse_other_sexes(database: Database, rows: InputTable) -> None:
    """Beside a 2, a 1 may be either sex, and a frame has no `sex_codes` to say which."""
    for value in distinct(database, rows.sql, "sex", identifier("raw")).values:
        if value.casefold() not in (*SEXES, *PATIENTS.sex_codes):
            raise bad_cell(
                database, rows, "sex", value, "is not a sex. Use F and M, or 0 for female and 1 for male"
            )


def _ages(database: Database, rows: InputTable, cohort: Cohort) -> NDArray[np.float32]:
    (age, join), when = (
        read_amounts(database, rows, "age"),
        read_dates(database, rows, ["cutoff"], None)["cutoff"],
    )
    found = database.rows(
        f"""SELECT {identifier("source.patient")}, {when.day("days")}, min({age}), max({age})
        FROM {rows.sql} source {join} {when.join("days")} WHERE {age} BETWEEN 0 AND {OLDEST + 1} GROUP BY 1, 2"""
    )
    if any(most - least > A_DAY for *_, least, most in found):
        raise BadInput(f"{rows.label} has rows that disagree on one patient's age on one day. Correct one.")
    ages = {(who, day): least for who, day, least, _ in found}
    days = np.asarray(cohort.cutoff, "M8[D]").astype(int).tolist()
    return np.array(
        [ages.get(row, np.nan) for row in zip(cohort.patient.tolist(), days, strict=True)], np.float32
    )
