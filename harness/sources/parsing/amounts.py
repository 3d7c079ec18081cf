"""Amounts as people write them: 1,200.5, 1.200,5, 1 200, and (30) or 30- for a reversal."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..database import Database, name
from .tables import InputTable
from .values import bad_cell, distinct

LARGEST = 1e30
NOT_AN_AMOUNT = "is not an amount. Write a number such as 1200 or 7.5"


def read_amounts(database: Database, table: InputTable, column: str) -> tuple[str, str]:
    """SQL for a column's numbers, NULL where there is none, and the join to `source` that it needs."""
    cell = f"source.{name(column)}"
    if table.is_numeric(column):
        huge = f"SELECT {cell}::VARCHAR FROM {table.sql} source WHERE abs({cell}::DOUBLE) > {LARGEST}"
        for (value,) in database.rows(f"{huge} AND NOT isnan({cell}::DOUBLE) LIMIT 1"):
            raise bad_cell(database, table, column, value, NOT_AN_AMOUNT)
        return f"nullif({cell}::FLOAT, 'NaN')", ""
    found = distinct(database, table.sql, name(column))
    numbers = amounts_of(found.values)
    if None in numbers:
        raise bad_cell(database, table, column, found.values[numbers.index(None)], NOT_AN_AMOUNT)
    lookup = found.lookup(amount=np.array(numbers, np.float32))
    return "amounts.amount", f"LEFT JOIN {lookup} amounts ON amounts.raw = {cell}"


def amounts_of(values: Sequence[str]) -> list[float | None]:
    """1,200 and 1.200 follow the decimal mark of the other values, which is a point unless they show a comma."""
    readings = [(_number(value, ".", ","), _number(value, ",", ".")) for value in values]
    points = any(comma is None and point is not None for point, comma in readings)
    commas = any(point is None and comma is not None for point, comma in readings)

    def chosen(point: float | None, comma: float | None) -> float | None:
        if point is None or comma is None or point == comma:
            return comma if point is None else point
        return None if points and commas else comma if commas else point

    return [chosen(*both) for both in readings]


def _number(value: str, decimal: str, thousands: str) -> float | None:
    value = re.sub(r"^\((.*)\)$|^(.*)-$|^\u2212(.*)", r"-\1\2\3", value)
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{thousands}'\u2019\s]\d{{3}})+([{decimal}]\d*)?", value):
        value = re.sub(rf"[{thousands}'\u2019\s]", "", value)
    if thousands not in value and "_" not in value:
        with suppress(ValueError):
            number = float(value.replace(decimal, "."))
            return number if abs(number) <= LARGEST else None
    return None
