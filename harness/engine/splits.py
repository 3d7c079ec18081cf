"""One splitter for every protocol: stratified, with matched sets kept whole, blind to the order of rows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.errors import BadInput
from ..results.experiment import Protocol

Rows = NDArray[np.int64]

TUNING_SHARE = 0.15
TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of the cohort, each part in shuffled order. Under `external`, `test` are rows of the test cohort."""

    train: Rows
    tuning: Rows
    test: Rows
    repeat: int = 0
    fold: int = 0


def make_splits(
    name: str,
    cohort: Cohort,
    protocol: Protocol = "kfold",
    folds: int = 5,
    repeats: int = 1,
    seed: int = 0,
    test_cohort: Cohort | None = None,
) -> list[Split]:
    if protocol == "external" and test_cohort is not None:
        test = np.argsort(test_cohort.patient)
        _require_both_classes("--test-dataset", "test", test_cohort, test)
        test = np.random.default_rng(seed).permutation(test)
        return [replace(training_split(name, cohort, seed), test=test)]
    splitter = _Splitter(cohort, seed)
    if protocol == "kfold":
        _require_enough(name, cohort, splitter, folds)
        splits = [split for repeat in range(repeats) for split in splitter.kfold(folds, repeat)]
    elif protocol == "holdout":
        splits = [splitter.split(*splitter.set_aside(splitter.everybody, TEST_SHARE))]
    else:
        splits = [splitter.split(*_by_time(name, cohort, splitter))]
    for split in splits:
        _require_both_classes(name, "training", cohort, split.train)
        _require_both_classes(name, "test", cohort, split.test)
    return splits


def training_split(name: str, cohort: Cohort, seed: int) -> Split:
    """Everybody in `train` or `tuning`: for a model that is to be used, not tested."""
    splitter = _Splitter(cohort, seed)
    split = splitter.split(splitter.everybody, splitter.everybody[:0])
    _require_both_classes(name, "training", cohort, split.train)
    return split


def with_less_training(
    name: str, cohort: Cohort, splits: list[Split], fraction: float, seed: int
) -> list[Split]:
    """The same test rows. The others are a stratified sample, which holds that of any smaller fraction."""
    splitter = _Splitter(cohort, seed)

    def sample(rows: Rows) -> Rows:
        units, member = np.unique(splitter.unit[rows], return_inverse=True)
        line = np.lexsort((splitter.random.random(len(units)), strata := splitter.stratum[units]))
        place = np.argsort(line) - np.searchsorted(strata[line], strata)
        return rows[(place < fraction * np.bincount(strata)[strata])[member]]

    smaller = [replace(split, train=sample(split.train), tuning=sample(split.tuning)) for split in splits]
    for split in smaller:
        _require_both_classes(name, "training", cohort, split.train)
    return smaller


def row_numbers(cohort: Cohort, tested: Cohort) -> tuple[Rows, Rows]:
    """Of the training and the tested cohort, in the order of the ids. An external cohort's come after."""
    first, second = (np.argsort(np.argsort(one.patient, kind="stable")) for one in (cohort, tested))
    return first, first if tested is cohort else len(cohort) + second


class _Splitter:
    def __init__(self, cohort: Cohort, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.everybody = np.argsort(cohort.patient, kind="stable")
        # A unit is a matched set or a single patient, numbered by the rank of its first id.
        rank = np.argsort(self.everybody)
        self.unit = rank
        if cohort.matched_set is not None:
            _, first, sets = np.unique(
                cohort.matched_set[self.everybody], return_index=True, return_inverse=True
            )
            self.unit = first[sets][rank]
        # A unit's stratum is its rarest positive target; the last stratum has none.
        cases = cohort.labelled.cases
        by_rarity = cases[:, np.argsort(cases.sum(axis=0), kind="stable")]
        self.stratum = np.full(len(cohort), cases.shape[1])
        np.minimum.at(
            self.stratum, self.unit, np.where(cases.any(axis=1), by_rarity.argmax(axis=1), cases.shape[1])
        )
        self.size = np.bincount(self.unit, minlength=len(cohort))

    def kfold(self, folds: int, repeat: int) -> list[Split]:
        fold_of = self._place(self.everybody) % folds
        return [
            self.split(self.everybody[fold_of != fold], self.everybody[fold_of == fold], repeat, fold)
            for fold in range(folds)
        ]

    def split(self, training: Rows, test: Rows, repeat: int = 0, fold: int = 0) -> Split:
        train, tuning = self.set_aside(training, TUNING_SHARE)
        shuffled = self.random.permutation
        return Split(shuffled(train), shuffled(tuning), shuffled(test), repeat, fold)

    def set_aside(self, rows: Rows, share: float) -> tuple[Rows, Rows]:
        """Every (1 / share)th unit, starting at the second, so that two cases are enough for both parts."""
        place = self._place(rows) - 1
        aside = np.floor(place * share) > np.floor((place - 1) * share)
        return rows[~aside], rows[aside]

    def _place(self, rows: Rows) -> Rows:
        """Lines the units up by stratum and size, at random within those, and gives each row its unit's place."""
        units, member = np.unique(self.unit[rows], return_inverse=True)
        line = np.lexsort((self.random.random(len(units)), self.size[units], self.stratum[units]))
        return np.argsort(line)[member]


def _by_time(name: str, cohort: Cohort, splitter: _Splitter) -> tuple[Rows, Rows]:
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
    rows = splitter.everybody
    day = cohort.cutoff.astype("datetime64[D]").astype(np.int64)
    first, last = np.full(len(rows), day.max()), np.full(len(rows), day.min())
    np.minimum.at(first, splitter.unit, day)
    np.maximum.at(last, splitter.unit, day)
    first, last = first[splitter.unit[rows]], last[splitter.unit[rows]]
    start = np.sort(first)[int(len(rows) * (1 - TEST_SHARE))]
    known = last + cohort.window.gap_days + cohort.window.horizon_days <= start  # the cut-off day is history
    training = rows[known & (last < start)]
    if not len(training):
        raise BadInput(
            f"{name} cannot be split by time: no outcome is known before the latest fifth of the cut-offs. "
            "Use --protocol kfold or holdout."
        )
    return training, rows[first >= start]


def _require_enough(name: str, cohort: Cohort, splitter: _Splitter, folds: int) -> None:
    data = cohort.labelled
    for word, cells in (("cases", data.cases), ("controls", data.at_risk & ~data.labels)):
        count = len(np.unique(splitter.unit[cells.any(axis=1)]))
        if count < folds:
            what = word if cohort.matched_set is None else f"matched sets with {word}"
            advice = f"Use --folds {count} or a larger cohort" if count >= 3 else "Use a larger cohort"
            raise BadInput(f"{name} has fewer {what} ({count}) than folds ({folds}). {advice}.")


def _require_both_classes(name: str, part: str, cohort: Cohort, rows: Rows) -> None:
    labels = cohort.labelled.labels[rows][cohort.labelled.at_risk[rows]]
    if labels.all() or not labels.any():
        missing = "controls" if labels.any() else "cases"
        raise BadInput(
            f"{name}: a {part} part would have no {missing}. Use a larger cohort or another protocol."
        )
