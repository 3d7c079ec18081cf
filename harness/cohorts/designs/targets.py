"""The lists of [outcome], as indexes into a source's terms."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ...codes.lists import missed_icd_version, suggest_codes
from ...codes.names import code_name
from ...codes.roll_ups import is_chronic, roll_up
from ...codes.spelling import ICD, SHAPES, normalise_system
from ...core.errors import BadInput
from ...core.kinds import ADMISSION, DEATH, DISCHARGE, kind_of
from ..code_index import CodeIndex
from ..settings import Outcome

log = logging.getLogger(__name__)

OR_ALLOW = "or set one_icd_version = true in [outcome]"
FEW_CODES = 20  # as Synthea has of ICD-10, for diseases of their own
EVENT_ADVICE = {
    DEATH: "It knows of no death. In tables, set death in [source.patients].",
    **{
        code: f'It knows of no stay. Add a table of [[source.events]] with code_is = "{code}".'
        for code in (ADMISSION, DISCHARGE)
    },
}


def targets_of(outcome: Outcome, index: CodeIndex, may_be_absent: bool = False) -> dict[str, list[int]]:
    """Each target's name, and the indexes of its terms."""
    if outcome.groups:
        groups = defaultdict(list)
        for place, (code, *_) in enumerate(index.terms):
            if is_chronic(code) and (group := roll_up(code, "ccs")) != code:
                groups[code_name(group) or group].append(place)
        if not (groups or may_be_absent):
            raise BadInput(
                'groups = "chronic" finds no chronic ICD code in the source. List [outcome.targets].'
            )
        return dict(sorted(groups.items()))
    if outcome.codes:
        return {"outcome": matching(outcome, "outcome.codes", outcome.codes, index, may_be_absent)}
    return {
        name: matching(outcome, f"outcome.targets.{name}", listed, index, may_be_absent)
        for name, listed in outcome.targets.items()
    }


def matching(
    outcome: Outcome, key: str, listed: Sequence[str], index: CodeIndex, may_be_absent: bool
) -> list[int]:
    """A list that matches nothing is refused, unless it `may_be_absent`. So is one that misses a system."""
    by_entry = {entry: index.find(entry) for entry in listed}
    found = {term for terms in by_entry.values() for term in terms}
    unmatched = [entry for entry, terms in by_entry.items() if not terms]
    if unmatched or not listed:
        others = f" (nor do {len(unmatched) - 1} more)" if unmatched[1:] else ""
        entry = unmatched[0] if unmatched else ""
        nearest = EVENT_ADVICE.get(entry.strip().lower()) or suggest_codes(entry, index.names)
        message = f'In {key}, "{entry}" matches no code in the source{others}. {nearest}'
        if not found and not may_be_absent:
            raise BadInput(message)
        log.warning("%s", message, extra={"wording": "A code of the study matches none in the source."})
    if not outcome.one_icd_version:
        _refuse_missed_systems(key, listed, found, index)
    return sorted(found)


def _refuse_missed_systems(key: str, listed: Sequence[str], found: set[int], index: CodeIndex) -> None:
    systems = {normalise_system(entry.partition(":")[0]) for entry in listed}
    concepts = {index.terms[term].concept for term in found} - {""}
    missed = {  # the ICD versions of each term that is not found, though its concept is
        term: {name.partition(":")[0] for name in (term.code, *term.aliases)} & ICD
        for place, term in enumerate(index.terms)
        if term.concept in concepts and place not in found
    }
    standard = systems & {"snomed", "omop"} and any(name.startswith("omop:") for name in index.names)
    if standard and all(versions & systems for versions in missed.values()):
        return  # a standard concept finds its records in every system
    if other := missed_icd_version(listed, index.names):
        raise BadInput(
            f"{key} has no {other} code, but the source holds both ICD-9 and ICD-10, so patients coded in "
            f'{other} would be missed. Add "{other}:..." codes, {OR_ALLOW}.'
        )
    if not any(term.concept for term in index.terms):
        _refuse_missed_vocabulary(key, systems, found, index)
    if not systems & ICD:
        return
    for other in sorted({name.partition(":")[0] for name in index.names} - systems - set(SHAPES)):
        if re.search(r"icd(\W*(9|10)|$)", other):
            raise BadInput(
                f'The source has codes of "{other}", which {key} would miss. Name that system icd9 or icd10 '
                f'(see system_codes), or add "{other}:..." codes, {OR_ALLOW}.'
            )
    for term, versions in missed.items():
        if not versions:
            raise BadInput(
                f"{key} finds records of the concept {term.concept} by their ICD codes, but others of it have "
                f'none and would be missed. Add "{term.concept}", {OR_ALLOW}.'
            )


def _refuse_missed_vocabulary(key: str, systems: set[str], found: set[int], index: CodeIndex) -> None:
    """Without OMOP's concepts, nothing leads from a diagnosis in SNOMED to the same in ICD."""
    if ("snomed" in systems) == bool(systems & ICD):
        return
    if found and all(kind_of(index.terms[term].code) != "diagnosis" for term in found):
        return
    held = Counter(code.partition(":")[0] for code in {term.code for term in index.terms})
    own, others = ({"snomed"}, ICD) if "snomed" in systems else (ICD, {"snomed"})
    listed, missed = (sum(held[system] for system in side) for side in (own, others))
    if not (listed and missed):
        return
    other = max(sorted(others), key=held.__getitem__)
    if missed > FEW_CODES or missed >= listed:
        raise BadInput(
            f"{key} has no {other} code, but the source holds diagnoses in both SNOMED and ICD, so patients coded "
            f'in {other} would be missed. Add "{other}:..." codes, {OR_ALLOW}.'
        )
    log.warning(
        "The source has a few diagnoses in %s, and %s has none. Check that they are of other diseases.",
        other,
        key,
        extra={"wording": "A few diagnoses are in a system that a list of the study lacks."},
    )
