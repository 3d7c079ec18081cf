"""Finds what each distinct cell of a table's codes means, and refuses a column that is not what it is said to be."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...codes.cells import AS_TEXT, DamagedCode, NoCode, read_cells, translations
from ...codes.spelling import CATEGORY_DIGITS, OTHER_VERSION, SHAPES, normalise_code, normalise_system
from ...core.errors import BadInput
from ...core.kinds import as_kind, kind_of
from ..database import Database, name
from ..parsing.values import DistinctValues, cleaned, distinct, identifier, refuse_rounded
from .tables import EventTable, LongTable

log = logging.getLogger(__name__)


class Term(NamedTuple):
    """What a record says."""

    code: str  # as a history has it
    aliases: tuple[str, ...] = ()  # a code list finds it under these too
    concept: str = ""  # the standard concept, in a source that has them


@dataclass(frozen=True)
class CodeColumn:
    cells: DistinctValues
    meanings: Sequence[Sequence[Term | NoCode]]  # for each value, one for each code in it
    likely: Mapping[int, Term]  # by the place of a value that holds a stray code of the other ICD version


def read_code_column(database: Database, source: EventTable, long: LongTable) -> CodeColumn:
    columns = source.columns
    declared = normalise_system(columns.system or "")
    if columns.value and source.in_study_file and not (declared or columns.system_column or columns.code_is):
        declared = "measurement"
    cells = distinct(database, long.table.sql, name(long.code), cleaned("raw"))
    decimals = {
        match[1].strip("0") for value in cells.values if (match := re.fullmatch(r".*\d\.(\d+)", value))
    }
    if declared and declared not in SHAPES and decimals == {""}:  # whole numbers, from a column of floats
        cells = distinct(database, long.table.sql, name(long.code), identifier("raw"))
    qualify = source.qualify or (f"{declared}:".__add__ if declared else str)
    qualified = list(map(qualify, cells.values))

    by_system = defaultdict(set)
    for system, colon, value in (code.partition(":") for code in qualified if isinstance(code, str)):
        if colon:
            by_system[normalise_system(system)].add(value.strip())
    if "" in by_system:
        raise BadInput(
            f"{_where(database, source, min(by_system['']))} has no system. Give every code its system."
        )
    numbers = _holds_numbers(database, source, set(by_system))
    try:
        read = {system: read_cells(system, sorted(values), numbers) for system, values in by_system.items()}
    except DamagedCode as error:
        raise BadInput(f"{_where(database, source, error.cell)} {error}.") from None

    def meanings(cell: str, code: str | NoCode) -> list[Term | NoCode]:
        if isinstance(code, NoCode):
            return [code]
        system, colon, value = code.partition(":")
        found = read[normalise_system(system)][value.strip()] if colon else [code]
        return [one if isinstance(one, NoCode) else _term(source, cell, one) for one in found]

    column = CodeColumn(cells, list(map(meanings, cells.values, qualified)), {})
    _judge_strays(database, source, long, column, qualified)
    strays = {
        place: str(qualified[place])
        for place, own in enumerate(column.meanings)
        if NoCode.OTHER_VERSION in own
    }
    translated = {place: codes for place, cell in strays.items() if (codes := translations(cell))}
    return replace(
        column, likely={place: Term(first, tuple(rest)) for place, (first, *rest) in translated.items()}
    )


def _term(source: EventTable, cell: str, code: str) -> Term:
    measured = source.columns.value and source.in_study_file and kind_of(code) not in ("attribute", "other")
    named = as_kind(code, source.columns.kind or ("measurement" if measured else None))
    aliases = {code, *map(normalise_code, source.aliases(cell))} - {named}
    return Term(named, tuple(sorted(aliases)), source.concept(cell))


def _holds_numbers(database: Database, source: EventTable, systems: set[str]) -> bool:
    """Whole numbers have lost their leading zeros. Floats have lost more."""
    table, numbers = source.table, False
    for column in filter(table.is_numeric, table.find(*source.columns.code)):
        if table.type_of(column).endswith("]"):
            numbers = True
        elif database.rows(f"SELECT 1 FROM {table.sql} WHERE NOT isnan({name(column)}) LIMIT 1"):
            numbers = True
            if "INT" not in table.type_of(column) and systems & set(CATEGORY_DIGITS):
                raise BadInput(
                    f'{table.label}: column "{column}" holds ICD-9 codes as numbers, which cannot tell 428.0 '
                    f"from 428. {AS_TEXT}; in sql, use read_csv(..., all_varchar = true)."
                )
            refuse_rounded(
                database, table, column, f"(SELECT {name(column)} AS raw FROM {table.sql})", "a code"
            )
    return numbers


def _judge_strays(
    database: Database,
    source: EventTable,
    long: LongTable,
    column: CodeColumn,
    qualified: Sequence[str | NoCode],
) -> None:
    """A few cells that are no codes are shown, to be left out. Many mean that the column is something else."""
    strays = (NoCode.PLACEHOLDER, NoCode.OTHER_VERSION)
    if not any(meaning in strays for own in column.meanings for meaning in own):
        return
    records = dict(
        database.rows(
            f"""SELECT value, count(*) FROM {long.table.sql} source
            JOIN {column.cells.table} cells ON cells.raw = source.{name(long.code)} GROUP BY value"""
        )
    )
    totals: Counter[str] = Counter()
    found: dict[tuple[str, NoCode], Counter[str]] = defaultdict(Counter)
    once_each = dict(zip(column.cells.values, zip(column.meanings, qualified, strict=True), strict=True))
    for cell, (own, code) in once_each.items():
        system, _, value = str(code).partition(":")
        system = normalise_system(system)
        totals[system] += records[cell] * len(own)
        for meaning in own:
            if isinstance(meaning, NoCode) and meaning in strays:
                found[system, meaning][value.strip()] += records[cell]

    for (system, stray), values in found.items():
        count, total, example = values.total(), totals[system], values.most_common(1)[0][0]
        share = f"{count:,} of {total:,}"
        few = min(total / 2, max(2, total / 50), max(10, total / 1000))
        if stray is NoCode.OTHER_VERSION and count > few:
            raise BadInput(
                f"{_where(database, source, example)} is a code of {OTHER_VERSION[system]}, as are {share} that "
                f"are said to be {system}. Give each its own system: set system_column, or split the table with sql."
            )
        if 2 * count > totals.total() and len(source.table.find(*source.columns.code)) == 1:
            raise BadInput(
                f"{_where(database, source, example)} is no code of {system}, nor are {share}. "
                "Check the column and its system."
            )
        examples = ", ".join(f'"{value[:30]}"' for value, _ in values.most_common(5))
        log.warning(
            "%s: %s cells are no codes of %s, and are left out: %s.",
            source.table.label,
            share,
            system,
            examples,
        )


def _where(database: Database, source: EventTable, value: str) -> str:
    """The file, line and column of a value, as far as they can be found."""
    table, columns = source.table, source.table.find(*source.columns.code)
    for column in columns:
        if (place := table.locate(database, column, value)) != table.label or len(columns) == 1:
            return f'{place}: "{value[:80]}" in column "{column}"'
    return f'{table.label}: "{value[:80]}"'
