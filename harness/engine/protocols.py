"""Which rows train and which are tested, where the data decides that: by time, by a stratum or by given roles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.errors import BadInput, suggest

Rows = NDArray[np.int64]

TEST_SHARE = 0.2
FEW_VALUES = 20  # are each tested alone
FEWEST = 5  # cases, and controls, of a value that is tested alone among more
MOST_ALONE, MOST_SHARED = 60, 10  # folds

BOTH_PERIODS = (
    "patients have rows in both periods, so a random half of all patients train with their earlier rows, "
    "and the other half are tested on their later ones"
)


@dataclass(frozen=True, eq=False)
class Division:
    """Each fold's rows, in `Cohort.order`. The tuning part is yet to be set aside, unless it is given."""

    training: list[Rows]
    test: list[Rows]
    notes: list[str]
    tuning: Rows | None = None


def stratum_named(name: str, cohort: Cohort, option: str, key: str) -> str:
    """As the cohort spells it. Like a column, it may be asked for in any letter case."""
    alike = (
        [key] if key in cohort.strata else [one for one in cohort.strata if one.casefold() == key.casefold()]
    )
    if len(alike) != 1:
        advice = (
            suggest(key, cohort.strata) if cohort.strata else "List it under strata in [source.patients]."
        )
        raise BadInput(f'{option}: {name} has no stratum "{key}". {advice}')
    return alike[0]


def subgroups_named(name: str, cohort: Cohort, keys: Sequence[str]) -> list[str]:
    """Sex and age are reported anyway, and need be no strata."""
    anyway = {"sex", "age"} - set(map(str.casefold, cohort.strata))
    asked = [stratum_named(name, cohort, "--subgroups", key) for key in keys if key.casefold() not in anyway]
    return list(dict.fromkeys(asked))


def by_time(name: str, cohort: Cohort, halve: Callable[[Rows], tuple[Rows, Rows]]) -> Division:
    """Tests the latest fifth of the cut-offs, and trains on the rows whose outcome was known before them."""
    if cohort.cutoff is None or cohort.shifted_dates:
        reason = "shifted for each patient" if cohort.shifted_dates else "unknown"
        raise BadInput(
            f"{name} cannot be split by time: its dates are {reason}. Use --protocol kfold or holdout."
        )
    if cohort.window.horizon_days is None:
        raise BadInput(
            f"{name} cannot be split by time: its horizon is unknown, so training labels may come from the test "
            "period. Give horizon_days, in [design] or to from_frames, or use --protocol kfold or holdout."
        )
    rows = cohort.order
    first, last = _days_of_sets(cohort.cutoff[rows], cohort.matched_set, rows)
    start = np.sort(first)[int(len(rows) * (1 - TEST_SHARE))]
    if start == first.min() and cohort.patients < len(cohort):  # the first of several landmarks has most rows
        start = first[first > start].min(initial=first.max())
    # The cut-off day is history, unless the cut-off is a time within it.
    wait = cohort.window.gap_days + cohort.window.horizon_days + has_times(cohort)
    training, test = rows[(last + wait <= start) & (last < start)], rows[first >= start]
    if not len(training):
        raise BadInput(
            f"{name} cannot be split by time: no outcome is known before the latest fifth of the cut-offs. "
            "Use --protocol kfold or holdout."
        )
    if not np.isin(cohort.unit[test], cohort.unit[training]).any():
        return Division([training], [test], [])
    # Who has a later row depends on the outcome, so the side must not: everybody is drawn for, alike.
    trains, tests = halve(rows)
    return Division([training[np.isin(training, trains)]], [test[np.isin(test, tests)]], [BOTH_PERIODS])


def has_times(cohort: Cohort) -> bool:
    """Whether any cut-off lies within a day."""
    return cohort.cutoff is not None and bool((cohort.cutoff != cohort.cutoff.astype("M8[D]")).any())


def weighted_within(name: str, cohort: Cohort, key: str) -> Cohort:
    """Sites lose their patients at different rates. One that loses nearly all has no risk to compare with."""
    if (weight := cohort.weight_within.get(key := stratum_named(name, cohort, "--by", key))) is None:
        return cohort
    unknown = np.isnan(weight)
    note = f"a {key} at which under a tenth of the living reach the horizon counts as unknown"
    return replace(
        cohort,
        weight=np.where(unknown, np.asarray(cohort.weight), weight),
        strata={**cohort.strata, key: np.where(unknown, "", cohort.strata[key])},
        notes=(*cohort.notes, *[note] * bool(unknown.any())),
    )


