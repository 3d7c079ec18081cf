"""A cohort from two pandas frames, which become a source and the file of a `given` design."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.declarations import validated
from ..core.errors import BadInput
from ..sources.database import Database, open_database
from ..sources.event_tables import EventTable
from ..sources.formats.folder import MappedSource
from ..sources.parsing.amounts import read_amounts
from ..sources.parsing.tables import InputTable, open_frame
from ..sources.parsing.values import bad_cell, distinct, identifier
from ..sources.patients import SEXES, UNKNOWN_BIRTH
from ..sources.settings import EventsSection, PatientsSection
from .designs import cohort_of, given
from .designs.rules import OLDEST, read_rules
from .records import read_records
from .settings import DayCount, Design, HorizonDays, Outcome

PATIENTS = PatientsSection(
    patient="patient", sex="sex", sex_codes={"0": "female", "1": "male"}, start="observed_from"
)
EVENTS = EventsSection(patient="patient", date="date", code=["code"], amount="amount")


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
    if str(events.dtypes.get("code")).startswith(
        ("object", "list", "large_list")
    ):  # the first may hold lists
        events = events.explode("code")
    with open_database() as database:
        rows = open_frame(
            database, patients, "The patients frame", given.COLUMNS, [*given.OPTIONAL, "age", "sex"]
        )
        codes = open_frame(database, events, "The events frame", ["patient", "date", "code"], ["amount"])
        _refuse_other_sexes(database, rows)
        source = MappedSource(
            rows.derive(database, f"SELECT *, DATE '1800-01-01' AS observed_from FROM {rows.sql}"),
            PATIENTS,
            [EventTable(codes, EVENTS, of_more_patients=True)],
        )
        with read_records(database, source, timed=True) as records:
            rules = read_rules(records, Outcome(), design)
            cohort = cohort_of("The patients frame", rules, given.select(rules, rows))
            age = _ages(database, rows, cohort.patient)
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


def _ages(database: Database, rows: InputTable, ids: NDArray[np.str_]) -> NDArray[np.float32]:
    age, join = read_amounts(database, rows, "age")
    pairs = database.rows(
        f"""SELECT DISTINCT {identifier("source.patient")} AS id, {age} AS years FROM {rows.sql} source {join}
        WHERE years BETWEEN 0 AND {OLDEST + 1}"""
    )
    if len(ages := dict(pairs)) < len(pairs):
        raise BadInput(f"{rows.label} has rows that disagree on one patient's age. Keep one row a patient.")
    return np.array([ages.get(who, np.nan) for who in ids.tolist()], np.float32)
