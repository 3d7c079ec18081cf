"""Each format maps its files onto a table of patients and tables of events. After that all are alike."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from ..attributes import PatientColumn, read_attribute, read_stratum
from ..database import Database
from ..failures import reading
from ..postgresql.server import open_server
from ..settings import PatientsSection, SourceSection
from . import desynpuf, meds, mimic, omop, synthea
from .folder import MappedSource, SourceFolder
from .patient_columns import find_columns
from .tables import NamedTables

FOLDER_FORMATS = {"omop": omop, "meds": meds, "mimic": mimic, "desynpuf": desynpuf, "synthea": synthea}


def open_source(database: Database, source: SourceSection, folder: Path, timed: bool) -> MappedSource:
    """The source's paths are relative to `folder`. A server is read whole, and left, before this returns."""
    patients = source.patients or PatientsSection()
    with (
        open_server(database, source.database, source.schemas) if source.database else nullcontext() as server
    ):
        tables = NamedTables(database, folder, server)
        if source.format == "tables":
            mapped, columns = tables.patients(patients)
        else:
            files = SourceFolder.of(database, source, folder, timed, server)
            mapped = FOLDER_FORMATS[source.format].open_source(files)
            mapped, columns = (
                find_columns(files, mapped, patients.described) if patients.described else (mapped, [])
            )
        mapped = replace(mapped, events=[*mapped.events, *tables.events(source.events)])
    return _described(database, mapped, patients, {column.name: column for column in columns})


def _described(
    database: Database, mapped: MappedSource, patients: PatientsSection, columns: Mapping[str, PatientColumn]
) -> MappedSource:
    with reading(mapped.patients.label):
        attributes = [read_attribute(database, columns[name]) for name in patients.attributes]
        strata = {name: read_stratum(database, columns[name]) for name in patients.strata}
    return replace(mapped, events=[*mapped.events, *attributes], strata=strata)
