"""The US Medicare DE-SynPUF files: a beneficiary file for each year, wide claims, and drug events."""

import re
from dataclasses import replace

from ...core.errors import BadInput
from ..events import EventTable
from ..parsing.tables import open_table
from ..settings import EventsSection, PatientsSection
from .folder import MappedSource, SourceFolder

PLACEHOLDERS = ("OTHER", "XX000")
PATIENT = "desynpuf_id"
FACTS = (PATIENT, "bene_birth_dt", "bene_sex_ident_cd", "bene_death_dt")


def open_source(folder: SourceFolder) -> MappedSource:
    years = []
    for path in folder.required("*beneficiary_summary*"):
        if not (year := re.search(r"(\d{4})_beneficiary", path.name.lower())):
            raise BadInput(f"{path.name} does not say which year it covers. Keep the name that it came with.")
        table = open_table(folder.database, [path], FACTS)
        years.append(
            f"SELECT *, DATE '{year[1]}-01-01' AS first, DATE '{year[1]}-12-31' AS last FROM {table.sql}"
        )
    patients = replace(table, label="The beneficiary files").derive(
        folder.database, " UNION ALL BY NAME ".join(years)
    )
    columns = PatientsSection(
        patient=PATIENT,
        birth="bene_birth_dt",
        sex="bene_sex_ident_cd",
        sex_codes={"1": "male", "2": "female"},
        death="bene_death_dt",
        start="first",
        end="last",
    )

    folder.required("*_claims*")
    events = []
    diagnoses = EventsSection(patient=PATIENT, date="clm_thru_dt", code=["*icd9_dgns_cd*"], system="icd9")
    for kind in ("*inpatient_claims*", "*outpatient_claims*", "*carrier_claims*"):
        if folder.files(kind):
            claims = folder.table(kind, [PATIENT, diagnoses.date, *diagnoses.code])
            events.append(
                EventTable(claims, diagnoses, lambda code: None if code in PLACEHOLDERS else f"icd9:{code}")
            )
    if folder.files("*prescription_drug*"):
        drugs = EventsSection(
            patient=PATIENT, date="srvc_dt", code=["prod_srvc_id"], system="ndc", amount="days_suply_num"
        )
        table = folder.table("*prescription_drug*", [PATIENT, "srvc_dt", "prod_srvc_id", "days_suply_num"])
        events.append(EventTable(table, drugs, lambda code: None if code in PLACEHOLDERS else f"ndc:{code}"))
    return MappedSource(patients, columns, events)
