"""The Medical Event Data Standard: Parquet rows of subject_id, time, code and numeric_value."""

import re

from ...codes.spelling import normalise_system
from ...core.errors import BadInput
from ...core.kinds import kind_of
from ..database import text
from ..events import EventTable
from ..failures import reading
from ..parsing.tables import PARQUET, open_table
from ..settings import EventsSection, PatientsSection
from .folder import MappedSource, SourceFolder

SEX = r"(?i)^(?:gender|sex)[/:_]+"
SYSTEMS = {  # a code's first parts: its system
    r"diagnosis/+icd/+9": "icd9",
    r"diagnosis/+icd/+10": "icd10",
    r"procedure/+icd/+9": "icd9proc",
    r"procedure/+icd/+10": "icd10pcs",
    r"medication|rxnorm extension": "drug",
    r"cpt4": "cpt",
}


def qualify(code: str, default: str = "meds") -> str:
    """`ICD9CM//714.0` is `icd9:714.0`, and `LAB//123//mg` is `lab:123//mg`."""
    for prefix, system in SYSTEMS.items():
        if match := re.fullmatch(rf"(?:{prefix})[/:]+(.+)", code, re.IGNORECASE):
            return f"{system}:{match[1]}"
    match = re.fullmatch(r"([^/:]+)[/:]+(.+)", code)
    return f"{normalise_system(match[1])}:{match[2]}" if match else f"{default}:{code}"


def open_source(folder: SourceFolder) -> MappedSource:
    database, default = folder.database, folder.source.system or "meds"
    shards = folder.files("data") or sorted(set(folder.tables) - set(folder.files("metadata")))
    if not (shards := [path for path in shards if path.suffix in PARQUET]):
        raise BadInput(f"{folder.path} has no Parquet files under data/, which the meds format needs.")
    table = open_table(database, shards, ["subject_id", "time", "code"], ["numeric_value"])
    with reading(table.label):
        codes = [code for (code,) in database.rows(f"SELECT DISTINCT code FROM {table.sql}") if code]
        personal = [
            code for code in codes if code.startswith(("MEDS_BIRTH", "MEDS_DEATH")) or re.match(SEX, code)
        ]
        drugs = [code for code in codes if kind_of(qualify(code, default)) == "drug"]
        is_personal = f"code IN ({', '.join(map(text, personal))})" if personal else "false"
        facts = database.table(
            f"SELECT subject_id, time, code FROM {table.sql} WHERE time IS NULL OR {is_personal}"
        )
    people = database.table(
        f"""SELECT subject_id,
            CASE WHEN starts_with(code, 'MEDS_BIRTH') THEN time END AS birth,
            CASE WHEN starts_with(code, 'MEDS_DEATH') THEN time END AS death,
            nullif(regexp_extract(code, '{SEX}(.*)', 1), '') AS sex
        FROM {facts}
        UNION ALL BY NAME SELECT DISTINCT subject_id FROM {table.sql}"""
    )
    # A drug's value is its amount. Other values, such as a test's result, are not amounts.
    drug_list = ", ".join(map(text, drugs))
    amount = (
        f"CASE WHEN TRY_CAST(numeric_value AS FLOAT) > 0 AND code IN ({drug_list}) THEN numeric_value END"
    )
    dated = f"""SELECT subject_id, time, code, {amount if drugs else "NULL"} AS amount FROM {table.sql}
        WHERE time IS NOT NULL AND NOT coalesce({is_personal}, false)"""
    columns = EventsSection(patient="subject_id", date="time", code=["code"], system="mixed")
    return MappedSource(
        table.derive(database, f"FROM {people}"),
        PatientsSection(patient="subject_id", birth="birth", sex="sex", death="death"),
        [
            EventTable(
                table.derive(database, dated),
                columns.model_copy(update={"amount": "amount" if drugs else None}),
                lambda code: qualify(code, default),
            ),
            EventTable(
                table.derive(database, f"FROM {facts} WHERE NOT coalesce({is_personal}, false)"),
                columns,
                lambda code: code if code.startswith("attr:") else f"attr:{re.sub('(?i)^attr/+', '', code)}",
                timeless=True,
            ),
        ],
    )
