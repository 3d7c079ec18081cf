"""What a method's ranking metric loses when one thing is taken out of the histories."""

from typing import ClassVar, Literal

from .record import Document, Record

Tables = dict[str, dict[str, list[bool | int | float | str | None]]]
"""What a method says that it learnt: by title, then by column. Patient data."""

Direction = Literal["raises", "lowers", "mixed", "higher values raise", "higher values lower"]
"""What having it does to the model's risk."""


class Loss(Record):
    loss: float | None
    loss_low: float | None
    loss_high: float | None


class CodeLoss(Loss):
    """With the code's odds ratio for the target, in the whole cohort."""

    code: str
    name: str | None
    direction: Direction | None = None
    target: str | None
    cases: int | None  # patients with the code
    controls: int | None
    odds_ratio: float | None
    odds_ratio_low: float | None
    odds_ratio_high: float | None
    without: tuple[int, int] | None = None  # the cases and controls without it; never published
    at_times_without: tuple[int, int] | None = None  # those with a row without it; never published
    discordant: tuple[int, int] | None = (
        None  # the matched sets that raise and lower the ratio; never published
    )


class GroupLoss(Loss):
    group: str
    name: str | None
    direction: Direction | None = None


class FactLoss(Loss):
    fact: str


class PeriodLoss(Loss):
    period: str


class Losses(Record):
    """Each list has the largest loss first."""

    codes: list[CodeLoss]
    groups: list[GroupLoss]
    demographics: list[FactLoss]
    periods: list[PeriodLoss]


class Explained(Losses, Document):
    WHAT: ClassVar[str] = "an explanation"

    format: int = 3
    folder: str = ""
    method: str
    dataset: str
    simulated: bool
    seed: int
    targets: int
    matched_sets: bool
    weighted: bool = False
    sampled: bool
    metric: str
    intact: float | None
    notes: list[str]
    tables: Tables | None = None  # published for simulated patients only
    hidden: bool = False  # too few were held out for any figure
    tested: tuple[int, int] | None = None  # cases and controls held out; never published
