"""Synthea's CSV export: patients and conditions, and medications, procedures, observations and encounters if there."""

from dataclasses import replace

from ...codes.spelling import is_code
from ...core.kinds import kind_of
from ..events.tables import EventTable
from ..parsing.values import cleaned
from ..settings import EventsSection, PatientsSection
from .folder import MappedSource, SourceFolder
from .stay_events import stay_events

SYSTEMS = {"conditions": "snomed", "medications": "rxnorm", "procedures": "snomed"}  # where no column says
OBSERVATIONS = EventsSection(
    patient="patient", date="date", code=["code"], name="description", value="value", unit="units"
)


def open_source(folder: SourceFolder) -> MappedSource:
    patients = folder.table("patients", ["id", "birthdate", "deathdate", "gender"])
    columns = EventsSection(
        patient="patient", date="start", code=["code"], system_column="system", name="description"
    )
    events, stays = [], _stays(folder)
    stay = "encounter" if stays else None
    shared = ["description", *filter(None, [stay])]
    for name, system in SYSTEMS.items():
        if name == "conditions" or folder.files(name):
            table = folder.table(
                name, ["patient", "code"], ["start", "date", "system", *shared]
            )  # older procedures have DATE
            sql = f"""SELECT * REPLACE (coalesce(start::VARCHAR, date::VARCHAR) AS start,
                coalesce({cleaned("system")}, '{system}') AS system) FROM {table.sql}"""
            found = EventTable(table.derive(folder.database, sql), columns, stay=stay)
            if name == "procedures":
                found = replace(found, qualify=_procedure, aliases=lambda code: [code])
            events.append(found)
    if folder.files("observations"):
        table = folder.table("observations", ["patient", "date", "code", "value"], ["units", *shared])
        events.append(EventTable(table, OBSERVATIONS, _observation, stay=stay))
    return MappedSource(
        patients,
        PatientsSection(patient="id", birth="birthdate", sex="gender", death="deathdate"),
        [*events, *stays],
    )


def _stays(folder: SourceFolder) -> list[EventTable]:
    if not folder.files("encounters"):
        return []
    table = folder.table("encounters", ["id", "patient"], ["start", "stop", "encounterclass"])
    sql = f"""SELECT patient, id AS stay, start AS admitted, stop AS discharged FROM {table.sql}
        WHERE lower({cleaned("encounterclass")}) = 'inpatient'"""
    return stay_events(folder.database, table.stage(folder.database, sql), "patient")


def _observation(code: str) -> str:
    """A few are SNOMED codes, or Synthea's own, such as QALY."""
    return f"{'loinc' if is_code('loinc', code) else 'measurement'}:{code}"


def _procedure(code: str) -> str:
    return code if kind_of(code) == "procedure" else f"procedure:{code.partition(':')[2]}"
