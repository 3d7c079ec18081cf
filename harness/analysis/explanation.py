"""Which codes, groups and periods a model relies on, and each top code's odds ratio."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..codes.names import code_name
from ..codes.roll_ups import roll_up
from ..core.cohort import Cohort
from ..core.histories import Histories
from ..features.vocabulary import count_matrix
from ..results.explanation import CodeLoss, Direction, FactLoss, GroupLoss, Losses, PeriodLoss
from .occlusion import Occlusion, Removal
from .odds import discordant_sets, odds_ratio, two_by_two, weighted_odds_ratio
from .reasons import last_values
from .small_counts import is_small, patients_among

MOST_PATIENTS = 5_000  # of the held-out part: each is scored once for every code that they have
LINKED = 0.3  # a correlation between a code's values and its effects
AGREED = 0.5  # the net share of its effects that point one way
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
    rows_of = sparse.csr_array((np.ones(len(cohort), np.float32), (cohort.person, np.arange(len(cohort)))))

    def taken_out(rename: Callable[[str], str]) -> list[Removal]:
        """Each name but the empty one, unless few real patients hold it."""
        renamed = everybody.renamed(rename)
        holders = np.bincount((rows_of @ count_matrix(renamed)).indices, minlength=len(renamed.codes))
        removal = [
            index if name and (cohort.simulated or not is_small(holders[index])) else -1
            for index, name in enumerate(renamed.codes)
        ]
        removals = occlusion.of_events(renamed.codes, np.array(removal, int)[held_out.renamed(rename).code])
        return _largest_first([one for one in removals if one.shift])[:top]

    periods = occlusion.of_events(PERIODS, np.searchsorted(PERIOD_STARTS, held_out.days_before, "right") - 1)
    return Losses(
        codes=[_code_loss(cohort, held_out, one) for one in taken_out(str)],
        groups=[
            GroupLoss(
                group=one.name,
                name=code_name(one.name, cohort.code_names),
                direction=_direction(one),
                **_loss(one),
            )
            for one in taken_out(_group)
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


def _direction(removal: Removal, values: NDArray[np.float32] | None = None) -> Direction:
    """Of the effect on the held-out patients who have it. `values` are theirs, where it is a code."""
    if values is not None and (known := ~np.isnan(values)).any():
        ranks, effect = np.unique(values[known], return_inverse=True)[1], removal.effect[known]
        if np.ptp(ranks) and np.ptp(effect) and abs(link := np.corrcoef(ranks, effect)[0, 1]) > LINKED:
            return "higher values raise" if link > 0 else "higher values lower"
    net = removal.effect.sum()
    if abs(net) <= AGREED * np.abs(removal.effect).sum():
        return "mixed"
    return "raises" if net > 0 else "lowers"


def _code_loss(cohort: Cohort, held_out: Histories, removal: Removal) -> CodeLoss:
    """The counts are of patients, and the odds ratio is of weighted rows."""
    data, code = cohort.labelled, held_out.codes.index(removal.name)
    events = np.flatnonzero(data.histories.code == code)
    rows = data.at_risk[:, removal.target]
    exposed = (np.diff(np.searchsorted(events, data.histories.indptr)) > 0)[rows]
    case, person, discordant = data.labels[rows, removal.target], cohort.person[rows], None
    if cohort.matched_set is None:
        weight = np.ones(len(case)) if cohort.weight is None else cohort.weight[rows]
        ratio = weighted_odds_ratio(exposed, case, weight, person)
    else:
        tables = two_by_two(exposed, case, cohort.matched_set[rows])
        ratio, discordant = odds_ratio(tables), discordant_sets(tables)
    cases, controls = (
        [patients_among(person[side & among]) for among in (exposed, ~exposed, True)]
        for side in (case, ~case)
    )
    low, high = ratio.ci or (None, None)
    return CodeLoss(
        code=removal.name,
        name=code_name(removal.name, cohort.code_names),
        direction=_direction(removal, last_values(held_out.where(held_out.code == code))),
        target=data.targets[removal.target],
        cases=cases[0],
        controls=controls[0],
        without=(cases[2] - cases[0], controls[2] - controls[0]),
        at_times_without=(cases[1], controls[1]),
        discordant=discordant,
        odds_ratio=ratio.value,
        odds_ratio_low=low,
        odds_ratio_high=high,
        **_loss(removal),
    )
