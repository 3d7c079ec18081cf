"""The values of a table's records.

A unit or an answer becomes part of the code, as in `loinc:2345-7//mg/dl` and `lab:hiv=positive`.
What becomes of a record depends on no statistic of the data, so a saved model sees another extract alike.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import NamedTuple

import numpy as np

from ...codes.spelling import ICD, normalise_code
from ...codes.units import normalise_unit
from ...core.kinds import kind_of
from ..database import Database, name
from ..parsing.delimited import CsvLayout
from ..parsing.results import Result, ResultColumn, read_results
from ..parsing.tables import parquet
from ..parsing.values import distinct
from .code_columns import CodeColumn, Term
from .tables import EventTable, LongTable

log = logging.getLogger(__name__)

LIMIT, TEXT, PLACEHOLDER, FAR, OTHER_UNIT = REMARKS = (
    "a limit, which stands for the value",
    "text, so there is no value",
    "infinite or a row of nines, so there is no value",
    "far beyond the others of its code",
    "not in its code's usual unit, so it has a code of its own",
)
LARGEST = 1e15  # a litre of blood holds 5e12 red cells
NINES = ", ".join("9" * digits for digits in range(4, 16))
FEWEST_TO_JUDGE = 10  # values of a code, among which one may be far beyond the others
RESULT_COLUMN = re.compile(r"(?i)(.*[_ ])?(?<!source_)(value|valuenum|result|reading)([_ ](as_)?num\w*)?")


class Form(NamedTuple):
    """What a record adds to its code."""

    part: str = ""
    unit: str = ""

    def term(self, bare: Term) -> Term:
        """A code list finds it under the bare code too."""
        if not any(self) or bare.code.partition(":")[0] in (*ICD, "event"):
            return bare
        code = f"{bare.code}{self.part}{'//' * bool(self.unit)}{self.unit}"
        aliases = {bare.code, *bare.aliases, normalise_code(code), normalise_code(bare.code + self.part)}
        return Term(code, tuple(sorted(aliases - {code})), bare.concept)

    def name(self, bare: str) -> str:
        return bare + (f": {self.part[1:]}" if self.part else "") + (f" ({self.unit})" if self.unit else "")


@dataclass(frozen=True)
class ValueColumn:
    """SQL over `source`, and what the column was found to hold."""

    value: str = "NULL::FLOAT"
    form: str | None = None  # a number for each Form, unless all are bare
    joins: Sequence[str] = ()
    forms: Mapping[int, Mapping[int, Form]] = field(default_factory=dict)  # of each cell of codes, by number
    remarks: Counter[str] = field(default_factory=Counter)
    has_values: bool = False


class _Count(NamedTuple):
    place: int  # of the cell of codes
    form: int
    remark: int | None
    magnitude: int | None  # the power of ten
    has_value: bool
    records: int


def read_values(database: Database, source: EventTable, long: LongTable, codes: CodeColumn) -> ValueColumn:
    columns = source.columns
    if not columns.value:
        _warn_of_unread_results(database, source, codes)
        return ValueColumn()
    found = read_results(database, long.table, columns.value)
    results = [(place, result) for place, own in enumerate(found.results) for result in own]
    parts, units = _Numbering(), _Numbering()
    number, remark, part, unit, joins = found.plain, "NULL", "0", "0", []
    if columns.unit:
        cells = distinct(database, long.table.sql, name(columns.unit))
        lookup = cells.lookup(unit=[units[normalise_unit(source.unit_of(cell))] for cell in cells.values])
        joins.append(f"LEFT JOIN {lookup} units ON units.raw = source.{name(columns.unit)}")
        unit = "coalesce(units.unit, 0)"
    if found.texts:
        lookup = found.texts.spread(
            [place for place, _ in results],
            number=np.array([result.value for _, result in results], np.float32),
            part=[parts[result.part] for _, result in results],
            unit=[units[normalise_unit(result.unit)] for _, result in results],
            remark=[REMARKS.index(said) if (said := _remark(result)) else -1 for _, result in results],
        )
        joins.append(f"LEFT JOIN {lookup} texts ON texts.raw = source.{name(columns.value)}::VARCHAR")
        number, remark = f"coalesce({number}, texts.number)", "nullif(texts.remark, -1)"
        part, unit = "coalesce(texts.part, 0)", f"coalesce(nullif(texts.unit, 0), {unit})"
    number, form = f"nullif({number}, 'NaN')", f"{part} * {len(units)} + {unit}"

    counts = [
        _Count(*row)
        for row in database.rows(
            f"""WITH cells AS (
                SELECT source.{name(long.code)} AS raw, {form} AS form, {number} AS number, {remark} AS remark
                FROM {long.table.sql} source {" ".join(joins)}),
            judged AS (SELECT *, {_usable("number", "remark")} AS value FROM cells),
            counts AS (
                SELECT raw, form,
                    CASE WHEN number IS NOT NULL AND value IS NULL THEN {REMARKS.index(PLACEHOLDER)} ELSE remark END,
                    floor(log10(nullif(abs(value), 0)))::INTEGER, value IS NOT NULL, count(*)
                FROM judged GROUP BY ALL)
            SELECT place, counts.* EXCLUDE (raw)
            FROM counts JOIN {codes.cells.lookup(place=range(len(codes.meanings)))} USING (raw) ORDER BY ALL"""
        )
    ]
    forms: dict[int, dict[int, Form]] = defaultdict(dict)
    part_of, unit_of = list(parts), list(units)
    for count in counts:
        said = part_of[count.form // len(units)]
        forms[count.place][count.form] = Form(said, "" if "=" in said else unit_of[count.form % len(units)])
    return ValueColumn(
        _usable(number, remark),
        form if len(parts) * len(units) > 1 else None,
        joins,
        forms,
        _report(source, found, codes, forms, counts),
        any(count.has_value for count in counts),
    )


class _Numbering(dict[str, int]):
    """Numbers texts as they come. The empty one is 0."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


