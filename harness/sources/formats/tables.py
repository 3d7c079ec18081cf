"""Tables whose columns the study file names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import BadInput
from ..attributes import TOO_LATE, PatientColumn, refusal
from ..database import Database
from ..events.tables import EventTable
from ..parsing.tables import SUFFIXES, InputTable, find_files, open_frame, open_query, open_table
from ..postgresql.server import Server
from ..settings import EventsSection, PatientsSection, TableSection
from .folder import MappedSource
from .stay_events import are_one_stay, by_row


@dataclass(frozen=True)
class NamedTables:
    database: Database
    folder: Path  # that paths are relative to
    server: Server | None

    def patients(self, section: PatientsSection) -> tuple[MappedSource, list[PatientColumn]]:
        """A source with no events yet, and its attributes and strata."""
        facts = (section.birth, section.sex, section.start, section.end, section.death)
        table = self._table(section, "[source.patients]", [*facts, *section.described])
        columns = [
            PatientColumn(column, table, section.patient, section.start, section.date_format)
            for column in section.described
        ]
        for column in columns:
            if column.name.casefold() in [one.casefold() for one in (section.end, section.death) if one]:
                raise refusal(column, TOO_LATE)
        return MappedSource(table, section, []), columns

    def events(self, sections: Sequence[EventsSection]) -> list[EventTable]:
        found = []
        for number, section in enumerate(sections, 1):
            columns = [section.date, section.amount, section.system_column, section.value, section.unit]
            columns += [section.name] if section.name not in section.code else []
            other_end = next((one.date for one in sections if are_one_stay(section, one)), None)
            table = self._table(section, f"[[source.events]] {number}", [*columns, other_end], section.code)
            found.append(
                by_row(self.database, table, section, other_end) if other_end else EventTable(table, section)
            )
        return found

    def _table(
        self, section: TableSection, label: str, columns: Sequence[str | None], codes: Sequence[str] = ()
    ) -> InputTable:
        single = [section.patient, *filter(None, columns)]
        opened = self._open(section, label, [*single, *codes])
        for column in single:
            if [found.casefold() for found in opened.find(column)] != [column.casefold()]:
                raise BadInput(f'{label}: "{column}" is a pattern, which only code may be. Name one column.')
        if shared := set(opened.find(*codes)) & set(opened.find(*single)):
            raise BadInput(
                f'{label}: code takes in the column "{min(shared)}", which holds no codes. List the columns.'
            )
        return opened

    def _open(self, section: TableSection, label: str, columns: Sequence[str]) -> InputTable:
        if section.frame is not None:
            return open_frame(self.database, section.frame, f"The frame of {label}", columns)
        if section.sql and self.server:
            return self.server.query(section.sql, columns, f"The sql of {label}")
        if section.sql:
            return open_query(self.database, section.sql, self.folder, columns, f"The sql of {label}")
        if self.server and not _names_files(section.path or ""):
            return self.server.table(section.table or section.path or "", columns)
        return open_table(self.database, find_files(self.folder, section.path or ""), columns)


def _names_files(path: str) -> bool:
    return "/" in path or path.lower().endswith(SUFFIXES)
