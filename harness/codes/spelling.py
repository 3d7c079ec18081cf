"""One spelling for each code, and what a code of each system looks like."""

import re
from functools import lru_cache

HIERARCHICAL = ("icd9", "icd10", "icd9proc", "icd10pcs", "atc")  # a code's prefix is its parent
OTHER_VERSION = {"icd9": "icd10", "icd10": "icd9", "icd9proc": "icd10pcs", "icd10pcs": "icd9proc"}
ICD = {"icd9", "icd10"}
CATEGORY_DIGITS = {"icd9": 3, "icd9proc": 2}  # before the dot

_SYSTEM_NAMES = {  # without spaces and punctuation. The addresses are FHIR's
    "icd9": r"(httphl7orgfhirsid)?icd9(cm)?(dx|diagnosis)?",
    "icd10": r"(httphl7orgfhirsid)?icd10(cm|who|gm|am|ca|cn|se|uk|nl)?(dx|diagnosis)?|cim10",
    "icd9proc": r"icd9(cm)?(proc|procedure|pcs)",
    "icd10pcs": r"icd10pcs|https?wwwcmsgovmedicarecodingicd10",
    "atc": r"atc|httpwwwwhoccnoatc",
    "ndc": r"(httphl7orgfhirsid)?ndc",
    "cpt": r"cpt4?|httpwwwamaassnorggocpt",
    "snomed": r"snomed(ct)?|httpsnomedinfosct",
    "rxnorm": r"(httpwwwnlmnihgovresearchumls)?rxnorm",
    "loinc": r"loinc|httploincorg",
}
_SERVICE = r"[A-Z\d]\d{3}[A-Z\d](-?[A-Z\d]{2})*"  # with its modifiers
SHAPES = {  # of a normalised code. They admit every national edition, and codes newer than any list
    system: re.compile(shape, re.ASCII)
    for system, shape in {
        "icd9": r"(?!000)(\d{3}|V\d\d)(\.\d\d?)?|E\d{3}(\.\d)?",
        "icd10": r"([A-Z]\d[A-Z\d]|QA\d)(\.[A-Z\d]{1,6})?",
        "icd9proc": r"(?![0.]+$)\d\d(\.\d\d?)?",
        "icd10pcs": r"(?!\d{3,4}$)[\dBCDFGHX][A-HJ-NP-Z\d]{2,6}",
        "atc": r"Q?[ABCDGHIJLMNPRSV](\d\d([A-Z]([A-Z](\d\d)?)?)?)?",
        "ndc": r"(?!0+$)\d{11}",
        "cpt": _SERVICE,
        "hcpcs": _SERVICE,
        "snomed": r"[1-9]\d*",
        "rxnorm": r"[1-9]\d*",
        "loinc": r"(L[APG])?\d+-\d",
    }.items()
}
MARKS = "†‡*+!#"  # the dagger and asterisk of ICD-10, and what is typed for them
# G for certain, and the side of the body. S02.11G is an American code.
GERMAN_MARKS = re.compile(rf"^(?!S0211G)([A-Z]\d{{2,4}})[-{MARKS}]*(G[LRB]?|[LR])$")


@lru_cache(maxsize=1024)
def normalise_system(system: str) -> str:
    """Lower case; `ICD-9-CM` and the like are `icd9`."""
    system = system.strip().lower()
    letters = re.sub(r"[\W_]", "", system)
    return next((name for name, names in _SYSTEM_NAMES.items() if re.fullmatch(names, letters)), system)


def normalise_code(code: str) -> str:
    """`icd9:7140` is `icd9:714.0`. In a known system, dots, spaces, case, padding and marks do not matter."""
    system, colon, value = code.partition(":")
    if not colon:
        return code
    system = normalise_system(system)
    return f"{system}:{spell(system, value)}"


def spell(system: str, value: str) -> str:
    """The part after the colon."""
    if system not in SHAPES:
        return value.strip()
    value = "".join(value.upper().split())
    if system == "icd10":
        return _icd10(value)
    if system in CATEGORY_DIGITS:
        return _icd9(value, CATEGORY_DIGITS[system])
    if system in HIERARCHICAL:
        return value.replace(".", "")
    value = re.sub(r"^(\d+)\.0+$", r"\1", value)  # from a column of floats
    if system == "ndc" and (parts := re.fullmatch(r"(\d{1,5})-(\d{1,4})-(\d\d?)", value)):
        return f"{parts[1]:0>5}{parts[2]:0>4}{parts[3]:0>2}"
    if system in ("ndc", "cpt", "hcpcs") and value.isdigit() and len(value) > 2:
        return value.zfill(11 if system == "ndc" else 5)
    return value


def is_code(system: str, spelt: str) -> bool:
    return system not in SHAPES or bool(SHAPES[system].fullmatch(spelt))


def _icd9(value: str, digits: int) -> str:
    head, _, tail = value.rstrip(f"X-.{MARKS}").partition(".")
    if head.isdigit():
        head = head.zfill(digits)  # 38.9 can only be 038.9
    return _dotted(head + tail.replace(".", ""), digits + value.lstrip(".").startswith("E"))


def _icd10(value: str) -> str:
    value = value.replace(".", "").strip(MARKS).rstrip("-")
    if len(value) > 3 and not value[1:].isdigit():
        value = re.sub(r"^D(?=[A-Z]\d\d)", "", value)  # Denmark's prefix
        value = GERMAN_MARKS.sub(r"\1", value)
        value = value[:3] + value[3:].rstrip("X")
    return _dotted(value, 3)


def _dotted(value: str, place: int) -> str:
    return f"{value[:place]}.{value[place:]}".rstrip(".")