def by_stratum(name: str, cohort: Cohort, key: str) -> Division:
    """Each value is tested by a model that saw none of its rows, and no other row of its patients."""
    column = np.asarray(cohort.strata[stratum_named(name, cohort, "--by", key)], str)
    rows = cohort.order[column[cohort.order] != ""]
    values, value = np.unique(column[rows], return_inverse=True)
    if len(values) < 2:
        raise BadInput(f"--by {key} needs two values or more, and {name} has {len(values)}.")
    fold, unit = _folds_of_values(cohort, rows, value), cohort.unit[rows]
    tested = [fold[value] == one for one in range(fold.max() + 1)]
    training = [~np.isin(unit, unit[test]) for test in tested]
    notes = {
        f"rows whose {key} is unknown are neither trained on nor tested": len(rows) < len(cohort),
        f"the smaller values of {key} share folds": len(tested) < len(values),
        f"a patient or matched set with several values of {key} trains no model that tests one of them": any(
            (~train & ~test).any() for train, test in zip(training, tested, strict=True)
        ),
    }
    return Division(
        [rows[train] for train in training],
        [rows[test] for test in tested],
        [note for note, applies in notes.items() if applies],
    )


def by_role(name: str, cohort: Cohort) -> Division:
    if cohort.role is None:
        raise BadInput(
            f"--protocol given needs splits that came with the data, and {name} has none. "
            "Give its file a column split, with train, tuning or test."
        )
    rows = cohort.order[np.asarray(cohort.role)[cohort.order] != ""]
    train, tuning, test = (np.asarray(cohort.role)[rows] == role for role in ("train", "tuning", "test"))
    for role, part in {"train": train, "test": test}.items():
        if not part.any():
            raise BadInput(f'--protocol given: no row of {name} has the split "{role}".')
    for what, group in {"patient": cohort.person[rows], "matched set": cohort.unit[rows]}.items():
        if both := len(np.intersect1d(group[test], group[~test])):
            raise BadInput(
                f"--protocol given: {name} has a {what} with rows in both training and test ({both:,} in all). "
                f"Give all rows of a {what} one split, or use --protocol kfold."
            )
    moved = tuning & np.isin(cohort.unit[rows], cohort.unit[rows[train]])
    notes = ["tuning rows whose patient or matched set also has training rows are trained on"] * bool(
        moved.any()
    )
    notes += ["rows that are in none of the given splits are left out"] * (len(rows) < len(cohort))
    tuning &= ~moved
    return Division([rows[train | moved]], [rows[test]], notes, rows[tuning] if tuning.any() else None)


def _days_of_sets(cutoff: NDArray[np.datetime64], sets: NDArray | None, rows: Rows) -> tuple[Rows, Rows]:
    """For each row, the first and the last cut-off day of its matched set, or else its own."""
    day = cutoff.astype("datetime64[D]").astype(np.int64)
    if sets is None:
        return day, day
    member = np.unique(sets[rows], return_inverse=True)[1]
    first, last = np.full(len(rows), day.max()), np.full(len(rows), day.min())
    np.minimum.at(first, member, day)
    np.maximum.at(last, member, day)
    return first[member], last[member]


def _folds_of_values(cohort: Cohort, rows: Rows, value: Rows) -> Rows:
    """A fold each, by name. Of many, only the large get one, and the rest are dealt to a few more."""
    if value.max() < FEW_VALUES:
        return np.arange(value.max() + 1)
    data = cohort.labelled
    cases, controls = (
        np.bincount(value, cells[rows].any(axis=1)) for cells in (data.cases, data.at_risk & ~data.labels)
    )
    ranked = np.lexsort((-controls, -cases))
    alone = np.sort(ranked[np.minimum(cases, controls)[ranked] >= FEWEST][:MOST_ALONE])
    rest = ranked[~np.isin(ranked, alone)]
    shared = int(np.clip(cases[rest].sum() // FEWEST, 1 if len(alone) else 2, MOST_SHARED))
    fold = np.empty(len(cases), np.int64)
    fold[alone], fold[rest] = np.arange(len(alone)), len(alone) + np.arange(len(rest)) % shared
    return fold
