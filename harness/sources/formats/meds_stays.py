"""The hospital stays that the ETLs of MEDS write, and how to know MIMIC-IV among them."""

import re
from collections.abc import Sequence

from ...core.kinds import kind_of
from ..parsing.tables import InputTable
from .folder import SourceFolder
from .meds_codes import among

STAY_COLUMNS = ["hadm_id", "visit_id", "visit_occurrence_id", "end"]
STAY = f"coalesce({', '.join(f'TRY_CAST({column} AS BIGINT)' for column in STAY_COLUMNS[:-1])})"
INPATIENT = r"(Visit/+(IP|ERIP)|CMS Place of Service/+21)"  # OMOP's concepts
ADMITTED = rf"(?i)((HOSPITAL_)?ADMISSION|MIMIC_IV_Admission)(/|$)|{INPATIENT}(//start)?$"
DISCHARGED = rf"(?i)((HOSPITAL_)?DISCHARGE|MIMIC_IV_Discharge_Location)(/|$)|{INPATIENT}//end$"
MIMIC_DIAGNOSIS = r"DIAGNOSIS//ICD//|ICD(9|10)CM/"  # both ETLs date these at discharge
BILLED = r"(?i)(other:(drg|hcfa|apr|ms-?drg)|procedure:hcpcs)/|(icd9proc|icd10pcs|cpt|hcpcs):"
SHIFTED_TO = 2100  # MIMIC's years start here


def is_mimic(folder: SourceFolder, table: InputTable, codes: Sequence[str]) -> bool:
    about = folder.path / "metadata/dataset.json"
    named = about.is_file() and re.search(rb'(?i)"dataset_name"\s*:\s*"[^"]*mimic', about.read_bytes())
    if named or any(code.startswith("MIMIC_IV_") for code in codes):
        return True
    return any(code.startswith("DIAGNOSIS//ICD//") for code in codes) and bool(
        folder.database.rows(f"SELECT avg(year(time::TIMESTAMP)) >= {SHIFTED_TO} FROM {table.sql}")[0][0]
    )


def is_billed(code: str) -> bool:
    """Whether a code is assigned once the stay is over, whatever time it is given."""
    return kind_of(code) == "diagnosis" or bool(re.match(BILLED, code))


def read_stays(
    folder: SourceFolder, table: InputTable, codes: Sequence[str], mimic: bool
) -> InputTable | None:
    """subject_id, stay, admitted and discharged. With no id, an admission and its discharge may be two rows."""
    admitted, discharged = among(codes, ADMITTED), among(codes, DISCHARGED)
    if mimic:
        discharged = f"({discharged} OR (stay IS NOT NULL AND {among(codes, MIMIC_DIAGNOSIS)}))"
    elif admitted == discharged:
        return None
    return table.stage(
        folder.database,
        f"""WITH moves AS (
            SELECT subject_id, CASE WHEN {admitted} THEN time END AS admitted,
                CASE WHEN {discharged} THEN time ELSE cast_to_type("end", time) END AS discharged,
                coalesce(stay::VARCHAR, CASE WHEN {admitted} AND "end" IS NOT NULL THEN 'from ' || time END) AS stay,
                {admitted} AS begins
            FROM {table.sql} WHERE {admitted} OR {discharged})
        SELECT subject_id, stay, min(admitted) AS admitted, max(discharged) AS discharged, bool_or(begins) AS begins
        FROM moves GROUP BY subject_id, stay, CASE WHEN stay IS NULL THEN (admitted, discharged) END""",
    )
