"""What must hold of a cohort and of scores, whoever made them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cohort import Cohort
from .errors import BadInput, MethodFailed


def valid_cohort(cohort: Any, name: str) -> Cohort:
    if not isinstance(cohort, Cohort):
        raise BadInput(f"{name} gave a {type(cohort).__name__}, not a Cohort. See Cohort.from_frames.")
    data, histories = cohort.labelled, cohort.labelled.histories
    cells, events = (len(cohort), len(data.targets)), len(histories.code)
    columns: tuple[Any, ...] = (
        histories.sex,
        histories.indptr[1:],
        cohort.patient,
        cohort.cutoff,
        cohort.matched_set,
    )
    columns += (cohort.weight, cohort.role, *cohort.strata.values())
    rules = {
        "labels, at_risk and true_risk must be patients x targets": lambda: all(
            cell is None or np.shape(cell) == cells for cell in (data.labels, data.at_risk, cohort.true_risk)
        ),
        "each target needs its target_codes": lambda: len(data.target_codes) == len(data.targets),
        "every column needs one entry a row": lambda: all(
            column is None or len(column) == len(cohort) for column in columns
        ),
        "indptr must rise from 0 to the number of events": lambda: (
            histories.indptr[0] == 0
            and (np.diff(histories.indptr) >= 0).all()
            and histories.indptr[-1] == events == len(histories.days_before) == len(histories.amount)
            and len(histories.value) == events
        ),
        "each event's code must be an index into codes": lambda: (
            histories.code.min(initial=0) >= 0 and histories.code.max(initial=-1) < len(histories.codes)
        ),
        "no event may lie after the cut-off": lambda: histories.days_before.min(initial=0) >= 0,
        "no value may be infinite": lambda: not (histories.has_values and np.isinf(histories.value).any()),
        "no patient may appear twice at one cut-off": lambda: _rows_differ(cohort),
        "every weight must be a number above 0": lambda: (
            cohort.weight is None or (np.isfinite(cohort.weight) & (cohort.weight > 0)).all()
        ),
        'each role must be "train", "tuning", "test" or empty': lambda: (
            cohort.role is None or np.isin(cohort.role, ["train", "tuning", "test", ""]).all()
        ),
    }
    for rule, holds in rules.items():
        if not holds():
            raise BadInput(f"{name} is not a valid cohort: {rule}.")
    return cohort


def _rows_differ(cohort: Cohort) -> bool:
    if cohort.cutoff is None:  # the order of a patient's rows is all that tells them apart
        return True
    person, cutoff = cohort.person[cohort.order], cohort.cutoff[cohort.order]
    return bool(((person[1:] != person[:-1]) | (cutoff[1:] != cutoff[:-1])).all())


def valid_scores(scores: Any, patients: int, targets: int) -> NDArray[np.float64]:
    try:
        array = np.array(scores, np.float64)
    except (TypeError, ValueError):
        raise MethodFailed(f"predict returned a {type(scores).__name__}, not an array of numbers") from None
    if array.shape != (patients, targets):
        given = (
            " x ".join("patients" if size == patients else str(size) for size in array.shape) or "one value"
        )
        raise MethodFailed(f"predict returned the wrong shape: {given}, not patients x {targets} (targets)")
    if not np.isfinite(array).all():
        raise MethodFailed("predict returned NaN or infinite scores")
    return array
