"""Each format maps its files onto a table of patients and tables of events. After that all are alike."""

from pathlib import Path

from ..database import Database
from ..settings import SourceSection
from . import desynpuf, meds, mimic, omop, synthea, tables
from .folder import MappedSource, SourceFolder

FOLDER_FORMATS = {"omop": omop, "meds": meds, "mimic": mimic, "desynpuf": desynpuf, "synthea": synthea}


def open_source(database: Database, source: SourceSection, folder: Path, timed: bool) -> MappedSource:
    """The source's paths are relative to `folder`."""
    if source.format == "tables":
        return tables.open_source(database, source, folder)
    return FOLDER_FORMATS[source.format].open_source(SourceFolder.of(database, source, folder, timed))
