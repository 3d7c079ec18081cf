"""Which codes, groups and periods a model relies on, and each top code's odds ratio."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..codes.names import code_name
from ..codes.roll_ups import roll_up
from ..core.cohort import Cohort
from ..features.vocabulary import count_matrix
from ..results.explanation import CodeLoss, FactLoss, GroupLoss, Losses, PeriodLoss
from .occlusion import Occlusion, Removal
from .odds import discordant_sets, odds_ratio, two_by_two
from .small_counts import is_small

MOST_PATIENTS = 5_000  # of the held-out part: each is scored once for every code that they have
PERIOD_STARTS = (0, 30, 90, 180, 365, 730, 1095, 1825)
PERIODS = [
    *(f"{start} to {end - 1} days" for start, end in pairwise(PERIOD_STARTS)),
    f"{PERIOD_STARTS[-1]} days or more",
]


def sample(rows: NDArray[np.int64], new_diseases: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The first cases and controls of shuffled rows. Neither ranking metric depends on their ratio."""
    is_case = new_diseases[rows].any(axis=1)
    cases, controls = rows[is_case], rows[~is_case]
    cases = cases[: max(MOST_PATIENTS // 2, MOST_PATIENTS - len(controls))]
    return np.concatenate([cases, controls[: MOST_PATIENTS - len(cases)]])


def losses(occlusion: Occlusion, cohort: Cohort, top: int) -> Losses:
    everybody, held_out = cohort.labelled.histories, occlusion.data.histories

    def taken_out(rename: Callable[[str], str]) -> list[Removal]:
        """Each name but the empty one, unless few real patients hold it."""
        renamed = everybody.renamed(rename)
        holders = np.bincount(count_matrix(renamed).indices, minlength=len(renamed.codes))
        removal = [
            index if name and (cohort.simulated or not is_small(holders[index])) else -1
            for index, name in enumerate(renamed.codes)
        ]
        removals = occlusion.of_events(renamed.codes, np.array(removal, int)[held_out.renamed(rename).code])
        return _largest_first([one for one in removals if one.shift])[:top]

    periods = occlusion.of_events(PERIODS, np.searchsorted(PERIOD_STARTS, held_out.days_before, "right") - 1)
    return Losses(
        codes=[_code_loss(cohort, one) for one in taken_out(str)],
        groups=[
            GroupLoss(group=one.name, name=code_name(one.name), **_loss(one)) for one in taken_out(_group)
        ],
        demographics=[
            FactLoss(fact=one.name, **_loss(one)) for one in _largest_first(occlusion.of_demographics())
        ],
        periods=[PeriodLoss(period=one.name, **_loss(one)) for one in _largest_first(periods)],
    )


def _group(code: str) -> str:
    """The CCS category of an ICD code, the pharmacological subgroup of a drug, and otherwise nothing."""
    if code.startswith("atc:"):
        return roll_up(code, "atc3")
    group = roll_up(code, "ccs")
    return "" if group == code else group


def _largest_first(removals: Sequence[Removal]) -> list[Removal]:
    return sorted(removals, key=lambda one: (-(one.loss.value or 0), -one.shift))


def _loss(removal: Removal) -> dict[str, Any]:
    low, high = removal.loss.ci or (None, None)
    return {"loss": removal.loss.value, "loss_low": low, "loss_high": high}


def _code_loss(cohort: Cohort, removal: Removal) -> CodeLoss:
    data, histories = cohort.labelled, cohort.labelled.histories
    events = np.flatnonzero(histories.code == histories.codes.index(removal.name))
    exposed = np.diff(np.searchsorted(events, histories.indptr)) > 0
    rows = data.at_risk[:, removal.target]
    sets = None if cohort.matched_set is None else cohort.matched_set[rows]
    tables = two_by_two(exposed[rows], data.labels[rows, removal.target], sets)
    cases, other_cases, controls, other_controls = tables.sum(axis=0).tolist()
    ratio = odds_ratio(tables)
    low, high = ratio.ci or (None, None)
    return CodeLoss(
        code=removal.name,
        name=code_name(removal.name),
        target=data.targets[removal.target],
        cases=cases,
        controls=controls,
        without=(other_cases, other_controls),
        discordant=None if sets is None else discordant_sets(tables),
        odds_ratio=ratio.value,
        odds_ratio_low=low,
        odds_ratio_high=high,
        **_loss(removal),
    )
