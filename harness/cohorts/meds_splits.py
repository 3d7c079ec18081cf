"""The split that comes with a MEDS dataset."""

import numpy as np
from numpy.typing import NDArray

from ..core.errors import BadInput
from ..sources.failures import reading
from ..sources.parsing.tables import at_home, open_table
from ..sources.parsing.values import identifier
from .cohort_file import ROLES, meaning
from .records import SourceRecords
from .settings import Study


def meds_roles(study: Study, records: SourceRecords) -> NDArray[np.str_] | None:
    """For each patient; "" for one who is in none of its three parts."""
    path = study.path.parent / at_home(study.source.path or "") / "metadata/subject_splits.parquet"
    if study.source.format != "meds" or not path.is_file():
        return None
    database, roles = records.database, np.full(len(records.patients), "", "U6")
    table = open_table(database, [path], ["subject_id", "split"])
    with reading(table.label):
        who, role = database.arrays(
            f"""SELECT DISTINCT patient, {meaning(database, table, "split", ROLES)} AS role FROM {table.sql} source
            JOIN {records.patients.table} ON id = {identifier("source.subject_id")} WHERE role IS NOT NULL"""
        )
    if len(np.unique(who)) < len(who):
        raise BadInput(f"{table.label} puts a subject in two splits. Keep one.")
    roles[who] = role
    return roles if len(who) else None
