"""What becomes of a patient's scores, or of their row of a matrix, when some of their events are taken out.

A patient scores the same alone and in a batch, so only the patients whom a removal touches are worked out again,
many removals to a call. The answers have a row for each such pair, in order of removal and then of patient.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.histories import Histories

log = logging.getLogger(__name__)

BATCH_EVENTS = 500_000
EVENTS_PER_PATIENT = 50  # what a patient adds to a batch before any event, so that short histories fill one
ROUNDING = 1e-6  # a smaller relative change in a score comes from the batch, not from the removal

Indexes = NDArray[np.int64]


def touched(histories: Histories, removal: NDArray[np.integer]) -> tuple[Indexes, Indexes]:
    """The pairs. `removal` gives each event's, or -1."""
    keys = np.sort((removal.astype(np.int64) * len(histories) + histories.row)[removal >= 0])
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(len(histories), 1))


def rescored(
    score: Callable[[Histories], NDArray[np.float64]], histories: Histories, removal: NDArray[np.integer]
) -> NDArray[np.float64]:
    return np.concatenate(list(map(score, _without(histories, removal))))


def settled(after: NDArray[np.float64], before: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(np.isclose(after, before, rtol=ROUNDING, atol=0), before, after)


def changes(features: Any, histories: Histories) -> sparse.csr_array:
    """What the removal of each code adds to each row that has it. Features may know a short cut."""
    if hasattr(features, "changes"):
        return sparse.csr_array(features.changes(histories))
    return changes_within(features.transform, histories, np.zeros(len(histories.codes), np.int64))


def changes_within(
    transform: Callable[[Histories], Any], histories: Histories, group: NDArray[np.integer] | None = None
) -> sparse.csr_array:
    """For a transform that adds up what it makes of each group of codes; by default, of each code.

    Only the code's own group is worked out again, so the time does not grow with the rest of the history.
    """
    if group is None:
        return -sparse.csr_array(transform(_split(histories, histories.code)))
    parts = _split(histories, group[histories.code])
    after = sparse.vstack([sparse.csr_array(transform(one)) for one in _without(parts, parts.code)], "csr")
    return after - sparse.csr_array(transform(parts))[touched(parts, parts.code)[1]]


def _split(histories: Histories, group: NDArray[np.integer]) -> Histories:
    """A row for each pair of a group and a patient, with only that group's events."""
    order = np.argsort(group.astype(np.min_scalar_type(group.max(initial=0))), kind="stable")
    row = histories.row[order]
    starts = np.flatnonzero((np.diff(row, prepend=-1) != 0) | (np.diff(group[order], prepend=-1) != 0))
    return Histories(
        histories.codes,
        np.append(starts, len(order)),
        histories.code[order],
        histories.days_before[order],
        histories.amount[order],
        histories.age[row[starts]],
        histories.sex[row[starts]],
        histories.value[order],
    )


def _without(histories: Histories, removal: NDArray[np.integer]) -> Iterator[Histories]:
    """Batches of the pairs' patients, each without the events of its removal."""
    marked, (which, rows) = replace(histories, code=removal.astype(np.int32)), touched(histories, removal)
    batch_of = np.cumsum(np.diff(histories.indptr)[rows] + EVENTS_PER_PATIENT) // BATCH_EVENTS
    for pairs in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(batch_of)) + 1):
        log.info("Scoring the changed histories", extra={"done": int(pairs[:1].sum()), "total": len(rows)})
        batch = histories[rows[pairs]]
        yield batch.where(marked[rows[pairs]].code != which[pairs][batch.row])
