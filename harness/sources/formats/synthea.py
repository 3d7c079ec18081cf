"""Synthea's CSV export: patients and conditions, and medications and procedures if they are there."""

from dataclasses import replace

from ...core.kinds import kind_of
from ..event_tables import EventTable
from ..parsing.values import cleaned
from ..settings import EventsSection, PatientsSection
from .folder import MappedSource, SourceFolder

SYSTEMS = {"conditions": "snomed", "medications": "rxnorm", "procedures": "snomed"}  # where no column says


def open_source(folder: SourceFolder) -> MappedSource:
    patients = folder.table("patients", ["id", "birthdate", "deathdate", "gender"])
    columns = EventsSection(patient="patient", date="start", code=["code"], system_column="system")
    events = []
    for name, system in SYSTEMS.items():
        if name == "conditions" or folder.files(name):
            table = folder.table(
                name, ["patient", "code"], ["start", "date", "system"]
            )  # older procedures have DATE
            sql = f"""SELECT patient, code, coalesce(start::VARCHAR, date::VARCHAR) AS start,
                coalesce({cleaned("system")}, '{system}') AS system FROM {table.sql}"""
            found = EventTable(table.derive(folder.database, sql), columns)
            if name == "procedures":
                found = replace(found, qualify=_procedure, aliases=lambda code: [code])
            events.append(found)
    return MappedSource(
        patients, PatientsSection(patient="id", birth="birthdate", sex="gender", death="deathdate"), events
    )


def _procedure(code: str) -> str:
    return code if kind_of(code) == "procedure" else f"procedure:{code.partition(':')[2]}"
