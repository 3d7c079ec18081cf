"""What the cells of a column of codes hold. They are read together, since one may show what befell them all."""

import re
from collections import defaultdict
from collections.abc import Collection
from enum import Enum
from functools import cache

from .published import icd9_equivalents, published_names
from .spelling import (
    CATEGORY_DIGITS,
    HIERARCHICAL,
    ICD,
    MARKS,
    OTHER_VERSION,
    SHAPES,
    is_code,
    normalise_system,
    spell,
)

AS_TEXT = "Export the codes again as text"
SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
ROUNDED_SNOMED = re.compile(r"\d{9,}000")  # a long one has 10 before its check digit
SEPARATOR = re.compile(rf"""[,;:|/&^~\n\[\]{{}}()"'=]+|(?<=[{MARKS}])(?=\s*[A-Za-z]\d)""")
PROSE = re.compile(r"\b(?![xX]{4})[^\W\d_]{4,}\b")
ICD10 = r"[A-WYZ]\d\d(?:\.?\d{1,4})?"
CERTAINTY = re.compile(rf"([A-Z]\d\d\.?\d?\d?)[-\s{MARKS}]*([GVZA])\s*[LRB]?")  # of German outpatient claims


class NoCode(Enum):
    PLACEHOLDER = "placeholder"
    OTHER_VERSION = "other version"
    RULED_OUT = "ruled out"


class DamagedCode(ValueError):
    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(problem)
        self.cell = cell


def read_cells(system: str, cells: Collection[str], numbers: bool = False) -> dict[str, list[str | NoCode]]:
    """Each cell's codes, normalised. With `numbers`, the column is known to have dropped leading zeros."""
    for cell in cells:
        if SCIENTIFIC.fullmatch(cell) or (system == "snomed" and ROUNDED_SNOMED.fullmatch(cell)):
            raise DamagedCode(cell, f"is a code that has lost digits as a number. {AS_TEXT}")
    parts = {cell: split_cell(system, cell) for cell in cells}
    values = sorted({value for own in parts.values() for value in own})
    mended: dict[str, str | None] = {}
    if system in CATEGORY_DIGITS:
        mended |= _with_zeros(system, values, numbers)
    elif system == "icd10":
        mended |= _by_certainty(values)
    elif system == "ndc":
        _refuse_ten_digits(values, numbers)
    meaning = {value: _meaning(system, mended.get(value, value)) for value in values}
    return {cell: [meaning[value] for value in own] for cell, own in parts.items()}


def split_cell(system: str, cell: str) -> list[str]:
    """The codes of a system that has no known shape may hold anything, so they are not split."""
    if system not in SHAPES or cell.replace(".", "").isalnum():
        return _unglued(cell) if system == "icd10" else [cell]
    if system in HIERARCHICAL and re.fullmatch(r"[A-Za-z]?\d{1,3},\d\d?", cell):  # a decimal comma
        return [cell.replace(",", ".")]
    if system not in HIERARCHICAL and re.fullmatch(r"\d{1,3}(,\d{3})+", cell):
        return [cell.replace(",", "")]
    if system == "ndc" and re.fullmatch(r"\d{4,5} \d{3,4} \d\d?", cell):
        return [cell.replace(" ", "-")]
    text = cell.replace(f"{system}:", "")
    if system in ICD:  # a dash parts codes, but not within a description
        end = prose.end() if (prose := PROSE.search(text)) else len(text)
        text = re.sub(r"(?<=\d)\s*-\s*(?=[A-Za-z]\w\w)", ";", text[:end]) + text[end:]
    values, parts = [], list(filter(None, map(str.strip, SEPARATOR.split(text))))
    if any(" " in part and PROSE.search(part) for part in parts) and (described := _described(system, parts)):
        return described
    for part in parts:
        words = part.split()
        coded = [len(word) > 2 and _in_any_version(system, word) for word in words]
        spaced_out = _in_any_version(system, part) and not re.search(r"\s[A-Za-z]{3}", part)
        if all(coded) or (coded[0] and sum(coded) > 1 and not spaced_out):
            values += words
        elif coded[0] and not spaced_out:
            values.append(words[0])  # and its description
        else:
            values.append(part)
    return values or [cell]


def translations(cell: str) -> list[str]:
    """For `icd10:428.0`, the ICD-10 codes that the ICD-9 code stands for; and the other way round."""
    system, _, value = cell.partition(":")
    if (system := normalise_system(system)) not in ICD:
        return []
    other = OTHER_VERSION[system]
    parts = [part for part in split_cell(system, value) if _meaning(system, part) is NoCode.OTHER_VERSION]
    found = (
        code for part in parts for code in _equivalents(other).get(spell(other, part).replace(".", ""), ())
    )
    return sorted({f"{system}:{spell(system, code)}" for code in found})


