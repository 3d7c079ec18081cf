"""The lists of [outcome], as indexes into a source's codes."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from ...codes.lists import matching_codes, missed_icd_version, suggest_codes
from ...codes.names import code_name
from ...codes.roll_ups import is_chronic, roll_up
from ...core.errors import BadInput
from ..settings import Outcome

log = logging.getLogger(__name__)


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
    found = {index for entry in listed for index in matching_codes(entry, codes)}
    unmatched = [entry for entry in listed if not matching_codes(entry, codes)]
    if unmatched or not listed:
        others = f" (nor do {len(unmatched) - 1} more)" if unmatched[1:] else ""
        entry = unmatched[0] if unmatched else ""
        message = f'In outcome.{key}, "{entry}" matches no code in the source{others}. {suggest_codes(entry, codes)}'
        if not found and key != "exclude":
            raise BadInput(message)
        log.warning("%s", message)

    if not outcome.one_icd_version and (other := missed_icd_version(listed, codes)):
        raise BadInput(
            f"outcome.{key} has no {other} code, but the source holds both ICD-9 and ICD-10, so patients coded in "
            f'{other} would be missed. Add "{other}:..." codes, or set one_icd_version = true in [outcome].'
        )
    return sorted(found)
