"""A table of hospital stays, as admissions and discharges."""

from ...core.kinds import ADMISSION, DISCHARGE
from ..database import Database, name
from ..events.tables import EventTable
from ..parsing.tables import InputTable
from ..parsing.values import cleaned
from ..settings import EventsSection


def stay_events(
    database: Database,
    stays: InputTable,
    patient: str,
    begins: str = "true",
    times: tuple[str, str] = ("admitted", "discharged"),
) -> list[EventTable]:
    """`stays` has the columns stay, admitted and discharged. Rows where `begins` is false are discharges alone.

    A blank admission is a record with no date. A blank discharge has not happened yet.
    """
    found = []
    for code, date, time, where in (
        (ADMISSION, "admitted", times[0], begins),
        (DISCHARGE, "discharged", times[1], f"{cleaned('discharged')} IS NOT NULL"),
    ):
        table = stays.derive(database, f"FROM {stays.sql} WHERE {where}")
        if database.rows(f"FROM {table.sql} WHERE {date} IS NOT NULL LIMIT 1"):
            columns = EventsSection(patient=patient, date=date, code_is=code)
            found.append(EventTable(table, columns, time=time, stay="stay"))
    return found


def are_one_stay(one: EventsSection, other: EventsSection) -> bool:
    """Whether a study file reads admissions and discharges from the same rows."""
    same = all(getattr(one, key) == getattr(other, key) for key in ("path", "table", "sql", "patient"))
    return same and one.frame is other.frame and {one.code_is, other.code_is} == {ADMISSION, DISCHARGE}


def by_row(database: Database, table: InputTable, section: EventsSection, other_end: str) -> EventTable:
    """One of two such sections, with an id that pairs it with the other."""
    dates = ", ".join(map(name, sorted([section.date, other_end])))
    happened = f"{cleaned(name(section.date))} IS NOT NULL" if section.code_is == DISCHARGE else "true"
    sql = f'SELECT *, (hash({dates}) >> 1)::BIGINT AS " stay" FROM {table.sql} WHERE {happened}'
    return EventTable(table.derive(database, sql), section, stay=" stay")