@cache
def _equivalents(system: str) -> dict[str, set[str]]:
    """From each code of an ICD version, and each of its parents, to codes of the other."""
    found = defaultdict(set)
    for new, old in icd9_equivalents():
        own, other = (old, new) if system == "icd9" else (new, old)
        for end in range(3, len(own) + 1):
            found[own[:end]].add(other)
    return found


def _unglued(cell: str) -> list[str]:
    """I10I509 is two codes, but G40A01 is one."""
    codes = re.findall(ICD10, cell) if re.fullmatch(rf"(?:{ICD10}\.?){{2,}}", cell) else []
    return codes if codes and not re.fullmatch(r"\w{3}\.?[ABCEZ]\d\d", cell) else [cell]


def _described(system: str, parts: list[str]) -> list[str]:
    """The codes among descriptions, which may speak of vitamin B12 or of 250 pounds."""
    return [
        word
        for number, part in enumerate(parts)
        for place, word in enumerate(part.split())
        if len(word) > 2 and _in_any_version(system, word)
        if (place == 0 and (number == 0 or word == part or not re.fullmatch(r"\d{3}", word)))
        or re.match(r"[A-Z]\d\d\.?\d", word)
    ]


def _in_any_version(system: str, value: str) -> bool:
    return any(is_code(one, spell(one, value)) for one in (system, OTHER_VERSION.get(system, system)))


def _meaning(system: str, value: str | None) -> str | NoCode:
    if value is None:
        return NoCode.RULED_OUT
    if (spelt := spell(system, value)) and is_code(system, spelt):
        return f"{system}:{spelt}"
    other = len(value) > 2 and _in_any_version(system, value)
    return NoCode.OTHER_VERSION if other else NoCode.PLACEHOLDER


def _with_zeros(system: str, values: list[str], numbers: bool) -> dict[str, str]:
    """ICD-9 codes that were numbers, with their leading zeros again."""
    width = CATEGORY_DIGITS[system]
    if any(re.fullmatch(rf"\d{{1,{width - 1}}}\.\d+", value) for value in values) and not any(
        re.fullmatch(r"0.*\..*|.*\.\d0", value) for value in values
    ):
        return {value: _with_trailing_zeros(system, value) for value in values}
    floats = any(re.fullmatch(rf"\d{{{width + 1},}}\.0", value) for value in values)
    whole = {value: value.removesuffix(".0") if floats else value for value in values}
    if system == "icd9" and not (numbers or floats):
        whole |= dict.fromkeys(whole.keys() & {"9", "99"}, "0")  # typed for "unknown"
    plain = {value: digits for value, digits in whole.items() if digits.isdecimal() and int(digits)}
    if all(
        len(digits) <= width for digits in plain.values()
    ):  # categories, or codes whose dots place the zeros
        return whole
    short = {value: digits for value, digits in plain.items() if len(digits) < 3}
    lost_everywhere = (numbers or floats or short) and not any(digits[0] == "0" for digits in plain.values())
    for value, digits in (plain if lost_everywhere else short).items():
        possible = [code for zeros in range(4) if (code := "0" * zeros + digits) in _known(system)]
        if len(possible) > 1:
            choices = " or ".join(spell(system, code) for code in possible)
            raise DamagedCode(value, f"may be {choices}, as the column has lost its leading zeros. {AS_TEXT}")
        whole[value] = possible[0] if possible else digits
    return whole


def _with_trailing_zeros(system: str, value: str) -> str:
    """Where 038.9 became 38.9, 250.00 became 250. Of a code and the same with more zeros, only one is in use."""
    bare = spell(system, value).replace(".", "")
    return next(
        (code for zeros in range(3) if (code := bare + "0" * zeros) in published_names(system)), value
    )


@cache
def _known(system: str) -> set[str]:
    width = CATEGORY_DIGITS[system]
    return {code[:end] for code in published_names(system) for end in range(width, len(code) + 1)}


def _by_certainty(values: list[str]) -> dict[str, str | None]:
    """Beside G for certain, V is suspected and A is excluded. Elsewhere those letters belong to the code."""
    marked = {value: match for value in values if (match := CERTAINTY.fullmatch(value.upper()))}
    if not any(match[2] in "GV" and match[1][0] != "S" for match in marked.values()):  # S02.11G is American
        return {}
    return {value: None if match[2] in "VA" else match[1] for value, match in marked.items()}


def _refuse_ten_digits(values: list[str], numbers: bool) -> None:
    """Ten digits are eleven that lost a zero only in a column that held eleven and has lost them."""
    plain = [value for value in values if value.isdecimal() and int(value)]
    ten = [value for value in plain if len(value) == 10]
    eleven = any(len(value) == 11 for value in plain)
    lost_zeros = numbers or any(len(value) < 10 for value in plain) or all(value[0] != "0" for value in plain)
    for value in ten:
        if value[0] == "0" or not (eleven and lost_zeros):
            raise DamagedCode(
                value,
                "has ten digits, which may be any of three NDCs. Export them with hyphens, or with eleven digits",
            )
