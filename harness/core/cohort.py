"""A labelled sample, with all that a method must not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from .histories import Labelled

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Attrition:
    """Who or what was left out, and why. A reason names no count and no patient."""

    reason: str
    patients: int = 0
    records: int = 0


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


@dataclass(frozen=True, eq=False)
class Cohort:
    """One row a patient, in the order of `labelled`."""

    labelled: Labelled
    patient: NDArray[np.str_]
    cutoff: NDArray[np.datetime64] | None = None  # None where the source has no dates
    matched_set: NDArray[np.int64] | None = None  # rows that share a number stay on one side of any split
    attrition: Sequence[Attrition] = ()
    sampling: Sampling = Sampling()
    window: Window = Window()
    true_risk: NDArray[np.floating] | None = None  # patients x targets, from a simulator
    simulated: bool = False
    shifted_dates: bool = False  # per patient, so cut-offs cannot be compared
    notes: Sequence[str] = ()  # shown with the results, so they name no count and no patient

    def __len__(self) -> int:
        return len(self.labelled)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        columns = ("labelled", "patient", "cutoff", "matched_set", "true_risk")
        return replace(
            self, **{name: values[rows] for name in columns if (values := getattr(self, name)) is not None}
        )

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
        """From `patient, cutoff, label[, age, sex, set]` and `patient, date, code[, amount]`.

        They are read as the files of a `given` design are. `gap_days` and `horizon_days` say how the labels
        were made, which a temporal split needs.
        """
        from ..cohorts.frames import cohort_from_frames  # DuckDB is slow to import

        return replace(cohort_from_frames(patients, events, gap_days, horizon_days), simulated=simulated)
