"""What a study file may say. `docs/study.schema.json` is made from these models."""

import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

FIRST_VISIT = "first-visit"
DESIGN_KEYS = {  # key: (the designs that need it, the designs that take it)
    "date": (["landmark"], ["landmark"]),
    "horizon_days": (["landmark"], ["landmark", "given"]),
    "path": (["given"], ["given"]),
    "controls": ([], ["case-control"]),
    "match": ([], ["case-control", "given"]),
    "prevalence": ([], ["case-control", "given"]),
}


def _has_system(code: str) -> str:
    system, _, value = code.partition(":")
    if not (system.strip() and value.strip(". *")):
        raise ValueError(f'"{code}" needs its system and a code, as in "icd9:714.0"')
    return code


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Days = Annotated[int, Field(ge=0, le=100_000)]
Years = Annotated[int, Field(ge=0, le=150)]
Name = Annotated[str, Field(min_length=1)]
Code = Annotated[str, AfterValidator(_has_system)]
Codes = Annotated[list[Code], BeforeValidator(_one_or_many, json_schema_input_type=list[str] | str)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, str_strip_whitespace=True)


class TableSection(Section):
    path: Name | None = Field(
        default=None, description="A file, a folder or a glob, relative to the study file."
    )
    sql: Name | None = Field(default=None, description="A DuckDB SELECT, in place of path.")
    patient: Name = Field(description="The column of patient ids.")
    date_format: Name | None = Field(
        default=None, description="Such as %d/%m/%Y, where the dates are not plain."
    )


class PatientsSection(TableSection):
    """One row a patient, or one for each period of observation."""

    birth: Name | None = Field(default=None, description="The column of birth dates or years.")
    sex: Name | None = Field(default=None, description="The column of sexes.")
    sex_codes: dict[str, Literal["female", "male"]] = Field(default={}, description='Such as { 1 = "male" }.')
    start: Name | None = Field(default=None, description="The column of first days of observation.")
    end: Name | None = Field(default=None, description="The column of last days of observation.")
    death: Name | None = Field(default=None, description="The column of death dates.")


class EventsSection(TableSection):
    """Dated codes."""

    date: Name = Field(description="The column of dates.")
    code: Annotated[
        list[Name], Field(min_length=1), BeforeValidator(_one_or_many, json_schema_input_type=list[str] | str)
    ] = Field(description="A column of codes, a list of them, or a glob such as dx*.")
    system: str = Field(pattern="^[^:]+$", description="icd9, icd10, atc, attr or any other name.")
    amount: Name | None = Field(default=None, description="The column of amounts, such as days supplied.")
    outcome_weight: int = Field(
        default=1, ge=0, le=1000, description="What a record counts towards min_records."
    )


class Source(Section):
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
        return self


class Outcome(Section):
    """What is predicted, and among whom. ICD and ATC codes match by prefix, and others exactly."""

    codes: Codes = Field(default=[], description='Such as ["icd9:714.0"].')
    min_records: int = Field(
        default=1, ge=1, description="Records on different days that confirm the disease."
    )
    exclude: Codes = Field(default=[], description="Leave out patients with these codes up to the cut-off.")
    among: Codes = Field(default=[], description="Keep only patients with these codes up to the cut-off.")
    targets: dict[Name, Codes] = Field(default={}, description="next-disease: named lists of codes.")
    groups: Literal["chronic"] | None = Field(
        default=None, description="next-disease: chronic CCS categories."
    )
    one_icd_version: bool = Field(
        default=False, description="Allow one ICD version where the source has both."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.codes, self.targets, self.groups))) > 1:
            raise ValueError("give only one of codes, targets and groups")
        return self


class Design(Section):
    """Who is in the cohort, and when each history is cut off."""

    kind: Literal["case-control", "landmark", "next-disease", "given"]
    history_days: Days | None = Field(
        default=None, ge=1, description="The length of a history. Default: all."
    )
    gap_days: Days = Field(
        default=0, description="Days after the cut-off that are neither history nor outcome."
    )
    controls: int = Field(default=1, ge=1, description="case-control: controls for each case.")
    match: list[Literal["age", "sex"]] = Field(default=[], description="case-control: age is within 2 years.")
    prevalence: float | None = Field(default=None, gt=0, lt=1, description="case-control: in the population.")
    date: datetime.date | Literal["first-visit"] | None = Field(
        default=None, description="landmark: the cut-off."
    )
    horizon_days: Days | None = Field(
        default=None, ge=1, description="landmark: days after the gap for an onset."
    )
    path: Name | None = Field(
        default=None, description="given: a file of patient, cutoff, label and perhaps set."
    )
    min_age: Years | None = Field(default=None, description="In completed years at the cut-off.")
    max_age: Years | None = Field(default=None, description="In completed years at the cut-off.")
    min_events: int = Field(default=1, ge=0, le=100_000, description="Events that a history must hold.")
    min_history_days: Days | None = Field(
        default=None,
        description="Observation before the cut-off. 365; 0 for first-visit, next-disease and given.",
    )

    @field_validator("match", mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("date", mode="before")
    @classmethod
    def _a_day(cls, value: Any) -> Any:
        try:
            return value if value in (None, FIRST_VISIT) else datetime.date.fromisoformat(str(value))
        except ValueError:
            raise ValueError(f'"{value}" is neither a day such as 2008-12-31 nor "{FIRST_VISIT}"') from None

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        for key, (needed, taken) in DESIGN_KEYS.items():
            if self.kind in needed and getattr(self, key) is None:
                raise ValueError(f"a {self.kind} design needs {key}")
            if self.kind not in taken and key in self.model_fields_set:
                raise ValueError(f"{key} is for {' and '.join(taken)} designs, not {self.kind}")
        if self.min_age and self.max_age is not None and self.min_age > self.max_age:
            raise ValueError("min_age is above max_age")
        return self

    @property
    def washout_days(self) -> int:
        """`min_history_days`, or its default for this design."""
        if self.min_history_days is not None:
            return self.min_history_days
        return 0 if self.kind in ("next-disease", "given") or self.date == FIRST_VISIT else 365


VERSION = 1


class Study(Section):
    """A study file of risk-harness."""

    version: int = Field(default=VERSION, ge=1, description="Of this file's format.")
    source: Source
    outcome: Outcome | None = None
    design: Design | None = None
    _path: Path = PrivateAttr(Path("study.toml"))

    @property
    def path(self) -> Path:
        return self._path

    @property
    def name(self) -> str:
        return self._path.stem

    @property
    def simulated(self) -> bool:
        default = self.source.format in ("synthea", "desynpuf")
        return default if self.source.simulated is None else self.source.simulated

    @property
    def shifted_dates(self) -> bool:
        return self.source.shifted_dates or self.source.format == "mimic"
