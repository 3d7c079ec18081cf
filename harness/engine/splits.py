"""One splitter for every protocol: stratified, with patients and matched sets whole, blind to the rows' order."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.cohort import Cohort
from ..core.errors import BadInput
from ..results.experiment import Protocol
from .protocols import TEST_SHARE, Division, Rows, by_role, by_stratum, by_time

TUNING_SHARE = 0.15

ROLES_UNUSED = "the splits that came with the data are not used; --protocol given uses them"


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of the cohort, each part in shuffled order. Under `external`, `test` are rows of the test cohort."""

    train: Rows
    tuning: Rows
    test: Rows
    repeat: int = 0
    fold: int = 0
    notes: tuple[str, ...] = ()  # on how the rows were divided; they name no count


def make_splits(
    name: str,
    cohort: Cohort,
    protocol: Protocol = "kfold",
    folds: int = 5,
    repeats: int = 1,
    seed: int = 0,
    test_cohort: Cohort | None = None,
    by: str | None = None,
) -> list[Split]:
    if protocol == "external" and test_cohort is not None:
        test = testing_split("--test-dataset", test_cohort, seed).test
        splits = [replace(training_split(name, cohort, seed), test=test)]
    else:
        splits = _within(name, cohort, _Splitter(cohort, seed), protocol, folds, repeats, by or "")
    if cohort.role is None or protocol == "given":
        return splits
    return [replace(split, notes=(*split.notes, ROLES_UNUSED)) for split in splits]


def training_split(name: str, cohort: Cohort, seed: int) -> Split:
    """Everybody in `train` or `tuning`: for a model that is to be used, not tested."""
    splitter = _Splitter(cohort, seed)
    split = splitter.split(splitter.everybody, splitter.everybody[:0])
    _require_both_classes(name, "training", cohort, split.train)
    return split


def testing_split(name: str, cohort: Cohort, seed: int) -> Split:
    """Everybody in `test`: for a model that was trained elsewhere."""
    _require_both_classes(name, "test", cohort, cohort.order)
    return Split(cohort.order[:0], cohort.order[:0], np.random.default_rng(seed).permutation(cohort.order))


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
    """Of the training and the tested cohort, by id and then cut-off. An external cohort's come after."""
    first = np.argsort(cohort.order)
    return first, first if tested is cohort else len(cohort) + np.argsort(tested.order)


class _Splitter:
    def __init__(self, cohort: Cohort, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.everybody, self.unit = cohort.order, cohort.unit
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

    def divided(self, division: Division) -> list[Split]:
        return [
            replace(self.split(training, test, 0, fold, division.tuning), notes=tuple(division.notes))
            for fold, (training, test) in enumerate(zip(division.training, division.test, strict=True))
        ]

    def split(
        self, training: Rows, test: Rows, repeat: int = 0, fold: int = 0, tuning: Rows | None = None
    ) -> Split:
        train, tuning = self.set_aside(training, TUNING_SHARE) if tuning is None else (training, tuning)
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


def _within(
    name: str, cohort: Cohort, splitter: _Splitter, protocol: Protocol, folds: int, repeats: int, by: str
) -> list[Split]:
    match protocol:
        case "kfold":
            _require_enough(name, cohort, splitter, folds)
            splits = [split for repeat in range(repeats) for split in splitter.kfold(folds, repeat)]
        case "holdout":
            splits = [splitter.split(*splitter.set_aside(splitter.everybody, TEST_SHARE))]
        case "leave-one-out":
            splits = splitter.divided(by_stratum(name, cohort, by))
        case "given":
            splits = splitter.divided(by_role(name, cohort))
        case _:
            splits = splitter.divided(by_time(name, cohort, lambda rows: splitter.set_aside(rows, 1 / 2)))
    for split in splits:
        _require_both_classes(name, "training", cohort, split.train)
        if protocol != "leave-one-out":  # a site with no case still tests the probabilities
            _require_both_classes(name, "test", cohort, split.test)
    return splits


def _require_enough(name: str, cohort: Cohort, splitter: _Splitter, folds: int) -> None:
    data = cohort.labelled
    for word, cells in (("cases", data.cases), ("controls", data.at_risk & ~data.labels)):
        count = len(np.unique(splitter.unit[cells.any(axis=1)]))
        if count < folds:
            what = word if cohort.patients == len(cohort) else f"patients with {word}"
            what = what if cohort.matched_set is None else f"matched sets with {word}"
            advice = f"Use --folds {count} or a larger cohort" if count >= 3 else "Use a larger cohort"
            raise BadInput(f"{name} has fewer {what} ({count}) than folds ({folds}). {advice}.")


def _require_both_classes(name: str, part: str, cohort: Cohort, rows: Rows) -> None:
    labels = cohort.labelled.labels[rows][cohort.labelled.at_risk[rows]]
    if labels.all() or not labels.any():
        missing = "controls" if labels.any() else "cases"
        raise BadInput(
            f"{name}: a {part} part would have no {missing}. Use a larger cohort or another protocol."
        )
