"""The hospital stays among OMOP's visits."""

from collections.abc import Collection

from ..database import one_of
from ..events.tables import EventTable
from ..failures import reading
from ..parsing.tables import InputTable
from ..parsing.values import cleaned
from .folder import SourceFolder
from .omop_concepts import Concepts
from .stay_events import stay_events

VISIT = "visit_occurrence_id"
KIND = "TRY_CAST(visit_concept_id AS BIGINT)"
INPATIENT = {"9201", "262", "8717"}  # inpatient visit, emergency room and inpatient visit, inpatient hospital
STILL_PATIENT = 32220  # the type of a visit whose end is only the day of the extract
DATES = [f"visit_{edge}_{form}" for edge in ("start", "end") for form in ("date", "datetime")]


def read_visits(folder: SourceFolder) -> tuple[InputTable | None, set[str]]:
    """With the concepts that they use."""
    if not folder.files("visit_occurrence"):
        return None, set()
    optional = [VISIT, "visit_concept_id", "visit_type_concept_id", *DATES]
    table = folder.table("visit_occurrence", ["person_id"], optional)
    with reading(table.label):
        kinds = folder.database.rows(f"SELECT DISTINCT {KIND} FROM {table.sql}")
    return table, {str(kind) for (kind,) in kinds if kind}


def stays_among(
    folder: SourceFolder, visits: InputTable, kinds: Collection[str], concepts: Concepts
) -> list[EventTable]:
    inpatient = [kind for kind in kinds if INPATIENT & {kind, *concepts.ancestors.get(kind, ())}]
    admitted, discharged = (
        f"coalesce({cleaned(f'visit_{edge}_date')}, {cleaned(f'visit_{edge}_datetime')})"
        for edge in ("start", "end")
    )
    sql = f"""SELECT person_id, {admitted} AS admitted, visit_end_datetime AS discharge_time,
            CASE WHEN TRY_CAST(visit_type_concept_id AS BIGINT) IS DISTINCT FROM {STILL_PATIENT}
                THEN {discharged} END AS discharged,
            visit_start_datetime AS admission_time, {VISIT} AS stay
        FROM {visits.sql} WHERE {one_of(KIND, inpatient)}"""
    stays = visits.stage(folder.database, sql)
    return stay_events(folder.database, stays, "person_id", times=("admission_time", "discharge_time"))
