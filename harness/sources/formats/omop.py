"""The OMOP Common Data Model, version 5: only what it requires is required here."""

import logging

from ..database import text
from ..events import EventTable
from ..failures import reading
from ..parsing.tables import InputTable, parquet
from ..parsing.values import identifier
from ..settings import EventsSection, PatientsSection
from .folder import MappedSource, SourceFolder

log = logging.getLogger(__name__)

DOMAINS = {  # table: the prefix of its columns, and its date
    "condition_occurrence": ("condition", "condition_start_date"),
    "drug_exposure": ("drug", "drug_exposure_start_date"),
    "procedure_occurrence": ("procedure", "procedure_date"),
}
SYSTEMS = {  # for each domain, SQL for the system of a concept's vocabulary; NULL leaves it as a concept id
    "condition": "CASE WHEN regexp_full_match(vocabulary, 'icd9(cm)?') THEN 'icd9' "
    "WHEN regexp_full_match(vocabulary, 'icd10(cm|gm|cn)?|cim10') THEN 'icd10' ELSE vocabulary END",
    "drug": "CASE WHEN vocabulary IN ('atc', 'ndc', 'rxnorm') THEN vocabulary END",
    "procedure": "CASE WHEN vocabulary = 'cpt4' THEN 'cpt' "
    "WHEN vocabulary IN ('hcpcs', 'icd9proc', 'icd10pcs') THEN vocabulary END",
}
BY_ID = {"condition": "omop", "drug": "drug", "procedure": "procedure"}
NO_ROW = {"start": "'9999-12-31'", "end": "NULL", "death": "NULL"}  # observation never starts


def open_source(folder: SourceFolder) -> MappedSource:
    patients, columns = _patients(folder)
    concepts = "SELECT 0 AS id, '' AS vocabulary, '' AS code WHERE false"
    if folder.files("concept"):
        table = folder.table("concept", ["concept_id", "vocabulary_id", "concept_code"])
        concepts = f"""SELECT TRY_CAST(concept_id AS BIGINT) AS id, lower(min(vocabulary_id)) AS vocabulary,
            min(concept_code::VARCHAR) AS code FROM {table.sql} WHERE id <> 0 GROUP BY id"""
    present = [name for name in DOMAINS if name == "condition_occurrence" or folder.files(name)]
    events = [_events(folder, name, concepts) for name in present]
    return MappedSource(patients, columns, events, _coding_notes(folder, events[0].table))


def _coding_notes(folder: SourceFolder, conditions: InputTable) -> list[str]:
    """A list of codes in one system misses the conditions that are in another."""
    codes = folder.database.rows(f"SELECT DISTINCT code FROM {conditions.sql}")
    systems = {code.partition(":")[0] for (code,) in codes if code}
    notes = []
    if len(systems) > 1 and not systems <= {"icd9", "icd10"}:
        notes.append(
            f"Conditions are coded in {', '.join(sorted(systems))}. The outcome should cover each system."
        )
    if systems & {"omop", "source"} and not (folder.source.system or folder.files("concept")):
        notes.append(
            'There is no concept table. To use the ICD codes of condition_source_value, set system = "icd9".'
        )
    for note in notes:
        log.warning("%s", note)
    return notes


def _patients(folder: SourceFolder) -> tuple[InputTable, PatientsSection]:
    """A row for each person and period. A person with no period was never observed."""
    person = folder.table(
        "person", ["person_id", "year_of_birth"], ["gender_concept_id", "month_of_birth", "day_of_birth"]
    )
    year, month, day = (f"nullif({identifier(f'{part}_of_birth')}, '0')" for part in ("year", "month", "day"))
    cells = [
        "person.person_id",
        f"nullif({identifier('gender_concept_id')}, '0') AS sex",
        f"coalesce({year} || '-' || {month} || '-' || {day}, {year} || '-' || {month}, {year}) AS birth",
    ]
    columns, joins = {"patient": "person_id", "birth": "birth", "sex": "sex"}, []
    period = {"start": "observation_period_start_date", "end": "observation_period_end_date"}
    for name, facts in (("observation_period", period), ("death", {"death": "death_date"})):
        if folder.files(name):
            table = folder.table(name, ["person_id", *facts.values()])
            if folder.database.rows(f"FROM {table.sql} LIMIT 1"):
                same = f"{identifier('person.person_id')} = {identifier(f'{name}.person_id')}"
                joins.append(f"LEFT JOIN {table.sql} {name} ON {same}")
                cells += [
                    f"coalesce({cell}::VARCHAR, {NO_ROW[fact]}) AS {cell}" for fact, cell in facts.items()
                ]
                columns |= facts
    sql = f"SELECT {', '.join(cells)} FROM {person.sql} person {' '.join(joins)}"
    return person.derive(folder.database, sql), PatientsSection.model_validate(columns)


def _events(folder: SourceFolder, name: str, concepts: str) -> EventTable:
    """A code is the ICD or ATC code that was recorded, or else the standard concept, or else the source value."""
    domain, date = DOMAINS[name]
    standard, recorded, value = (
        f"{domain}_{column}" for column in ("concept_id", "source_concept_id", "source_value")
    )
    table = folder.table(name, ["person_id", date, standard], [recorded, value, "days_supply"])
    known = f"SELECT id, {SYSTEMS[domain]} AS system, code FROM ({concepts})"
    only_standard = folder.source.system == "standard"
    declared = folder.source.system if domain == "condition" and not only_standard else None
    as_written = f"nullif(trim({value}::VARCHAR), '')"
    sql = f"""WITH known AS MATERIALIZED ({known})
        SELECT person_id, {date}, CASE WHEN TRY_CAST(days_supply AS FLOAT) > 0 THEN days_supply::FLOAT END AS amount,
            coalesce(
                CASE WHEN recorded.system IN ('icd9', 'icd10', 'atc') THEN recorded.system || ':' || recorded.code END,
                {f"{text(f'{declared}:')} || {as_written}" if declared else "NULL"},
                standard.system || ':' || standard.code,
                '{BY_ID[domain]}:' || nullif(TRY_CAST({standard} AS BIGINT), 0),
                '{"source" if domain == "condition" else domain}:' || {as_written}) AS code
        FROM {table.sql}
        LEFT JOIN known standard ON standard.id = TRY_CAST({standard} AS BIGINT)
        LEFT JOIN known recorded ON recorded.id = TRY_CAST({standard if only_standard else recorded} AS BIGINT)"""
    with reading(table.label):
        table = table.derive(folder.database, f"FROM {parquet([folder.database.stage(sql)])}")
    columns = EventsSection(patient="person_id", date=date, code=["code"], system="mixed", amount="amount")
    return EventTable(table, columns, str)
