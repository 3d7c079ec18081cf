"""What codes are called."""

from .published import icd10_chapters, published_names


def code_name(code: str) -> str | None:
    """The name of a full ICD code, a CCS category or an ICD-10 chapter."""
    system, _, value = code.partition(":")
    names = icd10_chapters() if system == "icd10-chapter" else published_names(system)
    return names.get(value.replace(".", ""))
