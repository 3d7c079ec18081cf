"""Where each format keeps the columns that a study names as attributes and strata."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import BadInput, suggest
from ..attributes import PatientColumn
from ..database import name, one_of, text
from ..parsing.tables import InputTable
from ..parsing.values import cleaned, identifier
from . import desynpuf
from .folder import MappedSource, SourceFolder

LIFETIME_TOTALS = ("healthcare_expenses", "healthcare_coverage")  # Synthea's
FIXED = ("race", "bene_race_cd", "bene_sex_ident_cd", "sp_state_code", "bene_county_cd")  # DE-SynPUF's
MEDICARE_RACES = {"1": "White", "2": "Black", "3": "Others", "5": "Hispanic"}
OMOP_CONCEPTS = {  # for an extract whose vocabulary lacks them
    "8527": "White",
    "8516": "Black or African American",
    "8515": "Asian",
    "8657": "American Indian or Alaska Native",
    "8557": "Native Hawaiian or Other Pacific Islander",
    "38003563": "Hispanic or Latino",
    "38003564": "Not Hispanic or Latino",
}
OMOP_PLACES = ("city", "county", "state", "zip")
STATIC_CODE = "'(?i)^(?:attr[/:]+)?([^/:=]+)[/:=]*(.*)$'"  # SQL for MEDS's RACE//WHITE, in two parts


def find_columns(
    folder: SourceFolder, mapped: MappedSource, names: Sequence[str]
) -> tuple[MappedSource, list[PatientColumn]]:
    """The source comes back without those of its own attributes that are named."""
    if folder.source.format == "meds":
        return _meds(folder, mapped, names)
    finders = {"synthea": _synthea, "desynpuf": _desynpuf, "mimic": _mimic, "omop": _omop}
    return mapped, finders[folder.source.format](folder, names)


def _synthea(folder: SourceFolder, names: Sequence[str]) -> list[PatientColumn]:
    for column in names:
        if column.casefold() in LIFETIME_TOTALS:
            raise BadInput(
                f'"{column}" is a total over a whole life, and so tells of what follows a cut-off.'
            )
    table = folder.table("patients", ["id", *names])
    return [PatientColumn(column, table, "id") for column in names]


def _desynpuf(folder: SourceFolder, names: Sequence[str]) -> list[PatientColumn]:
    """Chronic flags, months of coverage and payments sum up a year, so they are known from its last day."""
    wanted = ["bene_race_cd" if column.casefold() == "race" else column for column in names]
    race = _named(identifier("bene_race_cd"), MEDICARE_RACES)
    years = desynpuf.beneficiaries(folder, [*desynpuf.FACTS, *wanted], [*desynpuf.COVERAGE, "bene_race_cd"])
    table = years.derive(
        folder.database,
        f"""SELECT *, coalesce({race}, bene_race_cd::VARCHAR) AS race, make_date(last::INTEGER, 12, 31) AS year_end
        FROM {years.sql}""",
    )
    lived = table.derive(folder.database, f"FROM {table.sql} WHERE coalesce(death[:4] > last, true)")
    return [
        PatientColumn(column, table, desynpuf.PATIENT, "year_end")
        if column.casefold() in FIXED
        else PatientColumn(column, lived, desynpuf.PATIENT, "year_end", changes=True)
        for column in names
    ]


def _mimic(folder: SourceFolder, names: Sequence[str]) -> list[PatientColumn]:
    """What is recorded of a stay is known from its discharge."""
    people = folder.table("patients", ["subject_id"], ["*"])
    stays = folder.table("admissions", ["subject_id", "dischtime"], ["*"])
    stays = stays.derive(folder.database, f"FROM {stays.sql} WHERE {cleaned('dischtime')} IS NOT NULL")
    found = []
    for column in names:
        if people.find(column):
            found.append(PatientColumn(column, people, "subject_id"))
        elif stays.find(column):
            found.append(PatientColumn(column, stays, "subject_id", "dischtime", changes=True))
        else:
            choices = suggest(column, [*people.types, *stays.types])
            raise BadInput(f'Neither {people.label} nor {stays.label} has a column "{column}". {choices}')
    return found


def _omop(folder: SourceFolder, names: Sequence[str]) -> list[PatientColumn]:
    return [PatientColumn(column, _person(folder, column.casefold()), "person_id") for column in names]


def _person(folder: SourceFolder, column: str) -> InputTable:
    """person_id and this column, which may be the name of a race, an ethnicity, a care site or a place."""
    if column in ("race", "ethnicity"):
        key, written = f"{column}_concept_id", f"{column}_source_value"
        person = folder.table("person", ["person_id", key], [written])
        known = f"nullif({identifier(f'person.{key}')}, '0')"
        lookup = _lookup(folder, person, key, "concept", "concept_name")
        cell = f"coalesce({_named(known, OMOP_CONCEPTS)}, lookup.name, {cleaned(written)}, {known})"
    elif column in ("site", "care_site"):
        person = folder.table("person", ["person_id", key := "care_site_id"])
        lookup = f"""(SELECT id, name || CASE WHEN count(*) OVER (PARTITION BY lower(name)) > 1
                THEN ' (' || id || ')' ELSE '' END AS name
            FROM {_lookup(folder, person, key, "care_site", "care_site_name")})"""
        cell = f"coalesce(lookup.name, nullif({identifier(key)}, '0'))"
    elif column in OMOP_PLACES:
        folder.required("location")
        person = folder.table("person", ["person_id", key := "location_id"])
        lookup, cell = _lookup(folder, person, key, "location", column), "lookup.name"
    else:
        return folder.table("person", ["person_id", column])
    return person.derive(
        folder.database,
        f"""SELECT person_id, {cell} AS {name(column)} FROM (SELECT *, {identifier(key)} AS id FROM {person.sql}) person
        LEFT JOIN {lookup} lookup USING (id)""",
    )


def _lookup(folder: SourceFolder, person: InputTable, key: str, table: str, column: str) -> str:
    """A table of id and name for what a column of `person` refers to. It is empty if the source has none."""
    database = folder.database
    used = f"SELECT DISTINCT TRY_CAST({key} AS BIGINT) AS id FROM {person.sql} WHERE id <> 0"
    if not folder.files(table):
        return "(SELECT '' AS id, '' AS name WHERE false)"
    found = folder.table(table, [f"{table}_id"], [column], among=(f"{table}_id", f"({used})"))
    return database.table(
        f"""SELECT used.id::VARCHAR AS id, min({cleaned(column)}) AS name
        FROM {found.sql} JOIN ({used}) used ON used.id = TRY_CAST({table}_id AS BIGINT) GROUP BY ALL"""
    )


def _meds(
    folder: SourceFolder, mapped: MappedSource, names: Sequence[str]
) -> tuple[MappedSource, list[PatientColumn]]:
    """A static code such as RACE//WHITE is a column and its cell. Several for one patient are one category."""
    database = folder.database
    [static] = [events for events in mapped.events if events.timeless]
    key, rest = f"lower(regexp_extract(code, {STATIC_CODE}, 1))", f"regexp_extract(code, {STATIC_CODE}, 2)"
    number = cleaned(name(static.columns.value)) if static.columns.value else "NULL"
    keys = [
        one for (one,) in database.rows(f"SELECT DISTINCT {key} FROM {static.table.sql} ORDER BY 1") if one
    ]
    found = []
    for column in names:
        if column.lower() not in keys:
            raise BadInput(f'{static.table.label} has no static code "{column}". {suggest(column, keys)}')
        cells = f"""SELECT subject_id, string_agg(DISTINCT cell, ' + ' ORDER BY cell) AS {name(column)}
            FROM (SELECT subject_id, coalesce({number}, nullif({rest}, ''), 'yes') AS cell
                FROM {static.table.sql} WHERE {key} = {text(column.lower())}) GROUP BY subject_id"""
        found.append(PatientColumn(column, static.table.stage(database, cells), "subject_id"))
    others = f"FROM {static.table.sql} WHERE NOT {one_of(key, map(str.lower, names))}"
    events = [
        replace(one, table=one.table.derive(database, others)) if one is static else one
        for one in mapped.events
    ]
    return replace(mapped, events=events), found


def _named(cell: str, names: dict[str, str]) -> str:
    return f"CASE {cell} {' '.join(f'WHEN {text(code)} THEN {text(one)}' for code, one in names.items())} END"
