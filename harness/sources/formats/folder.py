"""What the formats share: finding a table in a folder or on a server, and the form of their answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

from ...core.errors import BadInput
from ..database import Database
from ..events.tables import EventTable
from ..parsing.tables import InputTable, at_home, is_table, open_table
from ..patients import Stratum
from ..postgresql.server import Among, Server
from ..settings import PatientsSection, SourceSection

NEVER = "'9999-12-31'"  # SQL for the start of an observation that never began


@dataclass(frozen=True)
class MappedSource:
    patients: InputTable
    columns: PatientsSection
    events: Sequence[EventTable]
    notes: Sequence[str] = ()
    shifted_dates: bool = False
    strata: Mapping[str, Stratum] = field(default_factory=dict)


@dataclass(frozen=True)
class SourceFolder:
    database: Database
    source: SourceSection
    path: Path
    tables: Sequence[Path]
    timed: bool = False  # the cut-offs have times of day
    server: Server | None = None  # in place of the folder

    @classmethod
    def of(
        cls, database: Database, source: SourceSection, parent: Path, timed: bool, server: Server | None
    ) -> Self:
        if server:
            return cls(database, source, Path(), [], timed, server)
        path = parent / at_home(source.path or "")
        if not path.is_dir():
            raise BadInput(f"There is no folder {path}. Correct source.path.")
        return cls(database, source, path, sorted(filter(is_table, path.rglob("[!._]*"))), timed)

    def files(self, pattern: str) -> list[Path]:
        """The files with this name, in any case and of any type, or in a folder with this name."""
        if self.server:
            return [Path(relation.name) for relation in self.server.find(pattern)]
        return [
            path
            for path in self.tables
            if any(
                fnmatchcase(part.lower().split(".")[0], pattern) for part in path.relative_to(self.path).parts
            )
        ]

    def required(self, pattern: str) -> list[Path]:
        if not (paths := self.files(pattern)):
            if self.server:
                raise self.server.no_table(pattern)
            raise BadInput(
                f'{self.path} has no table "{pattern}", which the {self.source.format} format needs. '
                "Check source.path and source.format."
            )
        return paths

    def table(
        self, pattern: str, columns: Sequence[str], optional: Sequence[str] = (), among: Among | None = None
    ) -> InputTable:
        """`among` spares a server the sending of other rows. They may still be there."""
        if self.server:
            return self.server.table(pattern, columns, optional, among)
        return open_table(self.database, self.required(pattern), columns, optional)
