"""Which of a source's codes an entry of a code list means. `codes` are normalised and sorted."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from difflib import get_close_matches

from ..core.errors import suggest
from .spelling import (
    CATEGORY_DIGITS,
    HIERARCHICAL,
    MARKS,
    OTHER_VERSION,
    normalise_code,
    normalise_system,
    spell,
)

RANGED = (*HIERARCHICAL, "cpt", "hcpcs")
DASH = r"\s*[-\u2010-\u2015]\s*"
AND_CHILDREN = "\U0010ffff"
FOLLOWS = {"C4A": "C43", "C7A": "C75", "C7B": "C75", "D3A": "D36", "J4A": "J44", "M1A": "M10", "Z3A": "Z36"}


def matching_codes(entry: str, codes: Sequence[str]) -> Sequence[int]:
    """Their indexes. ICD, ATC, CPT and HCPCS codes match by prefix or range, and others exactly.

    A ValueError says why an entry cannot be read.
    """
    written, _, value = entry.partition(":")
    system = normalise_system(written)
    if system not in RANGED:
        code = normalise_code(entry)
        return range(bisect_left(codes, code), bisect_right(codes, code))
    low, high = _ends(system, value.replace(f"{written}:", "").strip(), entry)
    if low == high and (pattern := _inner_wildcards(system, value, low)):
        return [index for index, code in enumerate(codes) if pattern.match(code)]
    if system == "icd10" and low != high:
        first, last = (_tabular(f"icd10:{end}") for end in (low, high + AND_CHILDREN))
        return [index for index, code in enumerate(codes) if first <= _tabular(code) < last]
    return range(bisect_left(codes, f"{system}:{low}"), bisect_left(codes, f"{system}:{high}{AND_CHILDREN}"))


def _tabular(code: str) -> str:
    """Sorts as the tabular list of ICD-10-CM does."""
    before = FOLLOWS.get(code[6:9])
    return f"{code[:6]}{before}{AND_CHILDREN}{code[8:]}" if before else code


def _ends(system: str, value: str, entry: str) -> tuple[str, str]:
    ends = [end for end in re.split(DASH, value) if end]
    if system not in HIERARCHICAL and any(len(end) < 5 for end in ends):  # a modifier
        ends = [value]
    prefixes = [_prefix(system, end) for end in ends]
    shaped = all(re.fullmatch(r"[A-Z\d]{1,7}(\.[A-Z\d]{1,6})?(-\w\w)?", prefix) for prefix in prefixes)
    if len(prefixes) not in (1, 2) or not shaped or re.search(r"\w{3} +\w{3}", value):
        raise ValueError(f'"{entry}" is neither one code nor a range, as in "icd10:I50" or "icd10:I20-I25"')
    low, high = prefixes[0], prefixes[-1]
    shortened = min(len(low), len(high)) < CATEGORY_DIGITS.get(system, 1)
    if len(prefixes) == 2 and (
        _tabular(f"{system}:{low}") > _tabular(f"{system}:{high}{AND_CHILDREN}")
        or shortened
        or ends[1].startswith(".")
    ):
        raise ValueError(
            f'the range "{entry}" needs both ends in full, the lower first, as in "icd10:I20-I25"'
        )
    return low, high


def _prefix(system: str, value: str) -> str:
    value = value.rstrip(f" .%{MARKS}")
    if system in ("icd9", "icd10", "icd9proc"):
        value = value[:1] + value[1:].rstrip("xX.")
    # Fewer digits than a code has are a span of codes, not one that has lost its zeros.
    short = value.isdigit() and len(value) < CATEGORY_DIGITS.get(system, 0)
    return value if short else spell(system, value)


def _inner_wildcards(system: str, value: str, prefix: str) -> re.Pattern[str] | None:
    """As in 250.x1. ICD-10-CM has a capital X of its own, so there only a small x among capitals is one."""
    if "X" in prefix[1:] and (
        system in CATEGORY_DIGITS or (system == "icd10" and re.search("[A-Z].*x", value))
    ):
        return re.compile(f"{system}:{prefix[0]}{re.escape(prefix[1:]).replace('X', '.')}")
    return None


def suggest_codes(entry: str, codes: Sequence[str]) -> str:
    """A sentence that names what comes closest to an entry that matches nothing."""
    code = normalise_code(entry)
    system, _, value = code.partition(":")
    values = [other.partition(":")[2] for other in codes if other.startswith(f"{system}:")]
    if not values:
        systems = sorted({other.partition(":")[0] for other in codes})
        return f'It has no system "{system}". {suggest(system, systems)}'
    place = bisect_left(values, value)
    near = list(dict.fromkeys([*get_close_matches(value, values), *values[max(place - 1, 0) : place + 1]]))
    return f"The nearest are {', '.join(f'{system}:{other}' for other in near)}."


def missed_icd_version(listed: Sequence[str], codes: Sequence[str]) -> str | None:
    """The other ICD version, where the list names one and `codes` hold both."""
    named = {normalise_system(entry.partition(":")[0]) for entry in listed}
    held = {code.partition(":")[0] for code in codes}
    others = {OTHER_VERSION[system] for system in named & held if system in OTHER_VERSION}
    return min(others & held - named, default=None)
