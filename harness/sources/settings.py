"""What [source] may say in a study file."""

import sys
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from ..codes.spelling import normalise_code
from ..core.kinds import DEATH, Kind
from .postgresql.address import SCHEME, Address

Name = Annotated[str, Field(min_length=1)]
System = Annotated[str, Field(pattern="^[^:]+$")]


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _a_frame(value: Any) -> Any:
    if "pandas" not in sys.modules or not isinstance(value, sys.modules["pandas"].DataFrame):
        raise ValueError(f"a pandas frame is needed, not a {type(value).__name__}. A file goes in path")
    return value


def _one_code(code: str) -> str:
    system, _, value = (code := normalise_code(code)).partition(":")
    if not (system and value):
        raise ValueError(f'"{code}" needs its system and a code, as in "event:discharge"')
    if code.lower() == DEATH:
        raise ValueError('a death ends observation, so give it as death = "column" in [source.patients]')
    return code.lower() if system == "event" else code


def _no_address(path: str) -> str:
    if SCHEME.match(path):
        raise ValueError("a server's address goes in source.database")
    return path


def _once_each(columns: list[str]) -> list[str]:
    return list({column.casefold(): column for column in columns}.values())


FilePath = Annotated[Name, AfterValidator(_no_address)]
ONE_OR_MANY = BeforeValidator(_one_or_many, json_schema_input_type=list[str] | str)
Columns = Annotated[list[Name], ONE_OR_MANY, AfterValidator(_once_each)]
# A pandas frame, which has no truth value: test it with `is None`. It is in no dump, repr or JSON schema.
Frame = Annotated[SkipJsonSchema[Any], AfterValidator(_a_frame), Field(exclude=True, repr=False)]


class TomlSection(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, str_strip_whitespace=True, hide_input_in_errors=True
    )


class TableSection(TomlSection):
    path: FilePath | None = Field(
        default=None, description="A file, a folder or a glob, relative to the study file."
    )
    table: FilePath | None = Field(default=None, description="A table or a view of source.database.")
    sql: Name | None = Field(
        default=None, description="A SELECT for DuckDB or for source.database, in place of path."
    )
    frame: Frame = None
    patient: Name = Field(description="The column of patient ids.")
    date_format: Name | None = Field(
        default=None,
        description="Such as %d/%m/%Y, where the dates are not plain. For day numbers: excel, sas or stata.",
    )


class PatientsSection(TableSection):
    """One row a patient, or one for each period of observation. A format takes only attributes and strata."""

    patient: str = Field(default="", description="The column of patient ids.")
    birth: Name | None = Field(default=None, description="The column of birth dates or years.")
    sex: Name | None = Field(default=None, description="The column of sexes.")
    sex_codes: dict[str, Literal["female", "male"]] = Field(default={}, description='Such as { 1 = "male" }.')
    start: Name | None = Field(default=None, description="The column of first days of observation.")
    end: Name | None = Field(default=None, description="The column of last days of observation.")
    death: Name | None = Field(default=None, description="The column of death dates.")
    attributes: Columns = Field(default=[], description="Columns that methods see.")
    strata: Columns = Field(default=[], description="Columns for subgroups and splits.")

    @property
    def described(self) -> list[str]:
        return list(dict.fromkeys([*self.attributes, *self.strata]))


class EventsSection(TableSection):
    """Dated codes."""

    date: Name = Field(description="The column of dates.")
    code: Annotated[list[Name], ONE_OR_MANY] = Field(
        default=[], description="A column of codes, a list of them, or a glob such as dx*."
    )
    code_is: Annotated[Name, AfterValidator(_one_code)] | None = Field(
        default=None, description='One code for every row, such as "event:discharge".'
    )
    name: Name | None = Field(default=None, description="The column that says what each code is called.")
    value: Name | None = Field(
        default=None, description="The column of results, which makes these measurements."
    )
    unit: Name | None = Field(default=None, description="The column of the results' units.")
    system: System | None = Field(default=None, description="icd9, icd10, atc, attr or any other name.")
    system_column: Name | None = Field(default=None, description="The column of systems, in place of system.")
    system_codes: dict[str, System] = Field(default={}, description='Such as { 9 = "icd9", 10 = "icd10" }.')
    kind: Kind | None = Field(default=None, description="What the codes are. Default: by their system.")
    amount: Name | None = Field(default=None, description="The column of amounts, such as days supplied.")
    outcome_weight: int = Field(
        default=1, ge=0, le=1000, description="What a record counts towards min_records."
    )


