"""The OMOP Common Data Model, versions 5 and 6: only what it requires is required here."""

import logging
import re
from collections.abc import Sequence
from functools import partial

from ...codes.cells import NoCode
from ...codes.spelling import ICD, normalise_system
from ...core.kinds import as_kind
from ..events.tables import EventTable
from ..parsing.dates import is_typed
from ..parsing.tables import InputTable
from ..parsing.values import cleaned, identifier
from ..settings import EventsSection, PatientsSection
from .folder import NEVER, MappedSource, SourceFolder
from .omop_concepts import Concepts, read_concepts
from .omop_visits import VISIT, read_visits, stays_among

log = logging.getLogger(__name__)

RESULT = ("value_as_number", "value_as_concept_id", "unit_concept_id", "unit_source_value")
DOMAINS = {  # the prefix of a table's columns: the table, its date, and its other columns
    "condition": (
        "condition_occurrence",
        "condition_start_date",
        ["condition_status_concept_id", "condition_status_source_value"],
    ),
    "drug": (
        "drug_exposure",
        "drug_exposure_start_date",
        ["days_supply", "quantity", "drug_exposure_end_date"],
    ),
    "procedure": ("procedure_occurrence", "procedure_date", ["quantity"]),
    "observation": ("observation", "observation_date", [*RESULT, "value_as_string"]),
    "measurement": ("measurement", "measurement_date", [*RESULT, "value_source_value"]),
}
NAMED = {
    "drug": ("atc", "ndc", "rxnorm"),
    "procedure": ("cpt", "hcpcs", "icd9proc", "icd10pcs"),
    "measurement": ("loinc",),
}  # else by id
RECORDED = {
    "condition": ICD,
    "observation": ICD,
    "measurement": ICD,
    "drug": {"atc"},
}  # preferred source concepts
PERIOD = ("observation_period_start_date", "observation_period_end_date")
TO_BE_DIAGNOSED = "32892"  # the one standard status that says that there is no diagnosis yet
DENIALS = "4188540, 45878245, 4132135, 9189, 45878583"  # the answers no, absent and negative
FINDINGS = {"positive": "9191, 45884084, 4126681, 45877985", "negative": "9189, 45878583, 9190, 45880296"}
RULING_OUT = (
    r"(?i)rul(e|ed|ing).?out|\br/o\b|refuted|exclu(ded|sion)|entered.in.error|to be diagnosed|known absent"
)


def open_source(folder: SourceFolder) -> MappedSource:
    patients, columns = _patients(folder)
    present = [
        domain for domain, (name, *_) in DOMAINS.items() if domain == "condition" or folder.files(name)
    ]
    tables = {domain: _records(folder, domain) for domain in present}
    cells = {
        domain: [cell for (cell,) in folder.database.rows(f"SELECT DISTINCT code FROM {table.sql}") if cell]
        for domain, table in tables.items()
    }
    visits, kinds_of_visit = read_visits(folder)
    used = {id_ for own in cells.values() for cell in own for id_ in cell.split("|")[:3]}
    for domain, table in tables.items():
        if RESULT[0] in DOMAINS[domain][2]:
            units = folder.database.rows(f"SELECT DISTINCT unit FROM {table.sql} WHERE unit IS NOT NULL")
            used |= {unit.partition("|")[0] for (unit,) in units}
    concepts = read_concepts(folder, used | kinds_of_visit)
    stays = stays_among(folder, visits, kinds_of_visit, concepts) if visits else []
    events = [_events(folder, domain, table, concepts) for domain, table in tables.items()]
    codes = [_code("condition", folder.source.system, concepts, cell) for cell in cells["condition"]]
    return MappedSource(patients, columns, [*events, *stays], _coding_notes(folder, codes))


def _coding_notes(folder: SourceFolder, conditions: Sequence[str | NoCode]) -> list[str]:
    """A list of codes in one system misses the conditions that are in another."""
    systems = {code.partition(":")[0] for code in conditions if isinstance(code, str)}
    notes = []
    if len(systems) > 1 and not systems <= ICD:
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
    optional = ["gender_concept_id", "month_of_birth", "day_of_birth", "death_datetime"]
    person = folder.table("person", ["person_id", "year_of_birth"], optional)
    year, month, day = (f"nullif({identifier(f'{part}_of_birth')}, '0')" for part in ("year", "month", "day"))
    cells = [
        "person.person_id",
        f"nullif({identifier('gender_concept_id')}, '0') AS sex",
        f"coalesce({year} || '-' || {month} || '-' || {day}, {year} || '-' || {month}, {year}) AS birth",
    ]
    columns, joins = {"patient": "person_id", "birth": "birth", "sex": "sex", "death": "death_date"}, []
    if periods := _filled(folder, "observation_period", PERIOD):
        joins.append(f"LEFT JOIN {periods.sql} period ON {_same_person('period')}")
        cells += [f"coalesce({PERIOD[0]}::VARCHAR, {NEVER}) AS {PERIOD[0]}", PERIOD[1]]
        columns |= {"start": PERIOD[0], "end": PERIOD[1]}
    death = cleaned("person.death_datetime")  # where version 6 keeps it
    if deaths := _filled(folder, "death", ["death_date"]):
        joins.append(f"LEFT JOIN {deaths.sql} death ON {_same_person('death')}")
        death = f"coalesce({cleaned('death.death_date')}, {death})"
    cells.append(f"{death} AS death_date")
    sql = f"SELECT {', '.join(cells)} FROM {person.sql} person {' '.join(joins)}"
    return person.derive(folder.database, sql), PatientsSection.model_validate(columns)


