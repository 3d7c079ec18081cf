"""Synthea's CSV export: patients and conditions, and medications and procedures if they are there."""

from ..events import EventTable
from ..settings import EventsSection, PatientsSection
from .folder import MappedSource, SourceFolder


def open_source(folder: SourceFolder) -> MappedSource:
    patients = folder.table("patients", ["id", "birthdate", "deathdate", "gender"])
    events = []
    for name, system in (("conditions", "snomed"), ("medications", "rxnorm"), ("procedures", "procedure")):
        if name == "conditions" or folder.files(name):
            table = folder.table(name, ["patient", "code"], ["start", "date"])  # older procedures have DATE
            sql = f"SELECT patient, code, coalesce(start::VARCHAR, date::VARCHAR) AS start FROM {table.sql}"
            columns = EventsSection(patient="patient", date="start", code=["code"], system=system)
            events.append(EventTable(table.derive(folder.database, sql), columns))
    return MappedSource(
        patients, PatientsSection(patient="id", birth="birthdate", sex="gender", death="deathdate"), events
    )