class SourceSection(TomlSection):
    """Where the records are."""

    format: Literal["tables", "omop", "meds", "mimic", "desynpuf", "synthea"] = "tables"
    path: FilePath | None = Field(default=None, description="The folder, for every format but tables.")
    database: Address | None = Field(default=None, description="omop, tables: postgresql://user@host/name.")
    schemas: Annotated[list[FilePath], ONE_OR_MANY] = Field(
        default=[], alias="schema", description="Of the database's tables. Default: the user's search_path."
    )
    system: str | None = Field(
        default=None,
        pattern="^[^:]+$",
        description='omop: of condition_source_value, or "standard". meds: of bare codes.',
    )
    simulated: bool | None = Field(
        default=None, description="No real patients. Default: only synthea and desynpuf."
    )
    shifted_dates: bool = Field(
        default=False, description="Dates are shifted for each patient. Always so in mimic."
    )
    patients: PatientsSection | None = None
    events: list[EventsSection] = []

    @model_validator(mode="after")
    def _fits_format(self) -> Self:
        if self.system and self.format not in ("omop", "meds"):
            raise ValueError("system is for the omop and meds formats; a table names its own")
        if self.database and self.format not in ("omop", "tables"):
            raise ValueError(
                f"database is for the omop and tables formats. Give {self.format} its folder as path"
            )
        if self.schemas and not self.database:
            raise ValueError("schema goes with database")
        if self.format == "tables":
            self._check_tables()
        else:
            self._check_format()
        for table in self.events:
            self._check_place(table)
            _check_codes(table)
        return self

    def _check_tables(self) -> None:
        if self.path or not (self.patients and self.events):
            raise ValueError(
                "give [source.patients] and [[source.events]], each with its path, or another format"
            )
        if not self.patients.patient:
            raise ValueError("[source.patients] needs patient")
        self._check_place(self.patients)

    def _check_format(self) -> None:
        if bool(self.path) == bool(self.database):
            other = ", or else database" if self.format == "omop" else ""
            raise ValueError(f'the {self.format} format takes path = "folder"{other}')
        if self.patients and (keys := self.patients.model_fields_set - {"attributes", "strata"}):
            raise ValueError(
                f"the {self.format} format has its own patients, so [source.patients] takes only attributes and "
                f"strata, and not {min(keys)}"
            )

    def _check_place(self, table: TableSection) -> None:
        if table.table and not self.database:
            raise ValueError("table goes with database. A file goes in path")
        if sum(place is not None for place in (table.path, table.table, table.sql, table.frame)) != 1:
            first = "table" if self.database else "path"
            raise ValueError(f"each table takes either {first} or sql, or in Python a frame")


def _check_codes(table: EventsSection) -> None:
    """A format's own tables need not pass this, as it can tell their systems in other ways."""
    systems = bool(table.system) + bool(table.system_column)
    if table.code_is and (table.code or systems):
        raise ValueError("code_is takes the place of code and system")
    if not (table.code_is or table.code):
        raise ValueError("each table of events needs code, or else code_is")
    if systems > 1 or not (systems or table.code_is or table.value):
        raise ValueError("each table of events needs system, or else system_column")
    if table.system_codes and not table.system_column:
        raise ValueError("system_codes goes with system_column, in place of system")
    if table.unit and not table.value:
        raise ValueError("unit goes with value, the column of results")
