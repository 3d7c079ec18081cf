"""Table 1: who the cases and the controls are, and how far apart."""

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..results.summary import Characteristic

SEXES = {"Female": 0, "Male": 1, "Sex unknown": -1}


def table_one(cohort: Cohort) -> list[Characteristic]:
    """With several targets a case has any new disease."""
    histories, case = cohort.labelled.histories, np.asarray(cohort.labelled.cases.any(axis=1))
    aged, cases, controls = np.isfinite(histories.age), int(case.sum()), int((~case).sum())
    title = "Patients" if len(cohort.labelled.targets) == 1 else "Patients (a case has any new disease)"
    sexes = {
        name: histories.sex == code for name, code in SEXES.items() if code >= 0 or code in histories.sex
    }
    amounts = {"Events": np.diff(histories.indptr), "Visits": histories.visits()}
    return [
        Characteristic(
            characteristic=title,
            cases=f"{cases:,}",
            controls=f"{controls:,}",
            standardised_difference=None,
            kind="size",
            counts=(cases, controls),
        ),
        _row("Age, mean (SD)", histories.age[aged], case[aged]),
        *(_row(f"{name}, n (%)", is_so, case) for name, is_so in sexes.items()),
        *(_row(f"{name} in the history, mean (SD)", values, case) for name, values in amounts.items()),
    ]


def _row(name: str, values: NDArray, case: NDArray[np.bool_]) -> Characteristic:
    cases, controls, share = values[case], values[~case], values.dtype == bool
    return Characteristic(
        characteristic=name,
        cases=_cell(cases),
        controls=_cell(controls),
        standardised_difference=_standardised_difference(cases, controls),
        kind="sex" if share else "measure",
        counts=(int(cases.sum()), int(controls.sum())) if share else (len(cases), len(controls)),
    )


def _cell(values: NDArray) -> str:
    if not len(values):
        return "-"
    if values.dtype == bool:
        return f"{values.sum():,} ({100 * values.mean():.1f})"
    return f"{values.mean(dtype=float):.1f}" + (
        f" ({values.std(ddof=1, dtype=float):.1f})" if values[1:].size else ""
    )


def _standardised_difference(cases: NDArray, controls: NDArray) -> float | None:
    """The difference in means over the root of the mean variance, which is p(1 - p) for a proportion."""
    if min(len(cases), len(controls)) < 2:
        return None
    ddof = int(cases.dtype != bool)
    spread = np.sqrt((cases.var(ddof=ddof, dtype=float) + controls.var(ddof=ddof, dtype=float)) / 2)
    difference = cases.mean(dtype=float) - controls.mean(dtype=float)
    return round(float(difference / spread), 3) if spread else None
