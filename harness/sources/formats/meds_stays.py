"""MIMIC-IV as MEDS, from MIMIC_IV_MEDS or meds_etl, with its stays dated as the mimic format dates them."""

import re
from collections.abc import Sequence

from ..database import one_of
from ..parsing.tables import InputTable
from .folder import SourceFolder

STAY_COLUMNS = ["hadm_id", "visit_id", "end"]
STAY = "coalesce(TRY_CAST(hadm_id AS BIGINT), TRY_CAST(visit_id AS BIGINT))"
AT_DISCHARGE = r"HOSPITAL_DISCHARGE|MIMIC_IV_Discharge_Location/|DIAGNOSIS//ICD//|ICD(9|10)CM/"
SHIFTED_TO = 2100  # MIMIC's years start here


def is_mimic(folder: SourceFolder, table: InputTable, codes: Sequence[str]) -> bool:
    about = folder.path / "metadata/dataset.json"
    named = about.is_file() and re.search(rb'(?i)"dataset_name"\s*:\s*"[^"]*mimic', about.read_bytes())
    if named or any(code.startswith("MIMIC_IV_") for code in codes):
        return True
    return any(code.startswith("DIAGNOSIS//ICD//") for code in codes) and bool(
        folder.database.rows(f"SELECT avg(year(time::TIMESTAMP)) >= {SHIFTED_TO} FROM {table.sql}")[0][0]
    )


def discharges(folder: SourceFolder, table: InputTable, codes: Sequence[str]) -> str:
    """A table of subject_id, stay and discharge. The stay is NULL where the rows carry no id."""
    ends = one_of("code", (code for code in codes if re.match(AT_DISCHARGE, code)))
    return folder.database.table(
        f"""SELECT DISTINCT subject_id, {STAY} AS stay,
            CASE WHEN {ends} THEN time::TIMESTAMP ELSE TRY_CAST("end" AS TIMESTAMP) END AS discharge
        FROM {table.sql} WHERE ({ends} OR starts_with(code, 'MIMIC_IV_Admission/')) AND discharge IS NOT NULL"""
    )


def at_discharge(rows: str, stays: str) -> str:
    """SQL for the rows, each at the discharge of its stay, or without one at the patient's next discharge."""
    return f"""SELECT rows.* REPLACE (coalesce(own.discharge, next.discharge, rows.time::TIMESTAMP) AS time)
        FROM (SELECT *, {STAY} AS stay FROM ({rows})) rows
        LEFT JOIN (SELECT subject_id, stay, max(discharge) AS discharge FROM {stays} GROUP BY ALL) own
            ON own.subject_id = rows.subject_id AND own.stay = rows.stay
        ASOF LEFT JOIN (SELECT DISTINCT subject_id, discharge FROM {stays}) next
            ON next.subject_id = rows.subject_id AND next.discharge >= rows.time::TIMESTAMP"""
