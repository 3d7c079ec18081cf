"""A labelled sample, with all that a method must not see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from .histories import Labelled, RowSelector

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Attrition:
    """Who or what was left out, and why. A reason names no count and no patient."""

    reason: str
    patients: int = 0  # who have no row left after this step
    records: int = 0
    rows: int = 0  # only where a patient may have several
    touched: int = 0  # the patients of those rows


@dataclass(frozen=True)
class Sampling:
    """How the patients were drawn, which decides what a probability means."""

    on_outcome: bool = False  # a case-control sample: the share of cases was chosen, not observed
    matched: bool = False  # on age or sex
    prevalence: float | None = None  # in the population, if known

    @property
    def reweight_to(self) -> float | None:
        """Matching distorts the controls, so no single weight leads back to the population."""
        return None if self.matched else self.prevalence

    @property
    def at_sampled_ratio(self) -> bool:
        return self.on_outcome and self.reweight_to is None


@dataclass(frozen=True)
class Window:
    """History is `cutoff - history_days < date <= cutoff`. A label is known `gap + horizon` days later."""

    history_days: int | None = None  # None: all
    gap_days: int = 0
    horizon_days: int | None = 1  # None: not known


@dataclass(frozen=True)
class FollowUp:
    """What became of the rows that were at risk at their cut-offs."""

    lost: int  # before the horizon, and so left out
    died: int  # by the horizon, without the outcome
    mean_days: float  # to the onset, death, loss or horizon


@dataclass(frozen=True)
class Question:
    """What is predicted, as parts of a sentence: {outcome} {period}, in {population}, from {cutoff}."""

    title: str = ""
    outcome: str = ""  # "new heart failure"
    period: str = ""  # "within 365 days"
    population: str = ""  # "people aged 18 or over"
    cutoff: str = ""  # "each discharge"


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """A row is a patient at a cut-off, and a patient may have several. In the order of `labelled`."""

    labelled: Labelled
    patient: NDArray[np.str_]
    cutoff: NDArray[np.datetime64] | None = (
        None  # days, or times where they matter; None if there are no dates
    )
    matched_set: NDArray[np.int64] | None = None  # rows that share a number stay on one side of any split
    attrition: Sequence[Attrition] = ()
    sampling: Sampling = Sampling()
    window: Window = Window()
    true_risk: NDArray[np.floating] | None = None  # patients x targets, from a simulator
    simulated: bool = False
    shifted_dates: bool = False  # per patient, so cut-offs cannot be compared
    notes: Sequence[str] = ()  # shown with the results, so they name no count and no patient
    weight: NDArray[np.float64] | None = None  # how many rows each stands for, as for those lost to follow-up
    strata: Mapping[str, NDArray[np.str_]] = field(default_factory=dict)  # such as site; "" where unknown
    # For each stratum, `weight` as it is if each of its values, such as a site, has its own chance of being lost.
    # NaN for a value of which too few reach the horizon.
    weight_within: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    role: NDArray[np.str_] | None = (
        None  # "train", "tuning", "test" or "", where the split came with the data
    )
    follow_up: FollowUp | None = None
    question: Question = Question()
    code_names: Mapping[str, str] = field(default_factory=dict)  # those that the source gives
    study: Mapping[str, Any] | None = None  # what made it, as a study file has it, with no frame or password

    def __len__(self) -> int:
        return len(self.labelled)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        columns = ("labelled", "patient", "cutoff", "matched_set", "true_risk", "weight", "role")
        chosen = {name: values[rows] for name in columns if (values := getattr(self, name)) is not None}
        for name in ("strata", "weight_within"):
            chosen[name] = {stratum: values[rows] for stratum, values in getattr(self, name).items()}
        return replace(self, **chosen)

    def __repr__(self) -> str:
        from ..report.cohort import render_cohort

        return render_cohort("cohort", self, "table") if len(self) else "cohort: no rows"

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from ..report.cohort import render_cohort

        return render_cohort("cohort", self, "html") if len(self) else repr(self)

    @cached_property
    def order(self) -> NDArray[np.int64]:
        """The rows by patient and then by cut-off, which does not depend on the order of the input."""
        return np.lexsort([self.patient] if self.cutoff is None else [self.cutoff, self.patient])

    @cached_property
    def person(self) -> NDArray[np.int64]:
        """For each row, its patient's place among the sorted ids."""
        ids, person = self.patient[self.order], np.zeros(len(self), np.int64)
        person[self.order[1:]] = np.cumsum(ids[1:] != ids[:-1])
        return person

    @property
    def patients(self) -> int:
        return int(self.person.max(initial=-1)) + 1

    @cached_property
    def unit(self) -> NDArray[np.int64]:
        """Rows that share a patient or a matched set share a unit, which is the first one's place in `order`."""
        group = self.person
        if self.matched_set is not None:
            group = sets = np.unique(self.matched_set, return_inverse=True)[1]
            if self.patients < len(self):
                from scipy.sparse import coo_array, csgraph

                links = np.ones(len(self)), (self.person, len(self) + sets)
                group = csgraph.connected_components(coo_array(links, [2 * len(self)] * 2))[1][self.person]
        _, first, member = np.unique(group[self.order], return_index=True, return_inverse=True)
        return first[member][np.argsort(self.order)]

    def risk_among(self, rows: RowSelector = slice(None)) -> NDArray[np.float64]:
        """For each target, the weighted share of cases among those at risk."""
        weight = np.ones(len(self))[rows] if self.weight is None else self.weight[rows]
        at_risk = weight @ self.labelled.at_risk[rows]
        return weight @ self.labelled.cases[rows] / np.where(at_risk > 0, at_risk, 1)

    @classmethod
    def from_frames(
        cls,
        patients: "pd.DataFrame",
        events: "pd.DataFrame",
        *,
        simulated: bool = False,
        gap_days: int = 0,
        horizon_days: int | None = None,
    ) -> "Cohort":
        """From `patient, cutoff, label[, age, sex, set, weight, split]` and
        `patient, date, code[, amount, value, unit]`.

        They are read as the files of a `given` design are. `gap_days` and `horizon_days` say how the labels
        were made, which a temporal split needs.
        """
        from ..cohorts.frames import cohort_from_frames  # DuckDB is slow to import

        return replace(cohort_from_frames(patients, events, gap_days, horizon_days), simulated=simulated)