def _filled(folder: SourceFolder, name: str, columns: Sequence[str]) -> InputTable | None:
    table = folder.table(name, ["person_id", *columns]) if folder.files(name) else None
    return table if table and folder.database.rows(f"FROM {table.sql} LIMIT 1") else None


def _same_person(table: str) -> str:
    return f"{identifier('person.person_id')} = {identifier(f'{table}.person_id')}"


def _records(folder: SourceFolder, domain: str) -> InputTable:
    """With all that names a record in one cell: standard concept|source concept|status|source value."""
    name, date, others = DOMAINS[domain]
    standard, recorded, value = (
        f"{domain}_{part}" for part in ("concept_id", "source_concept_id", "source_value")
    )
    table = folder.table(
        name, ["person_id", date, standard], [recorded, value, f"{date}time", VISIT, *others]
    )

    def concept(column: str) -> str:
        return f"nullif(TRY_CAST({column} AS BIGINT), 0)::VARCHAR"

    status = "NULL"
    if domain == "condition":
        ruled_out = f"regexp_matches(condition_status_source_value::VARCHAR, '{RULING_OUT}')"
        status = f"CASE WHEN {ruled_out} THEN '{TO_BE_DIAGNOSED}' ELSE {concept('condition_status_concept_id')} END"
    if domain == "observation":
        denied = "lower(trim(value_as_string::VARCHAR)) IN ('no', 'absent', 'negative')"
        denied += f" OR TRY_CAST(value_as_concept_id AS BIGINT) IN ({DENIALS})"
        status = f"CASE WHEN {denied} THEN '{TO_BE_DIAGNOSED}' END"
    needed = "true" if domain == "condition" and folder.source.system else f"{concept(standard)} IS NULL"
    parts = [concept(standard), concept(recorded), status, f"CASE WHEN {needed} THEN {cleaned(value)} END"]
    cell = " || '|' || ".join(f"coalesce({part}, '')" for part in parts)
    amount = "days_supply::VARCHAR" if domain == "drug" else "NULL"
    if "quantity" in others:
        taken_back = f"(-greatest(abs(TRY_CAST({amount} AS DOUBLE)), 1))::VARCHAR"
        amount = f"CASE WHEN TRY_CAST(quantity AS DOUBLE) < 0 THEN {taken_back} ELSE {amount} END"
    kept = [
        f"coalesce({cleaned(date)}, {date}time::VARCHAR) AS {date}" if not is_typed(table, date) else date
    ]
    kept += [f"{date}time", VISIT, *(["drug_exposure_end_date"] if domain == "drug" else [])]
    if RESULT[0] in others:
        result = [cleaned("value_as_number")]
        if domain == "measurement":
            answers = " ".join(
                f"WHEN TRY_CAST(value_as_concept_id AS BIGINT) IN ({ids}) THEN '{answer}'"
                for answer, ids in FINDINGS.items()
            )
            result += [f"CASE {answers} END", "value_source_value::VARCHAR"]
        unit = f"coalesce({concept('unit_concept_id')} || '|', '|' || unit_source_value::VARCHAR)"
        kept += [f"coalesce({', '.join(result)}) AS value", f"{unit} AS unit"]
    return table.stage(
        folder.database,
        f"""SELECT person_id, {", ".join(kept)}, {amount}::VARCHAR AS days_supply,
            CASE WHEN coalesce({parts[0]}, {parts[1]}, {parts[3]}) IS NOT NULL THEN {cell} END AS code
        FROM {table.sql}""",
    )


def _events(folder: SourceFolder, domain: str, table: InputTable, concepts: Concepts) -> EventTable:
    _, date, others = DOMAINS[domain]
    columns = EventsSection(patient="person_id", date=date, code=["code"], amount="days_supply")
    code_of = partial(_code, domain, folder.source.system, concepts)

    def describe(cell: str) -> str | None:
        standard, recorded, *_ = cell.split("|")
        is_recorded = concepts.codes.get(recorded) == code_of(cell)
        return concepts.descriptions.get(recorded if is_recorded else standard or recorded)

    def unit_of(cell: str) -> str:
        concept, _, written = cell.partition("|")
        return concepts.code_or_id(concept).removeprefix("ucum:") or written

    return EventTable(
        table,
        columns.model_copy(update={"value": "value", "unit": "unit"}) if RESULT[0] in others else columns,
        code_of,
        lambda cell: [alias for concept in cell.split("|")[:2] for alias in concepts.aliases(concept)],
        lambda cell: concepts.code_or_id(cell.partition("|")[0]),
        until="drug_exposure_end_date" if domain == "drug" else None,
        time=f"{date}time",
        stay=VISIT,
        describe=describe,
        unit_of=unit_of,
    )


def _code(domain: str, system: str | None, concepts: Concepts, cell: str) -> str | NoCode:
    """The ICD or ATC code that was recorded, or else the standard concept, its id, or the source value."""
    standard, recorded, status, value = cell.split("|", 3)
    if status == TO_BE_DIAGNOSED or re.search(RULING_OUT, concepts.descriptions.get(status, "")):
        return NoCode.RULED_OUT
    source_code = concepts.codes.get(standard if system == "standard" else recorded, "")
    if source_code.partition(":")[0] in RECORDED.get(domain, ()):
        return source_code
    declared = domain == "condition" and system not in (None, "standard")
    if declared and value and (re.search(r"\d", value) or not standard):
        return f"{normalise_system(system or '')}:{value}"
    code = concepts.codes.get(standard, "")
    if domain in NAMED:
        return (
            code if code.partition(":")[0] in NAMED[domain] else f"{domain}:{standard or value or recorded}"
        )
    code = code or (f"omop:{standard or recorded}" if standard or not value else f"source:{value}")
    return as_kind(code, "other") if domain == "observation" and code.partition(":")[0] not in ICD else code
