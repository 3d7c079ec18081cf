"""What codes are called."""

import re
from bisect import bisect
from collections.abc import Mapping
from functools import cache
from os.path import commonprefix

from .published import icd10_chapters, published_names
from .spelling import ICD

UNSPECIFIED = re.compile(
    r"^Unspecified |(?<=\d) unspecified$|(, unspecified|,? without| with unspecified|, uncomplicated).*"
)
UNFINISHED = re.compile(r"(,| (of|with|in|to|due|and|or|for|by|from|on|specified))* \S*$|^\S*$")


def code_name(code: str, given: Mapping[str, str] | None = None, *, exact: bool = False) -> str | None:
    """The name that `given` has for it, or else that of an ICD code, a CCS category or an ICD-10 chapter.

    The tables name only full codes of the American editions. Unless `exact`, a category takes the name of its
    unspecified child, and any other code is called after a relative.
    """
    if given and (name := given.get(code)):
        return name
    system, _, value = code.partition(":")
    names = icd10_chapters() if system == "icd10-chapter" else published_names(system)
    value = value.replace(".", "")
    if value in names or exact or system not in ICD:
        return names.get(value)
    relatives = (_typical(system, value[:end]) for end in range(len(value), 2, -1))
    if not (relative := next(filter(None, relatives), "")):
        return None
    name = UNSPECIFIED.sub("", relative)
    is_whole = relative == _unspecified(system, value) != name and "unspecified" not in name
    return f"{name[0].upper()}{name[1:]}{'' if is_whole else ' or a related code'}"


def _unspecified(system: str, parent: str) -> str | None:
    names = published_names(system)
    last = [names[parent + end] for end in ("", "9", "90", "909", "99", "91") if parent + end in names]
    if len(parent) > 3 and parent not in names:  # below a category, it may also be the first child
        first = [names.get(parent + end, "") for end in ("09", "0")]
        last = [*(name for name in (*last, *first) if "unspecified" in name.lower()), *last]
    return next(iter(last), None)


def _typical(system: str, parent: str) -> str | None:
    """The name of the code itself or its unspecified child; or how all its children's start; or the shortest."""
    names, codes = published_names(system), _sorted_codes(system)
    children = [names[child] for child in codes[bisect(codes, parent) : bisect(codes, parent + "~")]]
    shared = UNFINISHED.sub("", commonprefix([f"{child} " for child in children]))  # noqa: RUF071  (no paths)
    return _unspecified(system, parent) or (shared if " " in shared else min(children, key=len, default=None))


@cache
def _sorted_codes(system: str) -> list[str]:
    return sorted(published_names(system))
