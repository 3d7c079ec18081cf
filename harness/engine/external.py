"""Holds an external test to the training cohort's question, and to other people."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ..codes.roll_ups import roll_up
from ..codes.spelling import ICD, normalise_code
from ..core.cohort import Cohort, Window
from ..core.errors import BadInput
from ..core.histories import Labelled
from .datasets import warn_of_unseen_codes
from .same_people import require_other_people

log = logging.getLogger(__name__)

EXTERNAL = "--test-dataset"
UNNAMED = "outcome"


@dataclass(frozen=True)
class Predicted:
    """What a cohort's labels mean. A saved model keeps the same parts."""

    name: str  # of the dataset or the model, for messages
    targets: Sequence[str]
    target_codes: Sequence[Sequence[str]]
    window: Window
    study: Mapping[str, Any] | None = None

    @classmethod
    def of(cls, name: str, cohort: Cohort) -> Self:
        return cls(name, cohort.labelled.targets, cohort.labelled.target_codes, cohort.window, cohort.study)

    @property
    def outcome(self) -> Mapping[str, Any]:
        return (self.study or {}).get("outcome") or {}

    def codes(self, target: int) -> set[str]:
        """Those that its records have, and those that its study lists."""
        listed = self.outcome.get("codes") or self.outcome.get("targets", {}).get(self.targets[target], [])
        return {*self.target_codes[target], *map(normalise_code, listed)}


def aligned(name: str, cohort: Cohort, test: Cohort) -> Cohort:
    """The external cohort, with its targets in the training cohort's order."""
    asked = on_targets_of(Predicted.of(name, cohort), test, EXTERNAL)
    require_other_people(name, cohort, test)
    warn_of_unseen_codes(EXTERNAL, test.labelled.histories, cohort.labelled.histories.codes)
    return asked


def on_targets_of(ours: Predicted, test: Cohort, name: str) -> Cohort:
    """`test` with our targets, in our order. Another period or another disease is refused."""
    theirs, data = Predicted.of(name, test), test.labelled
    _require_same_period(ours, theirs)
    _warn_of_other_rules(ours, theirs)
    if len(ours.targets) == len(theirs.targets) == 1:
        _require_same_disease(ours, 0, theirs, 0)
        return test
    if missing := [target for target in ours.targets if target not in theirs.targets]:
        raise BadInput(f'{name} lacks the target "{missing[0]}" of {ours.name}. Give both the same targets.')
    columns = [data.targets.index(target) for target in ours.targets]
    for target, column in enumerate(columns):
        _require_same_disease(ours, target, theirs, column)
    cells = data.labels[:, columns], data.at_risk[:, columns]
    return replace(
        test,
        labelled=Labelled(data.histories, *cells, ours.targets, ours.target_codes),
        true_risk=None if test.true_risk is None else test.true_risk[:, columns],
    )


def _require_same_period(ours: Predicted, theirs: Predicted) -> None:
    for key, word in {"horizon_days": "horizon", "gap_days": "gap"}.items():
        our, their = (getattr(one.window, key) for one in (ours, theirs))
        # Labels that were given without a horizon may have been given without their gap too.
        unstated = any(
            one.window.horizon_days is None and not getattr(one.window, key) for one in (ours, theirs)
        )
        if our != their and unstated:
            wording = f"only one of the training and the test data states its {word}, so the two may differ"
            log.warning(wording, extra={"wording": wording})
        elif our != their:
            implied = key == "horizon_days" and 1 in (our, their)
            same = (
                "kind of design: case-control and next-disease look one day past the gap" if implied else key
            )
            raise BadInput(
                f"{theirs.name} has another {word} than {ours.name}: {key} is {their:,}, not {our:,}. "
                f"Give both the same {same}."
            )
    if ours.window.history_days != theirs.window.history_days:
        lengths = (
            "all" if one.window.history_days is None else one.window.history_days for one in (theirs, ours)
        )
        log.warning("the test data has %s days of history, and the training data %s", *lengths)


def _warn_of_other_rules(ours: Predicted, theirs: Predicted) -> None:
    """With the same codes, these still change who is a case."""
    for key, default in {"recurrent": False, "min_records": 1}.items():
        if (
            ours.outcome
            and theirs.outcome
            and ours.outcome.get(key, default) != theirs.outcome.get(key, default)
        ):
            wording = f"the training and the test data differ in {key}, so a case is not the same in both"
            log.warning(wording, extra={"wording": wording})


def _require_same_disease(ours: Predicted, target: int, theirs: Predicted, column: int) -> None:
    """The codes decide, where they can be compared. Otherwise the names do."""
    our, their = ours.codes(target), theirs.codes(column)
    names = ours.targets[target], theirs.targets[column]
    groups = _comparable(our, their)
    if groups and groups[0] & groups[1]:
        if any(
            _system(group) in map(_system, other)
            for one, other in (groups, groups[::-1])
            for group in one - other
        ):
            log.warning("the training and the test data define %s by codes that only partly agree", names[0])
    elif groups:
        raise BadInput(
            f"{theirs.name} predicts another disease than {ours.name}: {_some(their)}, not {_some(our)}. "
            "Give both the same list of codes, with those of every system."
        )
    elif names[0].casefold() != names[1].casefold() or names[0] == UNNAMED:
        if (our and their) or UNNAMED not in names:
            raise BadInput(
                f"{theirs.name} may predict another disease than {ours.name}: {_some(their) or names[1]}, not "
                f"{_some(our) or names[0]}. If the two are one, give it the same name under [outcome.targets] in both."
            )
        wording = "no codes or name show that the training and the test data have the same outcome"
        log.warning(wording, extra={"wording": wording})


def _comparable(our: set[str], their: set[str]) -> tuple[set[str], set[str]] | None:
    """Both lists as groups of one kind: ICD categories within a version, and CCS categories across the two.

    Two lists of another system, such as SNOMED, can name one disease with no code in common.
    """
    icd = [{code for code in codes if _system(code) in ICD} for codes in (our, their)]
    first, second = ({roll_up(code, "category") for code in codes} for codes in (our, their))
    if first & second or {*map(_system, icd[0])} & {*map(_system, icd[1])}:
        return first, second
    if not all(icd):
        return None
    first, second = ({roll_up(code, "ccs") for code in codes} - codes for codes in icd)
    return (first, second) if first and second else None


def _system(code: str) -> str:
    return code.partition(":")[0]


def _some(codes: set[str]) -> str:
    return ", ".join(sorted(codes)[:3]) + " and others" * (len(codes) > 3)
