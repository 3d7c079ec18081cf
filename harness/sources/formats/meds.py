"""The Medical Event Data Standard: Parquet rows of subject_id, time, code and numeric_value."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ...codes.spelling import ICD, SHAPES
from ...core.errors import BadInput
from ...core.kinds import kind_of
from ..database import one_of
from ..events.tables import EventTable
from ..failures import reading
from ..parsing.tables import PARQUET, InputTable, open_table
from ..settings import EventsSection, PatientsSection
from . import meds_stays, mimic
from .folder import MappedSource, SourceFolder
from .meds_codes import ANCESTRY, BIRTH, DEATH, SEX, among, as_written, qualify
from .stay_events import stay_events

EVENTS = EventsSection(patient="subject_id", date="time", code=["code"])
PATIENTS = PatientsSection(patient="subject_id", birth="birth", sex="sex", death="death")
LONGEST_RESULT = 60  # characters. A longer text_value is a note
TABLE_MARK = "\x1f"  # between a code and the table that it came from


def open_source(folder: SourceFolder) -> MappedSource:
    database = folder.database
    shards = folder.files("data") or sorted(set(folder.tables) - set(folder.files("metadata")))
    if not (shards := [path for path in shards if path.suffix in PARQUET]):
        raise BadInput(f"{folder.path} has no Parquet files under data/, which the meds format needs.")
    optional = ["numeric_value", "text_value", "unit", "table", *meds_stays.STAY_COLUMNS]
    table = open_table(database, shards, ["subject_id", "time", "code"], optional)
    table = table.derive(
        database, f"SELECT *, {meds_stays.STAY} AS stay, {_result(folder, table)} AS value FROM {table.sql}"
    )
    with reading(table.label):
        codes = [code for (code,) in database.rows(f"SELECT DISTINCT code FROM {table.sql}") if code]
        personal, ancestry = among(codes, BIRTH, DEATH, SEX), among(codes, ANCESTRY)
        facts = database.table(
            f"""SELECT subject_id, time, code, value, unit FROM {table.sql}
            WHERE time IS NULL OR {personal} OR {ancestry}"""
        )
        is_mimic = meds_stays.is_mimic(folder, table, codes)
    stays = meds_stays.read_stays(folder, table, codes, is_mimic)
    people = f"""SELECT subject_id, CASE WHEN {among(codes, BIRTH)} THEN time END AS birth,
            CASE WHEN {among(codes, DEATH)} THEN time END AS death,
            nullif(regexp_extract(code, '{SEX}', 1) || regexp_extract(code, '{SEX}', 2), '') AS sex
        FROM {facts} WHERE {personal}
        UNION ALL BY NAME SELECT DISTINCT subject_id FROM {table.sql}"""
    with reading(table.label):
        people = database.table(people)

    diagnoses = one_of("code", (code for code in codes if qualify(code).partition(":")[0] in ICD))
    timeless, rows, static = f"(time IS NULL AND NOT coalesce({diagnoses}, false))", table.sql, facts
    if ancestry != "false":
        births = f"LEFT JOIN (SELECT subject_id, min(birth) AS birth FROM {people} GROUP BY ALL) USING (subject_id)"
        timeless += f" OR ({ancestry} AND coalesce(time::DATE <= birth::DATE, false))"
        rows, static = f"{rows} {births}", f"{static} {births}"
    names = _descriptions(folder)
    dated = _dated(folder, table, codes, f"FROM {rows} WHERE NOT ({timeless} OR {personal})", is_mimic)
    dated = replace(dated, describe=lambda cell: names.get(cell.partition(TABLE_MARK)[0]))
    fixed = table.derive(database, f"FROM {static} WHERE ({timeless}) AND NOT {personal}")
    attributes = EventTable(
        fixed,
        _with_values(folder, fixed),
        lambda code: code if code.startswith("attr:") else f"attr:{re.sub('(?i)^attr/+', '', code)}",
        lambda code: [as_written(code)] if re.match(ANCESTRY, code) else [],
        timeless=True,
        describe=names.get,
    )
    events = [dated, attributes, *(stay_events(database, stays, "subject_id", "begins") if stays else [])]
    if not (is_mimic and stays):
        return MappedSource(
            table.derive(database, f"FROM {people}"), PATIENTS, events, shifted_dates=is_mimic
        )
    followed = f"""SELECT subject_id, sex, year(birth::TIMESTAMP) AS birth,
            {mimic.death_after("death::TIMESTAMP", "last")} AS death, {mimic.followed_to("last")} AS followed
        FROM {people}
        LEFT JOIN (SELECT subject_id, max(greatest(admitted, discharged))::TIMESTAMP AS last
            FROM {stays.sql} GROUP BY ALL) USING (subject_id)"""
    columns = PATIENTS.model_copy(update={"end": "followed"})
    return MappedSource(table.derive(database, followed), columns, events, [mimic.SHIFTED], True)


def _result(folder: SourceFolder, table: InputTable) -> str:
    """SQL for a row's number, or else its text. Numbers are quicker to read, so they stay such where they can."""
    is_text = f"""nullif(TRY_CAST(numeric_value AS DOUBLE), 'NaN') IS NULL
        AND length(text_value::VARCHAR) BETWEEN 1 AND {LONGEST_RESULT} AND text_value::VARCHAR <> '{mimic.HIDDEN}'"""
    with reading(table.label):
        if not folder.database.rows(f"SELECT 1 FROM {table.sql} WHERE {is_text} LIMIT 1"):
            return "numeric_value"
    return f"CASE WHEN {is_text} THEN text_value::VARCHAR ELSE numeric_value::VARCHAR END"


