"""The US Medicare DE-SynPUF files: a beneficiary file for each year, wide claims, and drug events."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import BadInput
from ..events.tables import EventTable
from ..parsing.tables import InputTable, open_table
from ..parsing.values import cleaned, identifier
from ..settings import EventsSection, PatientsSection
from .folder import NEVER, MappedSource, SourceFolder
from .stay_events import stay_events

PATIENT = "desynpuf_id"
FACTS = (PATIENT, "bene_birth_dt", "bene_sex_ident_cd", "bene_death_dt")
COVERAGE = ("bene_hi_cvrage_tot_mons", "bene_smi_cvrage_tot_mons")  # months in Parts A and B
STAY = ("clm_id", "clm_admsn_dt", "clm_from_dt", "nch_bene_dschrg_dt")


def open_source(folder: SourceFolder) -> MappedSource:
    patients = beneficiaries(folder, FACTS, COVERAGE)
    columns = PatientsSection(
        patient=PATIENT,
        birth="bene_birth_dt",
        sex="bene_sex_ident_cd",
        sex_codes={"1": "male", "2": "female"},
        death="death",
        start="first",
        end="last",
    )

    folder.required("*_claims*")
    events, stays = [], []
    diagnoses = EventsSection(patient=PATIENT, date="clm_thru_dt", code=["*icd9_dgns_cd*"], system="icd9")
    needed = [PATIENT, diagnoses.date, *diagnoses.code]
    if folder.files("*inpatient_claims*"):
        claims = _inpatient(folder, folder.table("*inpatient_claims*", needed, STAY))
        events.append(EventTable(claims, diagnoses, stay="stay"))
        once = f"""SELECT {PATIENT}, stay, min(admitted) AS admitted, max(discharged) AS discharged
            FROM {claims.sql} WHERE {PATIENT} IS NOT NULL GROUP BY ALL"""
        stays = stay_events(folder.database, claims.stage(folder.database, once), PATIENT)
    for kind in filter(folder.files, ("*outpatient_claims*", "*carrier_claims*")):
        events.append(EventTable(folder.table(kind, needed), diagnoses))
    if folder.files("*prescription_drug*"):
        drugs = EventsSection(
            patient=PATIENT, date="srvc_dt", code=["prod_srvc_id"], system="ndc", amount="days_suply_num"
        )
        table = folder.table("*prescription_drug*", [PATIENT, "srvc_dt", "prod_srvc_id", "days_suply_num"])
        events.append(EventTable(table, drugs))
    return MappedSource(patients, columns, [*events, *stays])


def _inpatient(folder: SourceFolder, claims: InputTable) -> InputTable:
    """The days that a claim covers stand in for a blank admission or discharge. Its segments are one stay."""
    return claims.derive(
        folder.database,
        f"""SELECT *, coalesce({cleaned("clm_admsn_dt")}, {cleaned("clm_from_dt")}) AS admitted,
            coalesce({cleaned("nch_bene_dschrg_dt")}, {cleaned("clm_thru_dt")}) AS discharged,
            coalesce({cleaned("clm_id")}, concat(admitted, ' to ', discharged)) AS stay
        FROM {claims.sql}""",
    )


def _covered(beneficiaries: str, year: str) -> str:
    """The files say how many months were covered and not which, so a year counts only if all that were lived were.

    Deaths are dated the first of their month.
    """
    months = f"least({', '.join(f'TRY_CAST({column} AS DOUBLE)' for column in COVERAGE)}, 12)"
    lived = f"CASE WHEN death[:4] = '{year}' THEN TRY_CAST(death[5:6] AS INTEGER) ELSE 12 END"
    month = f"""regexp_replace(replace({identifier("bene_death_dt")}, '-', ''), '^([0-9]{{6}})01$', '\\1')"""
    return f"""SELECT *, CASE WHEN {months} >= least({lived}, 12) THEN '{year}' ELSE {NEVER} END AS first,
            '{year}' AS last
        FROM (SELECT *, {month} AS death FROM {beneficiaries})"""


def beneficiaries(folder: SourceFolder, columns: Sequence[str], optional: Sequence[str]) -> InputTable:
    """A row for each person and year, with `death`, and the year as `first` and `last`."""
    years = []
    for path in folder.required("*beneficiary_summary*"):
        if not (year := re.search(r"(\d{4})_beneficiary", path.name.lower())):
            raise BadInput(f"{path.name} does not say which year it covers. Keep the name that it came with.")
        table = open_table(folder.database, [path], columns, optional)
        years.append(_covered(table.sql, year[1]))
    return replace(table, label="The beneficiary files").derive(
        folder.database, " UNION ALL BY NAME ".join(years)
    )
