"""Synthea's CSV export: patients and conditions, and medications and procedures if they are there."""

from dataclasses import replace

from ...core.kinds import kind_of
from ..event_tables import EventTable
from ..parsing.values import cleaned
from ..settings import EventsSection, PatientsSection
from .folder import MappedSource, SourceFolder
from .stay_events import stay_events

SYSTEMS = {"conditions": "snomed", "medications": "rxnorm", "procedures": "snomed"}  # where no column says


def open_source(folder: SourceFolder) -> MappedSource:
    patients = folder.table("patients", ["id", "birthdate", "deathdate", "gender"])
    columns = EventsSection(patient="patient", date="start", code=["code"], system_column="system")
    events, stays = [], _stays(folder)
    for name, system in SYSTEMS.items():
        if name == "conditions" or folder.files(name):
            table = folder.table(
                name, ["patient", "code"], ["start", "date", "system", *["encounter"] * bool(stays)]
            )  # older procedures have DATE
            sql = f"""SELECT * REPLACE (coalesce(start::VARCHAR, date::VARCHAR) AS start,
                coalesce({cleaned("system")}, '{system}') AS system) FROM {table.sql}"""
            found = EventTable(
                table.derive(folder.database, sql), columns, stay="encounter" if stays else None
            )
            if name == "procedures":
                found = replace(found, qualify=_procedure, aliases=lambda code: [code])
            events.append(found)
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


def _procedure(code: str) -> str:
    return code if kind_of(code) == "procedure" else f"procedure:{code.partition(':')[2]}"
