"""Table 1: who the cases and the controls are, and how far apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from .suppression import publishable, publishable_parts

HIDDEN = "hidden"
SEXES = {"Female": 0, "Male": 1, "Sex unknown": -1}

Row = dict[str, Any]


def table_one(cohort: Cohort) -> list[Row]:
    """Rows of `characteristic`, `cases`, `controls` and `standardised_difference`, safe to share.

    With several targets a case has any new disease. A cell is hidden if it describes 1 to 10 real patients,
    or if such a count would follow from it.
    """
    histories, simulated = cohort.labelled.histories, cohort.simulated
    case = cohort.labelled.cases.any(axis=1)
    groups = (case, ~case)
    sizes = publishable_parts([int(group.sum()) for group in groups], simulated)
    title = "Patients" if len(cohort.labelled.targets) == 1 else "Patients (a case has any new disease)"
    rows = [_row(title, [None if size is None else f"{size:,}" for size in sizes])]

    ages = [histories.age[group & ~np.isnan(histories.age)] for group in groups]
    rows.append(_measure("Age, mean (SD)", ages, simulated))

    sexes = [histories.sex[group] for group in groups]
    counts = [
        publishable_parts([int((sex == code).sum()) for code in SEXES.values()], simulated) for sex in sexes
    ]
    for index, (name, code) in enumerate(SEXES.items()):
        if code >= 0 or (histories.sex == code).any():
            # Where a group's size is hidden, a count with its percentage would give it away.
            cells = [
                None if size is None or count[index] is None else _share(count[index] or 0, size)
                for count, size in zip(counts, sizes, strict=True)
            ]
            rows.append(_row(f"{name}, n (%)", cells, [sex == code for sex in sexes]))

    for name, values in (("Events", np.diff(histories.indptr)), ("Visits", histories.visits())):
        rows.append(
            _measure(f"{name} in the history, mean (SD)", [values[group] for group in groups], simulated)
        )
    return rows


def _share(count: int, size: int) -> str:
    return f"{count:,} ({100 * count / size:.1f})" if size else "-"


def _measure(name: str, groups: Sequence[NDArray], simulated: bool) -> Row:
    def cell(values: NDArray) -> str | None:
        if publishable(len(values), simulated) is None:
            return None
        if len(values) < 2:
            return f"{values[0]:.1f}" if len(values) else "-"
        return f"{values.mean(dtype=float):.1f} ({values.std(ddof=1, dtype=float):.1f})"

    return _row(name, [cell(values) for values in groups], groups)


def _row(name: str, cells: Sequence[str | None], groups: Sequence[NDArray] = ()) -> Row:
    return {
        "characteristic": name,
        "cases": cells[0] or HIDDEN,
        "controls": cells[1] or HIDDEN,
        "standardised_difference": _standardised_difference(*groups) if groups and all(cells) else None,
    }


def _standardised_difference(cases: NDArray, controls: NDArray) -> float | None:
    """The difference in means over the root of the mean variance, which is p(1 - p) for a proportion."""
    if min(len(cases), len(controls)) < 2:
        return None
    ddof = int(cases.dtype != bool)
    spread = np.sqrt((cases.var(ddof=ddof, dtype=float) + controls.var(ddof=ddof, dtype=float)) / 2)
    difference = cases.mean(dtype=float) - controls.mean(dtype=float)
    return round(float(difference / spread), 3) if spread else None
