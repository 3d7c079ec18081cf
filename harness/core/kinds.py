"""What kind of fact a code records, by its system: the part before the colon."""

from typing import Literal, get_args

Kind = Literal["diagnosis", "drug", "procedure", "measurement", "attribute", "other"]

_SYSTEMS: dict[Kind, str] = {kind: kind for kind in get_args(Kind)} | {"attribute": "attr"}
_KINDS: dict[str, Kind] = {
    **{system: kind for kind, system in _SYSTEMS.items()},
    **dict.fromkeys(("atc", "ndc", "rxnorm"), "drug"),
    **dict.fromkeys(("cpt", "hcpcs", "icd9proc", "icd10pcs"), "procedure"),
    **dict.fromkeys(("loinc", "lab"), "measurement"),
    "event": "other",
}
ADMISSION, DISCHARGE, DEATH = "event:admission", "event:discharge", "event:death"


def kind_of(code: str) -> Kind:
    """Any system that is not known as something else holds diagnoses."""
    return _KINDS.get(code.partition(":")[0], "diagnosis")


def as_kind(code: str, kind: Kind | None) -> str:
    """A code carries its kind in its name, so `visit:OP` as "other" is `other:visit/OP`."""
    if kind is None or kind == kind_of(code):
        return code
    return f"{_SYSTEMS[kind]}:{code.replace(':', '/', 1)}"
