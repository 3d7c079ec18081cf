"""Each format maps its files onto a table of patients and tables of events. After that all are alike."""

from ..database import Database
from ..settings import Study
from . import desynpuf, meds, mimic, omop, synthea, tables
from .folder import Folder, Mapped

FOLDER_FORMATS = {"omop": omop, "meds": meds, "mimic": mimic, "desynpuf": desynpuf, "synthea": synthea}


def open_source(database: Database, study: Study) -> Mapped:
    if study.source.format == "tables":
        return tables.open_source(database, study)
    return FOLDER_FORMATS[study.source.format].open_source(Folder.of(database, study))
