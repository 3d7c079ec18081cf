"""Results as laboratories write them: 5.4, 5,4, <0.5, 5.4 mmol/L, 120/80 and positive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

from ...codes.units import is_unit
from ..database import Database, name
from .amounts import amounts_of
from .tables import InputTable
from .values import DistinctValues, distinct

NUMBER = r"[-+\u2212]?[.,]?\d(?:[\d.,'\u2019]|\s(?=\d{3}\b))*(?:[eE][-+]?\d+)?"
RESULT = re.compile(
    rf"(?P<limit>[<>≤≥]=?|(?i:less|greater) (?i:than))?=?\s*(?P<number>{NUMBER})\s*(?P<rest>.*)", re.DOTALL
)
FLAG = re.compile(r"(?:^|\s+)\(?(?:HH?|LL?|high|low)\)?$|\s*[*!]+$", re.IGNORECASE)
PRESSURE = re.compile(r"(\d{2,3}) ?/ ?(\d{2,3}) ?(mm ?\[?hg\]?)?", re.IGNORECASE)
THOUSANDS = r" *[-+]?[1-9][0-9]{0,2}[%s][0-9]{3} *"
ANSWERS = {  # only these words become part of a code, since codes reach shared reports
    word: answer
    for answer, words in {
        "positive": ("pos", "detected", "reactive", "present", "+"),
        "negative": ("neg", "not detected", "undetected", "non reactive", "nonreactive", "absent"),
        "yes": ("true",),
        "no": ("false",),
        **dict.fromkeys(("trace", "normal", "abnormal", "high", "low"), ()),
        **{f"{grade}+": ("+" * grade,) * (grade > 1) for grade in range(1, 5)},
    }.items()
    for word in (answer, *words)
}


class Result(NamedTuple):
    value: float = nan
    part: str = ""  # an answer such as =positive, or which of two numbers it is
    unit: str = ""
    is_limit: bool = False


@dataclass(frozen=True)
class ResultColumn:
    plain: str  # SQL over `source` for the cells that are only a number
    texts: DistinctValues | None = None  # the others
    results: Sequence[Sequence[Result]] = ()  # for each of those


def read_results(database: Database, table: InputTable, column: str) -> ResultColumn:
    """A column may hold millions of distinct numbers, so only the cells that are more than that reach Python."""
    cell = f"source.{name(column)}"
    if table.is_numeric(column):
        return ResultColumn(f"{cell}::DOUBLE")
    cell += "::VARCHAR"
    marks = [
        mark
        for mark in ".,"
        if database.rows(
            f"""SELECT 1 FROM {table.sql} source WHERE contains({cell}, '{mark}')
            AND regexp_full_match({cell}, ' *-?[0-9]*[{mark}][0-9]+ *')
            AND NOT regexp_full_match({cell}, '{THOUSANDS % mark}') LIMIT 1"""
        )
    ]
    plain = f"TRY_CAST({cell} AS DOUBLE)"
    if "," in marks:
        grouped = f"regexp_full_match({cell}, '{THOUSANDS % (',' if '.' in marks else '.')}')"
        plain = f"CASE WHEN NOT {grouped} THEN TRY_CAST(replace({cell}, ',', '.') AS DOUBLE) END"
    texts = distinct(database, f"{table.sql} source WHERE {plain} IS NULL", cell)
    return ResultColumn(plain, texts if texts.values else None, results_of(texts.values, marks))


def results_of(cells: Sequence[str], marks: Sequence[str] = ()) -> list[list[Result]]:
    """`marks` are the decimal marks that the rest of the column shows."""
    matches = [RESULT.fullmatch(cell) for cell in cells]
    written = [match["number"] for match in matches if match]
    numbers = dict(zip(written, amounts_of([*written, *(f"0{mark}5" for mark in marks)]), strict=False))

    def read(cell: str, match: re.Match[str] | None) -> list[Result]:
        if answer := ANSWERS.get(re.sub(r"[\s_-]+", " ", cell.lower())):
            return [Result(part=f"={answer}")]
        if (both := PRESSURE.fullmatch(cell)) and int(both[1]) > int(both[2]):
            unit = both[3] or ""
            return [Result(int(both[1]), "/systolic", unit), Result(int(both[2]), "/diastolic", unit)]
        if not match or (number := numbers[match["number"]]) is None:
            return [Result()]
        unit = FLAG.sub("", match["rest"])
        return [Result(number, "", unit, bool(match["limit"])) if not unit or is_unit(unit) else Result()]

    return list(map(read, cells, matches))
