"""The settings of a simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from ..core.cohort import Window


@dataclass(frozen=True, eq=False)
class Scenario:
    """A population, the codes that its care leaves, and what is to be predicted.

    Codes are written as a method sees them ("icd9:714.0"); several in one string are set apart by spaces.
    """

    # What `simulate` takes, for a dataset's `load` to declare.
    Patients = Annotated[int, Field(ge=2, le=500_000, description="harness synth writes larger populations.")]
    Signal = Annotated[float, Field(ge=0, le=3)]
    Controls = Annotated[float, Field(gt=0, le=1_000_000)]

    @dataclass(frozen=True)
    class Group:
        """A column of a paper's Table 1. Pairs are (mean, SD), and counts are per person and year."""

        age: tuple[float, float]
        female: float
        visits: tuple[float, float]
        diagnoses: float
        drugs: float = 0

    @dataclass(frozen=True)
    class Condition:
        """A lasting state, whose codes recur together at a person's visits."""

        codes: str
        share: float  # among controls of average age
        odds_ratio: float = 1  # cases against controls of the same age
        per_decade: float = 1  # odds ratio for ten more years of age

    @dataclass(frozen=True)
    class Episode:
        """A run of visits, two to thirteen weeks apart, that befalls people at random times."""

        visits: Sequence[str]  # the codes of each, in order
        per_year: float  # among controls
        rate_ratio: float = 1  # among cases, for episodes that end close to the cut-off
        within_days: int | None = None  # how close; None is the whole history

    @dataclass(frozen=True)
    class Onset:
        """One disease, studied in cases and controls."""

        name: str
        codes: str
        cases: "Scenario.Group"
        conditions: Sequence["Scenario.Condition"] = ()
        episodes: Sequence["Scenario.Episode"] = ()
        among: str | None = None  # a code that everybody has
        min_records: int = 1

    @dataclass(frozen=True)
    class Disease:
        """A chronic disease. Its causes are other diseases, attributes or "female", with odds ratios."""

        name: str
        code: str
        per_visit: float  # the chance that it is new at a visit, at average age and with no cause
        per_decade: float = 1
        causes: Mapping[str, float] = field(default_factory=dict)

    @dataclass(frozen=True)
    class Progression:
        """Several diseases that lead to each other. The task is to name those new at the last visit."""

        diseases: Sequence["Scenario.Disease"]
        attributes: Mapping[str, float]  # each code's share of the population

    name: str
    population: Group  # the controls, where there are cases
    ages: tuple[int, int]  # the youngest and the oldest
    years: tuple[int, int]  # the first and last calendar years
    window: Window
    system: Literal["icd9", "icd10"]
    common_diagnoses: str  # commonest first; the rest of the system makes the long tail
    outcome: Onset | Progression
    drugs: str = ""  # ATC codes, commonest first; with none, conditions leave no drugs either
    never: str = ""  # beginnings of codes that nobody has, such as a study's exclusions
