"""Which of a source's codes a study's lists mean."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

from ...codes.systems import HIERARCHICAL, code_name, is_chronic, normalise_code, normalise_system, roll_up
from ...core.errors import BadInput, suggest
from ...sources.settings import Outcome

log = logging.getLogger(__name__)

ICD = {"icd9", "icd10"}


def targets_of(outcome: Outcome, codes: Sequence[str]) -> dict[str, list[int]]:
    """Each target's name, and the indexes of its codes."""
    if outcome.groups:
        groups = defaultdict(list)
        for index, code in enumerate(codes):
            if is_chronic(code) and (group := roll_up(code, "ccs")) != code:
                groups[code_name(group) or group].append(index)
        if not groups:
            raise BadInput(
                'groups = "chronic" finds no chronic ICD code in the source. List [outcome.targets].'
            )
        return dict(sorted(groups.items()))
    if outcome.codes:
        return {"outcome": matching(outcome, "codes", outcome.codes, codes)}
    return {
        name: matching(outcome, f"targets.{name}", listed, codes) for name, listed in outcome.targets.items()
    }


def matching(outcome: Outcome, key: str, listed: Sequence[str], codes: Sequence[str]) -> list[int]:
    """A list that matches nothing is refused, unless it only excludes. So is one that misses an ICD version."""
    found: set[int] = set()
    unmatched = []
    for entry in listed:
        matches = _matches(entry, codes)
        found.update(matches)
        if not matches:
            unmatched.append(entry)
    if unmatched or not listed:
        others = f" (nor do {len(unmatched) - 1} more)" if unmatched[1:] else ""
        entry = unmatched[0] if unmatched else ""
        message = f'In outcome.{key}, "{entry}" matches no code in the source{others}. {_near(entry, codes)}'
        if not found and key != "exclude":
            raise BadInput(message)
        log.warning("%s", message)

    named = {normalise_system(entry.partition(":")[0]) for entry in listed} & ICD
    if len(named) == 1 and not outcome.one_icd_version and {code.partition(":")[0] for code in codes} >= ICD:
        (other,) = ICD - named
        raise BadInput(
            f"outcome.{key} has no {other} code, but the source holds both ICD-9 and ICD-10, so patients coded in "
            f'{other} would be missed. Add "{other}:..." codes, or set one_icd_version = true in [outcome].'
        )
    return sorted(found)


def _matches(entry: str, codes: Sequence[str]) -> range:
    """`codes` are sorted, so those that share a prefix lie together."""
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


def _near(entry: str, codes: Sequence[str]) -> str:
    code = normalise_code(entry)
    system, _, value = code.partition(":")
    values = [other.partition(":")[2] for other in codes if other.startswith(f"{system}:")]
    if not values:
        systems = sorted({other.partition(":")[0] for other in codes})
        return f'It has no system "{system}". {suggest(system, systems)}'
    place = bisect_left(values, value)
    near = list(dict.fromkeys([*get_close_matches(value, values), *values[max(place - 1, 0) : place + 1]]))
    return f"The nearest are {', '.join(f'{system}:{other}' for other in near)}."
