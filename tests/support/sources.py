"""What a source gives before any design: its sound records, and the counts of the rest."""

from typing import NamedTuple

from studies import write_study

from harness.cohorts.records import open_records
from harness.cohorts.study import read_study
from harness.sources.database import open_database
from harness.sources.events.scans import select
from harness.sources.parsing.days import day_of


class Record(NamedTuple):
    patient: str
    day: int  # after the landmark
    code: str
    value: float | None
    hour: float | None


class Read(NamedTuple):
    records: list[Record]
    counts: dict[str, int]
    names: dict[str, str]
    notes: list[str]

    def days(self, code):
        return [record.day for record in self.records if record.code == code]

    def values(self):
        """By day, of a source with one record a day."""
        return [(record.code, record.value) for record in self.records]


def read_source(source=None, timed=False, **tables):
    study = read_study(write_study(source, **tables))
    landmark = day_of(study.design.date)
    with open_database() as database, open_records(database, study, timed) as read:
        patients, events = read.patients, read.events
        found = select([*events.dated, *events.timeless], "patient", "day", "code", "value", "time / 3600000")
        records = [
            Record(
                str(patients.ids[who]),
                day - landmark,
                events.codes[code],
                value and float(f"{value:.7g}"),
                hour,
            )
            for who, day, code, value, hour in database.rows(f"FROM {found} ORDER BY ALL")
        ]
    counts = {step.reason: step.records for step in events.attrition if step.records}
    return Read(records, counts, dict(events.names), list(events.notes))
