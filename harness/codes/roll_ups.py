"""The groups that codes belong to."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeVar

from ..core.errors import BadInput, suggest
from .published import icd9_equivalents, icd10_chapters, icd_mapper
from .spelling import ICD, is_code

Group = TypeVar("Group")

ATC_LENGTHS = {"atc1": 1, "atc2": 3, "atc3": 4, "atc4": 5, "atc5": 7, "chapter": 1, "category": 5}
LEVELS = ("category", "chapter", "ccs", "atc1", "atc2", "atc3", "atc4", "atc5")


def roll_up(code: str, level: str) -> str:
    """The group of a normalised code, or the code itself where the level does not apply to it.

    `category` gives `icd9:714` and `atc:M01AB`; `chapter` gives `icd9-chapter:13`, `icd10-chapter:M00-M99`
    and `atc:M`; `ccs` gives `ccs:202` for both ICD versions; `atc1` to `atc5` are the ATC levels.
    """
    if level not in LEVELS:
        raise BadInput(f'There is no level of codes called "{level}". {suggest(level, LEVELS)}')
    system, _, value = code.partition(":")
    if system == "atc" and level in ATC_LENGTHS:
        return f"atc:{value[: ATC_LENGTHS[level]]}"
    if system not in ICD:
        return code
    if level == "category":
        return code.partition(".")[0]
    if level == "chapter" and (chapter := _chapter(system, value)):
        return f"{system}-chapter:{chapter}"
    if level == "ccs" and (group := _nearest(_ccs(system), value)):
        return f"ccs:{group}"
    return code


def is_chronic(code: str) -> bool:
    """By the Chronic Condition Indicator of the US Agency for Healthcare Research and Quality."""
    system, _, value = code.partition(":")
    return system in ICD and bool(_nearest(_chronic(system), value))


def _chapter(system: str, value: str) -> str | None:
    if system == "icd9":
        return (icd_mapper("ICD9toChapters").map(value) or "").partition(" | ")[0]
    # By their starts alone, as other editions have categories beyond the American ends: F00, K93, T98.
    begun = [chapter for chapter in icd10_chapters() if chapter[:2] <= value[:2]]
    return max(begun, default=None) if is_code(system, value) else None


def _nearest(groups: Mapping[str, Group], value: str) -> Group | None:
    """A code that the table lacks, being newer or of another edition, goes where its parent does."""
    value = value.replace(".", "")
    return next((groups[value[:end]] for end in range(len(value), 2, -1) if value[:end] in groups), None)


@cache
def _ccs(system: str) -> dict[str, str]:
    """An ICD-10 code goes where most of its ICD-9 equivalents do."""
    groups = icd_mapper("ICD9toCCS").icd9_to_ccs
    if system == "icd10":
        groups = _by_majority((code, groups[old]) for code, old in icd9_equivalents() if old in groups)
    return _with_parents(groups)


@cache
def _chronic(system: str) -> dict[str, bool]:
    table = (
        icd_mapper("ICD9toCCI").icd9_to_cci if system == "icd9" else icd_mapper("ICD10toCCIR").icd10_to_ccir
    )
    return _with_parents({code: bool(chronic) for code, chronic in table.items()})


def _with_parents(groups: dict[str, Group]) -> dict[str, Group]:
    """A shortened code goes where most of its children do."""
    return (
        _by_majority((code[:end], group) for code, group in groups.items() for end in range(3, len(code)))
        | groups
    )


def _by_majority(votes: Iterable[tuple[str, Group]]) -> dict[str, Group]:
    """A tie goes to the first."""
    winners: dict[str, Group] = {}
    for (code, group), _ in Counter(votes).most_common():
        winners.setdefault(code, group)
    return winners
