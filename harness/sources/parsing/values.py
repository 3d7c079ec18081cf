"""Cells as people write them. Each distinct value is read once, and the result is joined back."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ...core.errors import BadInput
from ..database import Database, text
from .tables import InputTable

MISSING = ("", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n", ".", "?", "-", "--")
SPACE = " \t\u00a0"


def says_something(cell: str) -> str:
    return f"NOT list_contains([{', '.join(map(text, MISSING))}], lower({cell}))"


def cleaned(column: str) -> str:
    """SQL for a cell as trimmed text, or NULL where it says that nothing is known."""
    trimmed = f"trim({column}::VARCHAR, {text(SPACE)} || chr(0))"
    return f"CASE WHEN {says_something(trimmed)} THEN {trimmed} END"


def identifier(column: str, kind: str = "VARCHAR") -> str:
    """SQL for an id or a code as text. `123.0` is 123 from a column of floats; `007` stays."""
    if "INT" in kind:
        return f"{column}::VARCHAR"
    return f"regexp_replace({cleaned(column)}, '^(-?[0-9]+)[.]0+$', '\\1')"


def refuse_rounded(
    database: Database, table: InputTable, column: str, distinct: str, what: str = "an id"
) -> None:
    """`distinct` has the column's values as `raw`. Ids that lost digits would merge patients."""
    if "INT" in table.type_of(column):
        return
    exact = {"FLOAT": 2**24, "DOUBLE": 2**53}.get(table.type_of(column))
    rounded = (
        f"isfinite(raw) AND abs(raw) >= {exact}"
        if exact
        else r"regexp_full_match(raw::VARCHAR, '[0-9][.,][0-9]+[eE]\+[0-9]+')"
    )
    for (value,) in database.rows(f"SELECT raw::VARCHAR FROM {distinct} WHERE {rounded} ORDER BY 1 LIMIT 1"):
        raise bad_cell(
            database, table, column, value, f"is {what} that has lost digits. Export the column as text"
        )


def bad_cell(database: Database, table: InputTable, column: str, value: str, problem: str) -> BadInput:
    where = table.locate(database, column, value)
    return BadInput(f'{where}: "{value[:80]}" in column "{column}" {problem}.')


@dataclass(frozen=True)
class DistinctValues:
    """The values of a column that say something, as a table of `raw` and `value` and as a list."""

    database: Database
    table: str
    values: Sequence[str]
    complete: bool  # every cell says something

    def lookup(self, **columns: ArrayLike) -> str:
        """A table from `raw` to numbers, one for each of `values`."""
        return self.database.table(f"FROM {self.table} POSITIONAL JOIN {self.database.upload(**columns)}")

    def spread(self, place: ArrayLike, **columns: ArrayLike) -> str:
        """As `lookup`, with any number of rows for a value. `place` is each row's index into `values`."""
        places, rows = (
            self.lookup(place=range(len(self.values))),
            self.database.upload(place=place, **columns),
        )
        return self.database.table(f"FROM {places} JOIN {rows} USING (place)")


def distinct(database: Database, relation: str, expression: str, as_text: str = "") -> DistinctValues:
    """`as_text` is SQL over `raw`, for the spelling that is listed; by default it is `cleaned`."""
    raw = database.table(f"SELECT DISTINCT {expression} AS raw FROM {relation}")
    table = database.table(
        f"SELECT raw, {as_text or cleaned('raw')} AS value FROM {raw} WHERE value IS NOT NULL ORDER BY value"
    )
    values = [value for (value,) in database.rows(f"SELECT value FROM {table}")]
    return DistinctValues(
        database, table, values, database.rows(f"SELECT count(*) FROM {raw}") == [(len(values),)]
    )
