"""The US Medicare DE-SynPUF files: a beneficiary file for each year, wide claims, and drug events."""

import re
from dataclasses import replace

from ...core.errors import BadInput
from ..event_tables import EventTable
from ..parsing.tables import open_table
from ..parsing.values import identifier
from ..settings import EventsSection, PatientsSection
from .folder import NEVER, MappedSource, SourceFolder

PATIENT = "desynpuf_id"
FACTS = (PATIENT, "bene_birth_dt", "bene_sex_ident_cd", "bene_death_dt")
COVERAGE = ("bene_hi_cvrage_tot_mons", "bene_smi_cvrage_tot_mons")  # months in Parts A and B


def open_source(folder: SourceFolder) -> MappedSource:
    years = []
    for path in folder.required("*beneficiary_summary*"):
        if not (year := re.search(r"(\d{4})_beneficiary", path.name.lower())):
            raise BadInput(f"{path.name} does not say which year it covers. Keep the name that it came with.")
        table = open_table(folder.database, [path], FACTS, COVERAGE)
        years.append(_covered(table.sql, year[1]))
    patients = replace(table, label="The beneficiary files").derive(
        folder.database, " UNION ALL BY NAME ".join(years)
    )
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
    events = []
    diagnoses = EventsSection(patient=PATIENT, date="clm_thru_dt", code=["*icd9_dgns_cd*"], system="icd9")
    for kind in ("*inpatient_claims*", "*outpatient_claims*", "*carrier_claims*"):
        if folder.files(kind):
            claims = folder.table(kind, [PATIENT, diagnoses.date, *diagnoses.code])
            events.append(EventTable(claims, diagnoses))
    if folder.files("*prescription_drug*"):
        drugs = EventsSection(
            patient=PATIENT, date="srvc_dt", code=["prod_srvc_id"], system="ndc", amount="days_suply_num"
        )
        table = folder.table("*prescription_drug*", [PATIENT, "srvc_dt", "prod_srvc_id", "days_suply_num"])
        events.append(EventTable(table, drugs))
    return MappedSource(patients, columns, events)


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
