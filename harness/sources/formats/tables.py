"""Tables whose columns the study file names."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import BadInput
from ..database import Database
from ..event_tables import EventTable
from ..parsing.tables import InputTable, find_files, open_frame, open_query, open_table
from ..settings import EventsSection, SourceSection, TableSection
from .folder import MappedSource


def open_source(database: Database, source: SourceSection, folder: Path) -> MappedSource:
    def table(
        section: TableSection, label: str, columns: Sequence[str | None], codes: Sequence[str] = ()
    ) -> InputTable:
        names = [section.name] if isinstance(section, EventsSection) and section.name else []
        single = [section.patient, *filter(None, columns), *names]
        if section.frame is not None:
            opened = open_frame(database, section.frame, f"The frame of {label}", [*single, *codes])
        elif section.sql:
            opened = open_query(database, section.sql, folder, [*single, *codes], f"The sql of {label}")
        else:
            opened = open_table(database, find_files(folder, section.path or ""), [*single, *codes])
        for column in single:
            if [found.casefold() for found in opened.find(column)] != [column.casefold()]:
                raise BadInput(f'{label}: "{column}" is a pattern, which only code may be. Name one column.')
        if shared := set(opened.find(*codes)) & set(opened.find(*single)) - set(opened.find(*names)):
            raise BadInput(
                f'{label}: code takes in the column "{min(shared)}", which holds no codes. List the columns.'
            )
        return opened

    patients = source.patients
    assert patients is not None  # the settings see to it
    facts = (patients.birth, patients.sex, patients.start, patients.end, patients.death)
    return MappedSource(
        table(patients, "[source.patients]", facts),
        patients,
        [
            EventTable(
                table(
                    events,
                    f"[[source.events]] {number}",
                    (events.date, events.amount, events.system_column, events.value, events.unit),
                    events.code,
                ),
                events,
            )
            for number, events in enumerate(source.events, 1)
        ],
    )
