"""A table of events as a format describes it, and the same with one code a row."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ...codes.cells import NoCode, split_cell
from ...codes.spelling import SHAPES, is_code, normalise_system, spell
from ...core.errors import BadInput
from ..database import Database, name, text
from ..parsing.dates import is_typed, time_of_day, without_time
from ..parsing.tables import InputTable
from ..parsing.values import bad_cell, cleaned, distinct, identifier, says_something
from ..settings import EventsSection


@dataclass(frozen=True)
class EventTable:
    table: InputTable
    columns: EventsSection
    qualify: Callable[[str], str | NoCode] | None = (
        None  # a cell as system:code, if `columns` names no system
    )
    aliases: Callable[[str], Iterable[str]] = lambda cell: ()  # other codes under which a list finds a cell
    concept: Callable[[str], str] = lambda cell: ""  # the alias that is its standard concept
    timeless: bool = False  # facts that hold at every date; the date column is ignored
    until: str | None = None  # a column of last days, for the amounts that are missing
    time: str | None = None  # a column with the time of day, if not the date's
    of_more_patients: bool = False  # the table of patients is a sample of this one's
    stay: str | None = None  # a column with the ids of hospital stays
    keeps_date: Callable[[str], bool] | None = None  # whether a code is known before the discharge
    describe: Callable[[str], str | None] = lambda cell: None  # a cell's name, if `columns` has none
    unit_of: Callable[[str], str] = str  # a cell of units as it is usually written

    @property
    def in_study_file(self) -> bool:
        """Its columns were named by the user, not by a format."""
        return (
            bool(self.columns.path or self.columns.table or self.columns.sql)
            or self.columns.frame is not None
        )


@dataclass(frozen=True)
class LongTable:
    table: InputTable
    code: str  # the column. Under `system_column`, each cell starts with its system
    time: str  # SQL over `source` for the milliseconds since midnight


def one_code_a_row(database: Database, source: EventTable, timed: bool) -> LongTable:
    """Wide tables, and times written as text, are slow to read, so they are rewritten once."""
    table, columns = source.table, source.columns
    if columns.code_is:
        table = table.derive(database, f'SELECT *, {text(columns.code_is)} AS " code" FROM {table.sql}')
    code_columns = [" code"] if columns.code_is else table.find(*columns.code)
    time = time_of_day(table, source.time or columns.date) if timed else "NULL::INTEGER"
    day = name(columns.date)
    timed_text = not is_typed(table, columns.date) and database.rows(
        f"SELECT 1 FROM (SELECT {day} FROM {table.sql} LIMIT 100) WHERE contains({day}::VARCHAR, ':')"
    )
    lists = [column for column in code_columns if table.type_of(column).endswith("]")]
    if not (timed_text or lists or code_columns[1:] or columns.system_column):
        return LongTable(table, code_columns[0], time)

    systems = _systems(database, source)
    if code_columns[1:]:
        if columns.value or columns.name:
            raise BadInput(
                f"{table.label}: value and name go with one column of codes, and code names several."
            )
        _refuse_other_columns(database, table, code_columns, set(systems.values()) or {columns.system or ""})
    cells = [
        f"{name(column)}::VARCHAR[]" if column in lists else f"[{name(column)}::VARCHAR]"
        for column in code_columns
    ]
    cell = "cell"
    if columns.system_column:
        cases = " ".join(f"WHEN {text(value)} THEN {text(system)}" for value, system in systems.items())
        system = f"CASE {identifier(name(columns.system_column))} {cases} END" if cases else "NULL"
        cell = f"coalesce({system}, '') || ':' || {cleaned('cell')}"
    filled = f"[{cell} FOR cell IN list_concat({', '.join(cells)}) IF {says_something('cell')}]"
    others = (
        columns.patient,
        columns.amount,
        columns.value,
        columns.unit,
        columns.name,
        source.until,
        source.stay,
    )
    kept = [name(column) for column in dict.fromkeys(others) if column]
    kept += [f"{without_time(day) if timed_text else day} AS {day}", '" time"']
    sql = f"""SELECT {", ".join(kept)}, unnest(CASE WHEN len(" codes") > 0 THEN " codes" ELSE [NULL] END) AS " code"
        FROM (SELECT *, {filled} AS " codes", {time} AS " time" FROM {table.sql} source)"""
    return LongTable(table.stage(database, sql), " code", 'source." time"')


def _systems(database: Database, source: EventTable) -> dict[str, str]:
    """The system that each value of `system_column` stands for."""
    column, given = source.columns.system_column, source.columns.system_codes
    if not column:
        return {}
    meanings, systems = {value.casefold(): system for value, system in given.items()}, {}
    for value in distinct(database, source.table.sql, name(column), identifier("raw")).values:
        if value.casefold() not in meanings and (given or value.isdigit()):
            advice = 'names no system. Give every value in system_codes, such as { 9 = "icd9", 10 = "icd10" }'
            raise bad_cell(database, source.table, column, value, advice)
        systems[value] = normalise_system(meanings.get(value.casefold(), value)).replace(":", "")
    return systems


def _refuse_other_columns(
    database: Database, table: InputTable, columns: list[str], systems: set[str]
) -> None:
    """A glob also catches the versions, flags and dates that stand beside the codes."""
    systems = set(map(normalise_system, systems))
    if not systems <= set(SHAPES):
        return
    for column in columns:
        values = distinct(database, table.sql, name(column), identifier("raw")).values
        coded = (
            len(part) > 2 and is_code(system, spell(system, part))
            for value in values
            for system in systems
            for part in split_cell(system, value)
        )
        if (
            any(value.strip("[]0") for value in values)
            and not any(coded)
            and not _few_placeholders(database, table, column, values)
        ):
            raise BadInput(
                f'{table.label}: column "{column}" holds values such as "{values[0][:80]}", and no code of '
                f"{' or '.join(sorted(systems))}. In code, list only the columns that hold codes."
            )


def _few_placeholders(database: Database, table: InputTable, column: str, values: Sequence[str]) -> bool:
    """The last column of a wide table may be empty but for a stray OTHER."""
    [(sparse,)] = database.rows(f"SELECT 2 * count({cleaned(name(column))}) < count(*) FROM {table.sql}")
    return sparse and all(re.match(r"[A-Za-z]{2}.", value) for value in values)