def _dated(
    folder: SourceFolder, table: InputTable, codes: Sequence[str], rows: str, is_mimic: bool
) -> EventTable:
    database, default = folder.database, folder.source.system

    def code_of(cell: str) -> str:
        code, _, origin = cell.partition(TABLE_MARK)
        return qualify(code, default, origin, is_mimic)

    def aliases(cell: str) -> list[str]:
        code = as_written(cell.partition(TABLE_MARK)[0], default)
        return [code.partition("//")[0] if code.partition(":")[0] in SHAPES else code]

    found = EventTable(table, EVENTS, code_of, aliases, stay="stay")
    if folder.timed:
        found = replace(found, keeps_date=lambda code: not meds_stays.is_billed(code))
    cell = "code"
    if not is_mimic and database.rows(f'FROM {table.sql} WHERE "table" IS NOT NULL LIMIT 1'):
        cell = f"""code || '{TABLE_MARK}' || coalesce("table"::VARCHAR, '')"""
    # A drug's value is its amount. In MIMIC it is a dose.
    drugs = [code for code in codes if kind_of(qualify(code, default)) == "drug"]
    sql = f"""SELECT subject_id, time, stay, {cell} AS code,
            CASE WHEN is_drug THEN nullif(TRY_CAST(numeric_value AS FLOAT), 0) END AS amount,
            CASE WHEN NOT is_drug THEN value END AS value, CASE WHEN NOT is_drug THEN unit END AS unit
        FROM (SELECT *, {one_of("code", drugs)} AS is_drug FROM ({rows}))"""
    dated = table.derive(database, sql)
    amount = "amount" if drugs and not is_mimic else None
    return replace(
        found, table=dated, columns=_with_values(folder, dated).model_copy(update={"amount": amount})
    )


def _with_values(folder: SourceFolder, table: InputTable) -> EventsSection:
    """A source without values is spared the search for them."""
    with reading(table.label):
        value, unit = (
            column
            if folder.database.rows(f"SELECT 1 FROM {table.sql} WHERE {column} IS NOT NULL LIMIT 1")
            else None
            for column in ("value", "unit")
        )
    return EVENTS.model_copy(update={"value": value, "unit": value and unit})


def _descriptions(folder: SourceFolder) -> dict[str, str]:
    if not (path := folder.path / "metadata/codes.parquet").is_file():
        return {}
    table = open_table(folder.database, [path], ["code"], ["description"])
    first_line = "split_part(description::VARCHAR, chr(10), 1)"  # the ETLs join several
    with reading(table.label):
        return dict(folder.database.rows(f"SELECT code, min({first_line}) FROM {table.sql} GROUP BY code"))
