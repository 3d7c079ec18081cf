"""What kind of fact a code records, by its system: the part before the colon."""

from typing import Literal

Kind = Literal["diagnosis", "drug", "procedure", "attribute"]

_KINDS: dict[str, Kind] = {
    "attr": "attribute",
    **dict.fromkeys(("atc", "ndc", "rxnorm", "drug"), "drug"),
    **dict.fromkeys(("cpt", "hcpcs", "icd9proc", "icd10pcs", "procedure"), "procedure"),
}


def kind_of(code: str) -> Kind:
    """Any system that is not known as something else holds diagnoses."""
    return _KINDS.get(code.partition(":")[0], "diagnosis")