def _usable(number: str, remark: str) -> str:
    """SQL. 999 and below are true results of many tests, and >9999 is where an analyser's scale ends."""
    nines = f"trunc(abs({number})) IN ({NINES}) AND {remark} IS DISTINCT FROM {REMARKS.index(LIMIT)}"
    placeholder = f"abs({number}) >= {LARGEST} OR ({nines}) OR {number} = -999"
    return f"CASE WHEN {placeholder} THEN NULL ELSE {number} END::FLOAT"


def _remark(result: Result) -> str | None:
    return LIMIT if result.is_limit else TEXT if isnan(result.value) and not result.part else None


def _report(
    source: EventTable,
    found: ResultColumn,
    codes: CodeColumn,
    forms: Mapping[int, Mapping[int, Form]],
    counts: Sequence[_Count],
) -> Counter[str]:
    """Warns of each kind of remark, and counts its records."""
    remarked: dict[str, Counter[str]] = defaultdict(Counter)  # by code
    units: dict[str, Counter[str]] = defaultdict(Counter)
    magnitudes: dict[str, Counter[int]] = defaultdict(Counter)
    for count in counts:
        form = forms[count.place][count.form]
        for bare in (term for term in codes.meanings[count.place] if isinstance(term, Term)):
            if count.remark is not None:
                remarked[REMARKS[count.remark]][bare.code] += count.records
            if count.has_value:
                units[bare.code + form.part][form.unit] += count.records
            if count.magnitude is not None:
                magnitudes[form.term(bare).code][count.magnitude] += count.records
    for code, records in units.items():
        written = " and ".join(unit or "no unit" for unit in sorted(records))
        remarked[OTHER_UNIT][f"{code} in {written}"] = records.total() - max(records.values())
    remarked[FAR] = Counter({code: _beyond_a_gap(records) for code, records in magnitudes.items()})

    totals: Counter[str] = Counter()
    for remark in REMARKS:
        if by_code := +remarked[remark]:
            totals[f"record whose result is {remark} (kept)"] = by_code.total()
            cells = zip(found.texts.values if found.texts else (), found.results, strict=True)
            examples = [f'"{cell[:30]}"' for cell, own in cells if _remark(own[0]) == remark][:3]
            log.warning(
                "%s: the result of %s records is %s. See %s.",
                source.table.label,
                f"{by_code.total():,}",
                remark,
                ", ".join([*(code for code, _ in by_code.most_common(3)), *examples]),
                extra={"wording": f"The result of some records is {remark}."},
            )
    return totals


def _beyond_a_gap(records: Counter[int]) -> int:
    """The records above the median that a whole power of ten parts from it. The tail of a skewed test has no gap."""
    if records.total() < FEWEST_TO_JUDGE:
        return 0
    magnitudes = sorted(records)
    reached = magnitudes[
        np.searchsorted(np.cumsum([records[one] for one in magnitudes]), records.total() / 2)
    ]
    while reached + 1 in records:
        reached += 1
    return sum(count for magnitude, count in records.items() if magnitude > reached)


def _warn_of_unread_results(database: Database, source: EventTable, codes: CodeColumn) -> None:
    columns = source.columns
    if not source.in_study_file:
        return
    header = [] if columns.frame is None else list(map(str, columns.frame.columns))
    for origin in source.table.origins[:1]:
        header += (
            origin.header if isinstance(origin, CsvLayout) else database.types(f"FROM {parquet([origin])}")
        )
    unread = [one for one in header if RESULT_COLUMN.fullmatch(one) and not source.table.find(one)]
    kinds = {kind_of(term.code) for own in codes.meanings for term in own if isinstance(term, Term)}
    if "measurement" in kinds and columns.amount:
        log.warning(
            '%s holds measurements, and amount is for days supplied. If "%s" holds results, give it as value.',
            source.table.label,
            columns.amount,
        )
    elif unread or "measurement" in kinds:
        log.warning(
            '%s is read with no values, so methods see only that each code occurred. To use results, set value = "%s".',
            source.table.label,
            unread[0] if unread else "COLUMN",
        )
