"""What a study file may say. `docs/study.schema.json` is made from these models."""

import datetime
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, field_validator, model_validator

from ..codes.lists import matching_codes
from ..sources.settings import ONE_OR_MANY, Frame, Name, SourceSection, TomlSection

FIRST_VISIT = "first-visit"
MOST_DAYS = 1000  # in a list of cut-offs
DESIGN_KEYS = {  # key: (the designs that need it, the designs that take it)
    "date": (["landmark"], ["landmark"]),
    "horizon_days": (["landmark"], ["landmark", "given"]),
    "path": ([], ["given"]),
    "frame": ([], ["given"]),
    "date_format": ([], ["given"]),
    "controls": ([], ["case-control"]),
    "match": ([], ["case-control", "given"]),
    "prevalence": ([], ["case-control", "given"]),
}


def _has_system(code: str) -> str:
    system, _, value = code.partition(":")
    if not (system.strip() and value.strip(". *")):
        raise ValueError(f'"{code}" needs its system and a code, as in "icd9:714.0"')
    matching_codes(code, [])  # which refuses what it cannot read
    return code


DayCount = Annotated[int, Field(ge=0, le=100_000)]
HorizonDays = Annotated[DayCount | None, Field(ge=1)]
Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
Years = Annotated[int, Field(ge=0, le=150)]
Codes = Annotated[list[Annotated[str, AfterValidator(_has_system)]], ONE_OR_MANY]


class Outcome(TomlSection):
    """What is predicted, and among whom. ICD and ATC codes match by prefix or range, and others exactly."""

    codes: Codes = Field(default=[], description='Such as ["icd9:714.0"].')
    min_records: Count = Field(default=1, description="Records on different days that confirm the disease.")
    exclude: Codes = Field(default=[], description="Leave out patients with these codes up to the cut-off.")
    among: Codes = Field(default=[], description="Keep only patients with these codes up to the cut-off.")
    targets: dict[Name, Codes] = Field(default={}, description="Several outcomes: named lists of codes.")
    groups: Literal["chronic"] | None = Field(
        default=None, description="Several outcomes: chronic CCS categories."
    )
    recurrent: bool = Field(default=False, description="An earlier record leaves nobody out.")
    one_icd_version: bool = Field(
        default=False, description="Allow one ICD version where the source has both."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.codes, self.targets, self.groups))) > 1:
            raise ValueError("give only one of codes, targets and groups")
        return self

    @property
    def is_named(self) -> bool:
        return bool(self.codes or self.targets or self.groups)


class Entry(TomlSection):
    """Cut-offs on the days of some records."""

    first: Codes = Field(default=[], description="A patient's first record of these codes.")
    each: Codes = Field(default=[], description="Every day with a record of these codes.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.first) == bool(self.each):
            raise ValueError('give either first or each, such as { each = ["event:discharge"] }')
        return self

    @property
    def codes(self) -> list[str]:
        return self.first or self.each


def _day(value: Any) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(value).strip().replace("T", " ").partition(" 00:00:00")[0])
    except ValueError:
        raise ValueError(
            f'"{value!s:.80}" is not a day such as 2008-12-31. Give a day, a list of days, "{FIRST_VISIT}", '
            "{ first = [codes] } or { each = [codes] }"
        ) from None


class Design(TomlSection):
    """Who is in the cohort, and when each history is cut off."""

    kind: Literal["case-control", "landmark", "next-disease", "given"]
    history_days: DayCount | None = Field(
        default=None, ge=1, description="The length of a history. Default: all."
    )
    gap_days: DayCount = Field(
        default=0, description="Days after the cut-off that are neither history nor outcome."
    )
    controls: Count = Field(default=1, description="case-control: controls for each case.")
    match: list[Literal["age", "sex"]] = Field(default=[], description="case-control: age is within 2 years.")
    prevalence: float | None = Field(default=None, gt=0, lt=1, description="case-control: in the population.")
    date: datetime.date | list[datetime.date] | Literal["first-visit"] | Entry | None = Field(
        default=None, description="landmark: the cut-offs."
    )
    horizon_days: HorizonDays = Field(default=None, description="landmark: days after the gap for an onset.")
    path: Name | None = Field(
        default=None, description="given: a file of patient, cutoff and perhaps label, or of MEDS labels."
    )
    frame: Frame = None  # in place of path
    date_format: Name | None = Field(default=None, description="given: of the cut-offs, as for a table.")
    min_age: Years | None = Field(default=None, description="In completed years at the cut-off.")
    max_age: Years | None = Field(default=None, description="In completed years at the cut-off.")
    min_events: int = Field(default=1, ge=0, le=100_000, description="Events that a history must hold.")
    min_history_days: DayCount | None = Field(
        default=None,
        description="Observation before the cut-off. 365; 0 for first-visit, next-disease and given.",
    )

    @field_validator("match", mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("date", mode="before")
    @classmethod
    def _cutoffs(cls, value: Any) -> Any:
        if isinstance(value, str) and "," in value:
            value = value.split(",")
        if isinstance(value, dict):
            if unknown := set(value) - set(Entry.model_fields):
                raise ValueError(f'there is no key "{min(map(str, unknown))}". Give first or each')
            return Entry.model_validate(value)
        if isinstance(value, Collection) and not isinstance(value, str):
            if not 0 < len(value) <= MOST_DAYS:
                raise ValueError(f"give from 1 to {MOST_DAYS:,} days")
            return sorted(set(map(_day, value)))
        return value if value in (None, FIRST_VISIT) or isinstance(value, Entry) else _day(value)

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        for key, (needed, taken) in DESIGN_KEYS.items():
            if self.kind in needed and getattr(self, key) is None:
                raise ValueError(f"a {self.kind} design needs {key}")
            if self.kind not in taken and key in self.model_fields_set:
                raise ValueError(f"{key} is for {' and '.join(taken)} designs, not {self.kind}")
        if self.kind == "given" and bool(self.path) == (self.frame is not None):
            raise ValueError("a given design needs path, or in Python a frame")
        if self.min_age and self.max_age is not None and self.min_age > self.max_age:
            raise ValueError("min_age is above max_age")
        return self

    @property
    def days(self) -> list[datetime.date]:
        """The cut-offs, where they are on the calendar."""
        return (
            [self.date]
            if isinstance(self.date, datetime.date)
            else self.date
            if isinstance(self.date, list)
            else []
        )

    @property
    def entry(self) -> Entry:
        """It has no codes unless the cut-offs are at records."""
        return self.date if isinstance(self.date, Entry) else Entry.model_construct()

    @property
    def washout_days(self) -> int:
        """`min_history_days`, or its default for this design."""
        if self.min_history_days is not None:
            return self.min_history_days
        return 0 if self.kind in ("next-disease", "given") or self.date == FIRST_VISIT else 365


VERSION = 1


class Study(TomlSection):
    """A study file of risk-harness."""

    version: int = Field(default=VERSION, ge=1, description="Of this file's format.")
    title: Name | None = Field(default=None, max_length=200, description="The report's heading.")
    source: SourceSection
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
