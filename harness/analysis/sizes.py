"""How many patients, rows and cases a cohort has, and each part of its splits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..results.cohort import Part, Size
from .evaluation import Evaluation, Fold
from .small_counts import is_small, patients_among, publishable_parts


class Tally(NamedTuple):
    patients: float
    rows: float
    cases: float
    # The patients that these rest on:
    with_row: float
    with_case: float
    with_control: float
    with_several_rows: float


RESTS_ON = {
    "rows": ["with_row"],
    "cases": ["with_case", "with_control"],
    "patients": ["patients", "with_several_rows"],  # rows less patients tells of those
}


def cohort_size(cohort: Cohort) -> Size:
    tally = _tally(cohort.person, cohort.labelled.cases.any(axis=1))
    few = {field for field, names in RESTS_ON.items() if is_small(*(getattr(tally, name) for name in names))}
    return _size(cohort, tally, few)


def split_sizes(evaluation: Evaluation) -> dict[Part, Size]:
    """Means over the folds of a repeat. The parts add up to the cohort, and the test's counts are hidden last."""
    cohort, case = evaluation.cohort, np.asarray(evaluation.cohort.labelled.cases.any(axis=1))

    external = evaluation.tested is not cohort

    def tallies(fold: Fold) -> list[Tally]:
        training, test = np.append(fold.train, fold.tuning), fold.rows[:0] if external else fold.rows
        used = np.append(training, test)
        parts = np.delete(np.arange(len(cohort)), used), training, test, fold.tuning, fold.train
        unused, *rest = (_tally(cohort.person[rows], case[rows]) for rows in parts)
        return [unused._replace(patients=cohort.patients - patients_among(cohort.person[used])), *rest]

    means = [Tally(*mean) for mean in np.mean(list(map(tallies, evaluation.first_repeat.folds)), axis=0)]
    few_in_all = cohort_size(cohort).withhold
    few: list[set[str]] = [set(few_in_all) for _ in range(4)]
    for field, names in RESTS_ON.items():
        series = np.array([[getattr(tally, name) for tally in means] for name in names])
        shown = publishable_parts(*series[:, :3], order=range(3))
        for part in np.flatnonzero(~np.append(shown, shown[1] and not is_small(*series[:, 3:].ravel()))):
            few[part].add(field)
    unused, training, test, tuning = (_size(cohort, *pair) for pair in zip(means[:4], few, strict=True))
    if external:
        test = cohort_size(evaluation.tested)
    parts: dict[Part, Size] = {"training": training, "tuning": tuning, "test": test}
    return parts | ({"unused": unused} if unused.rows else {})


def _tally(person: NDArray[np.int64], case: NDArray[np.bool_] | np.bool_) -> Tally:
    patients, cases, controls = map(patients_among, (person, person[case], person[~case]))
    repeated = int((np.bincount(person) > 1).sum())
    return Tally(patients, len(person), int(case.sum()), patients, cases, controls, repeated)


def _size(cohort: Cohort, tally: Tally, few: set[str]) -> Size:
    """In a case-control sample, the cases follow from the rows and the design's ratio."""
    everything = "rows" in few or ("cases" in few and cohort.sampling.on_outcome)
    counts = {field: round(getattr(tally, field)) for field in RESTS_ON}
    return Size(**counts, withhold=frozenset(RESTS_ON if everything else few & RESTS_ON.keys()))
