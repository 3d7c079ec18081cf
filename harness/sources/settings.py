"""What [source] may say in a study file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ..core.kinds import Kind

Name = Annotated[str, Field(min_length=1)]
System = Annotated[str, Field(pattern="^[^:]+$")]


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


ONE_OR_MANY = BeforeValidator(_one_or_many, json_schema_input_type=list[str] | str)


class TomlSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, str_strip_whitespace=True)


class TableSection(TomlSection):
    path: Name | None = Field(
        default=None, description="A file, a folder or a glob, relative to the study file."
    )
    sql: Name | None = Field(default=None, description="A DuckDB SELECT, in place of path.")
    patient: Name = Field(description="The column of patient ids.")
    date_format: Name | None = Field(
        default=None,
        description="Such as %d/%m/%Y, where the dates are not plain. For day numbers: excel, sas or stata.",
    )


class PatientsSection(TableSection):
    """One row a patient, or one for each period of observation."""

    birth: Name | None = Field(default=None, description="The column of birth dates or years.")
    sex: Name | None = Field(default=None, description="The column of sexes.")
    sex_codes: dict[str, Literal["female", "male"]] = Field(default={}, description='Such as { 1 = "male" }.')
    start: Name | None = Field(default=None, description="The column of first days of observation.")
    end: Name | None = Field(default=None, description="The column of last days of observation.")
    death: Name | None = Field(default=None, description="The column of death dates.")
    attributes: Annotated[list[Name], ONE_OR_MANY] = Field(
        default=[], description="Columns that methods see."
    )
    strata: Annotated[list[Name], ONE_OR_MANY] = Field(
        default=[], description="Columns for subgroups and splits."
    )


class EventsSection(TableSection):
    """Dated codes."""

    date: Name = Field(description="The column of dates.")
    code: Annotated[list[Name], ONE_OR_MANY] = Field(
        default=[], description="A column of codes, a list of them, or a glob such as dx*."
    )
    code_is: Name | None = Field(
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
    path: Name | None = Field(default=None, description="The folder, for every format but tables.")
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
        if self.format != "tables":
            if not self.path or self.patients or self.events:
                raise ValueError(f'the {self.format} format takes path = "folder", and no tables')
        elif self.path or not (self.patients and self.events):
            raise ValueError(
                "give [source.patients] and [[source.events]], each with its path, or another format"
            )
        elif any(bool(table.path) == bool(table.sql) for table in (self.patients, *self.events)):
            raise ValueError("each table takes either path or sql")
        for table in self.events:
            if bool(table.system) == bool(table.system_column):
                raise ValueError("each table of events needs system, or else system_column")
            if table.system and table.system_codes:
                raise ValueError("system_codes goes with system_column, in place of system")
        return self
