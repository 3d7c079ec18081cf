"""Which of a source's codes an entry of a code list means. `codes` are normalised and sorted."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from difflib import get_close_matches

from ..core.errors import suggest
from .spelling import HIERARCHICAL, ICD, normalise_code, normalise_system


def matching_codes(entry: str, codes: Sequence[str]) -> range:
    """Their indexes. ICD and ATC codes match by prefix, and others exactly."""
    system, _, value = entry.partition(":")
    system = normalise_system(system)
    if system not in HIERARCHICAL:
        code = normalise_code(entry)
        return range(bisect_left(codes, code), bisect_right(codes, code))
    value = value.strip().rstrip("*")
    # A prefix of one or two digits is a range of categories, not a code that has lost its zeros.
    prefix = (
        f"{system}:{value}" if value.isdigit() and len(value) < 3 else normalise_code(f"{system}:{value}")
    )
    return range(bisect_left(codes, prefix), bisect_left(codes, f"{prefix}\U0010ffff"))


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
    missed = ICD - {normalise_system(entry.partition(":")[0]) for entry in listed}
    return min(missed) if len(missed) == 1 and {code.partition(":")[0] for code in codes} >= ICD else None
