"""MIMIC-III and MIMIC-IV."""

from typing import NamedTuple

from ..events.tables import EventTable
from ..failures import reading
from ..parsing.values import cleaned, identifier
from ..settings import EventsSection, PatientsSection
from .folder import MappedSource, SourceFolder
from .stay_events import stay_events

OLDEST = 91  # MIMIC-III shows everybody over 89 as about 300 years old; MIMIC-IV gives them this age
SHIFTED = "Dates are shifted for each patient."
IS_10 = f"{identifier('icd_version')} = '10'"
ICD = (["icd9_code", "icd_code", "icd_version"], "coalesce(icd_code::VARCHAR, icd9_code::VARCHAR)")
DATES = ("storetime", "charttime", "starttime", "startdate", "chartdate")  # a diagnosis has none
DATE = f"coalesce({', '.join(f'TRY_CAST({column} AS TIMESTAMP)' for column in DATES)})"
TITLES = ("long_title", "label", "fluid")
RESULTS = ("valuenum", "value", "valueuom")
HIDDEN = "___"  # a result that MIMIC-IV withholds


class Coding(NamedTuple):
    columns: list[str]  # in either version
    code: str  # SQL
    system: str  # SQL
    titles: str | None = None  # the table that names the codes

    @property
    def cell(self) -> str:
        return f"{self.system} || {cleaned(self.code)}"


CODINGS = {
    "diagnoses_icd": Coding(*ICD, f"CASE WHEN {IS_10} THEN 'icd10:' ELSE 'icd9:' END", "d_icd_diagnoses"),
    "procedures_icd": Coding(
        *ICD, f"CASE WHEN {IS_10} THEN 'icd10pcs:' ELSE 'icd9proc:' END", "d_icd_procedures"
    ),
    "prescriptions": Coding(["drug"], "lower(drug)", "'drug:'"),
    "labevents": Coding(["itemid"], "TRY_CAST(itemid AS BIGINT)", "'lab:'", "d_labitems"),
}


def death_after(death: str, last_discharge: str) -> str:
    """SQL. The discharge after a death in hospital may be recorded on the next day."""
    return f"CASE WHEN {death} IS NOT NULL THEN greatest({death}, {last_discharge}) END"


def followed_to(last_discharge: str) -> str:
    """SQL. MIMIC-IV knows of deaths for a year after the last stay, and MIMIC-III for at least 90 days."""
    return f"{last_discharge} + INTERVAL 365 DAY"


def open_source(folder: SourceFolder) -> MappedSource:
    database = folder.database
    admissions = folder.table("admissions", ["subject_id", "hadm_id", "dischtime"], ["admittime"])
    stays = admissions.derive(
        database,
        f"SELECT subject_id, hadm_id AS stay, admittime AS admitted, dischtime AS discharged FROM {admissions.sql}",
    )
    people = folder.table("patients", ["subject_id", "gender"], ["dob", "anchor_year", "anchor_age", "dod"])
    patients = people.derive(
        database,
        f"""WITH stays AS (
            SELECT subject_id, min(dischtime::TIMESTAMP) AS first,
                max(greatest(admittime::TIMESTAMP, dischtime::TIMESTAMP)) AS last
            FROM {admissions.sql} GROUP BY subject_id)
        SELECT subject_id, gender,
            CASE WHEN dob IS NULL THEN (anchor_year::INTEGER - anchor_age::INTEGER)::VARCHAR
                WHEN year(first) - year(dob::TIMESTAMP) > 200 THEN (year(first) - {OLDEST})::VARCHAR
                ELSE dob::VARCHAR END AS birth,
            {death_after("dod::TIMESTAMP", "last")} AS death,
            CASE WHEN dob IS NULL THEN {followed_to("last")}
                ELSE greatest(death, last + INTERVAL 90 DAY) END AS followed
        FROM {people.sql} LEFT JOIN stays USING (subject_id)""",
    )
    events = [_events(folder, name) for name in CODINGS if name == "diagnoses_icd" or folder.files(name)]
    return MappedSource(
        patients,
        PatientsSection(patient="subject_id", birth="birth", sex="gender", death="death", end="followed"),
        [*events, *stay_events(database, stays, "subject_id")],
        [SHIFTED],
        shifted_dates=True,
    )


def _events(folder: SourceFolder, name: str) -> EventTable:
    coding, results = CODINGS[name], RESULTS if name == "labevents" else ()
    table = folder.table(name, ["subject_id", "hadm_id"], [*coding.columns, *DATES, *results])
    cells = f"subject_id, hadm_id, {DATE} AS date, {coding.cell} AS code"
    section = EventsSection(patient="subject_id", date="date", code=["code"])
    if results:
        cells += f", coalesce({cleaned('valuenum')}, nullif(value::VARCHAR, '{HIDDEN}')) AS value, valueuom"
        section = section.model_copy(update={"value": "value", "unit": "valueuom"})
    table = table.stage(folder.database, f"SELECT {cells} FROM {table.sql}")
    return EventTable(table, section, stay="hadm_id", describe=_titles(folder, coding).get)


def _titles(folder: SourceFolder, coding: Coding) -> dict[str, str]:
    if not (coding.titles and folder.files(coding.titles)):
        return {}
    table = folder.table(coding.titles, [], [*coding.columns, *TITLES])
    title = f"concat_ws(', ', {', '.join(map(cleaned, TITLES))})"
    with reading(table.label):
        return dict(folder.database.rows(f"SELECT {coding.cell}, min({title}) FROM {table.sql} GROUP BY ALL"))
