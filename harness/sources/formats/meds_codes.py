"""The codes that the ETLs of MEDS write, as `system:code`."""

import re
from collections.abc import Sequence

from ...codes.spelling import SHAPES, is_code, normalise_system, spell
from ...core.kinds import Kind, as_kind, kind_of
from ..database import one_of

BIRTH = r"^(MEDS_BIRTH|SNOMED/+(184099003|3950001)$)"  # the concepts are those of earlier versions
DEATH = r"^(MEDS_DEATH|SNOMED/+419620001$)"
SEX = r"(?i)^(?:mimic_iv_)?(?:gender|sex)(?:[/:]+(.*)|_(f|m|female|male|unknown)$)"
ANCESTRY = r"(?i)^(race|ethnicity)[/:]"  # meds_etl dates these at birth
SYSTEMS = {  # a code's first parts: its system
    r"(?:diagnosis/+)?icd/+9|diagnosis/+icd9(?:cm)?": "icd9",
    r"(?:diagnosis/+)?icd/+10|diagnosis/+icd10(?:cm)?": "icd10",
    r"procedure/+icd/+9": "icd9proc",
    r"procedure/+icd/+10": "icd10pcs",
    r"medication|rxnorm extension|mimic_iv_drug": "drug",
}
DIAGNOSES = {
    "icd9",
    "icd10",
    "icd",
    "icdo3",
    "snomed",
    "read",
    "diagnosis",
    "dx",
    "condition",
    "ccs",
    "phecode",
}
MEASUREMENTS = {"mimic_iv_labitem", "mimic_iv_omr", "measurement", "vital", "vitals"}
TABLE_KINDS: dict[str, Kind] = {  # meds_etl says which of OMOP's tables a row came from
    "procedure": "procedure",
    "drug_exposure": "drug",
    "measurement": "measurement",
    **dict.fromkeys(("observation", "device_exposure", "visit", "visit_detail", "note"), "other"),
}


def among(codes: Sequence[str], *patterns: str) -> str:
    """SQL for whether `code` starts with one of the patterns."""
    return one_of("code", (code for code in codes if any(re.match(pattern, code) for pattern in patterns)))


def as_written(code: str, default: str | None = None) -> str:
    """`ICD9CM//714.0` is `icd9:714.0`, and `LAB//123//mg` is `lab:123//mg`."""
    for prefix, system in SYSTEMS.items():
        if match := re.fullmatch(rf"(?:{prefix})[/:]+(.+)", code, re.IGNORECASE):
            return f"{system}:{match[1]}"
    match = re.fullmatch(r"([^/:]+)[/:]+(.+)", code)
    return (
        f"{normalise_system(match[1])}:{match[2]}"
        if match
        else f"{normalise_system(default or 'meds')}:{code}"
    )


def qualify(code: str, default: str | None = None, table: str = "", mimic: bool = False) -> str:
    """Only a system that is known to hold diagnoses does, or the `default` that the study names."""
    code = as_written(code, default)
    system, _, value = code.partition(":")
    if mimic and system == "drug":  # by name alone, as the mimic format has it
        return f"drug:{re.sub('^(START|STOP)//', '', value).partition('//')[0].lower()}"
    if system in SHAPES and kind_of(code) == "diagnosis":
        code = code.partition("//")[0]  # such as //start
    elif (system in SHAPES and "//" in value) or (
        system == "hcpcs" and not is_code(system, spell(system, value))
    ):
        return f"{kind_of(code)}:{system}/{value}"  # with a unit, or a description in place of the code
    if kind_of(code) != "diagnosis" or system in ("icd9", "icd10"):
        return code
    if system in DIAGNOSES or system == normalise_system(default or ""):
        return as_kind(code, TABLE_KINDS.get(table))
    return as_kind(code, "measurement" if system in MEASUREMENTS else TABLE_KINDS.get(table, "other"))
