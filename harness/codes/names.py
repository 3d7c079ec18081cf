"""What codes are called."""

import re
from bisect import bisect
from collections.abc import Mapping
from functools import cache

from .published import icd10_chapters, published_names
from .spelling import ICD

UNSPECIFIED = re.compile(r"^Unspecified |(, unspecified( \w+)?)+$")


def code_name(code: str, given: Mapping[str, str] | None = None, *, exact: bool = False) -> str | None:
    """The name that `given` has for it, or else that of an ICD code, a CCS category or an ICD-10 chapter.

    The tables name only full codes of the American editions. Unless `exact`, another is called after a relative.
    """
    if given and (name := given.get(code)):
        return name
    system, _, value = code.partition(":")
    names = icd10_chapters() if system == "icd10-chapter" else published_names(system)
    value = value.replace(".", "")
    if value in names or exact or system not in ICD:
        return names.get(value)
    relatives = (_typical(system, value[:end]) for end in range(len(value), 2, -1))
    name = UNSPECIFIED.sub("", next(filter(None, relatives), ""))
    return f"{name[0].upper()}{name[1:]} or a related code" if name else None


def _typical(system: str, parent: str) -> str | None:
    """The name of the code itself, of its unspecified child, or else the shortest among its children."""
    names, codes = published_names(system), _sorted_codes(system)
    children = codes[bisect(codes, parent) : bisect(codes, parent + "~")]
    likely = [names[parent + end] for end in ("", "9", "90", "909", "99") if parent + end in names]
    return likely[0] if likely else min((names[child] for child in children), key=len, default=None)


@cache
def _sorted_codes(system: str) -> list[str]:
    return sorted(published_names(system))
