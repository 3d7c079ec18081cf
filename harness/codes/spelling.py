"""One spelling for each ICD and ATC code."""

import re

HIERARCHICAL = ("icd9", "icd10", "atc")  # a code's prefix is its parent
ICD = {"icd9", "icd10"}

_ALIASES = {
    **dict.fromkeys(("icd9", "icd9cm"), "icd9"),
    **dict.fromkeys(("icd10", "icd10cm"), "icd10"),
    "atc": "atc",
}


def normalise_system(system: str) -> str:
    """Lower case; `ICD-9-CM` and the like are `icd9`."""
    system = system.strip().lower()
    return _ALIASES.get(re.sub(r"[-_ ]", "", system), system)


def normalise_code(code: str) -> str:
    """`icd9:7140` is `icd9:714.0`. In ICD and ATC, dots, spaces and case do not matter; other codes stay."""
    system, colon, value = code.partition(":")
    if not colon:
        return code
    system = normalise_system(system)
    if system not in HIERARCHICAL:
        return f"{system}:{value.strip()}"
    value = "".join(value.upper().split())
    head, _, tail = value.partition(".")
    if system == "icd9" and head.isdigit():
        head = head.zfill(3)  # 38.9 can only be 038.9
    value = head + tail.replace(".", "")
    if system == "atc":
        return f"atc:{value}"
    split = 4 if system == "icd9" and value.startswith("E") else 3
    return f"{system}:{value[:split]}.{value[split:]}".rstrip(".")
