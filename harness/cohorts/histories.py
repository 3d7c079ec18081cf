"""Histories out of records, a block of patients at a time."""

import logging
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core.histories import Histories
from ..sources.scans import select
from .records import SourceRecords

log = logging.getLogger(__name__)

BLOCK_EVENTS = 4_000_000
MOST_BLOCKS = 32  # each reads the whole selection, so their number must not grow with it


@dataclass(frozen=True)
class GatheredHistories:
    histories: Histories
    enough: NDArray[np.bool_]  # for each patient asked for: has `min_events`, and so is in `histories`
    repeats: int  # records of a code that the patient already had that day


def gather(
    records: SourceRecords,
    who: NDArray[np.integer],
    cutoff: NDArray[np.integer],
    history_days: int | None,
    min_events: int,
) -> GatheredHistories:
    """The events with `cutoff - history_days < day <= cutoff`.

    A timeless fact falls on the cut-off day, and does not count towards `min_events`.
    """
    log.info("Collecting the histories")
    database, events = records.database, records.events
    oldest = max(int(cutoff.max(initial=events.first_day)) - events.first_day, 0)
    oldest = min(oldest, history_days - 1) if history_days else oldest
    code_bits, day_bits = len(events.codes).bit_length(), oldest.bit_length()
    row_shift = code_bits + day_bits

    # One number a record, which sorts by patient, then date, then code.
    rows = database.upload(patient=who, place=np.arange(len(who)), cutoff=cutoff)
    key = f"place::BIGINT * {1 << row_shift} + ({oldest} - days_before)::BIGINT * {1 << code_bits} + code"
    earliest, latest = int(cutoff.min(initial=events.last_day)) - oldest, cutoff.max(initial=events.first_day)
    in_window = f"day BETWEEN {earliest} AND {latest} AND cutoff - day BETWEEN 0 AND {oldest}"
    parts = [
        select(
            events.dated,
            "place",
            "cutoff - day AS days_before",
            "code",
            "amount",
            patients=rows,
            where=in_window,
        )
    ]
    needed = np.full(len(who), min_events)
    if events.timeless:
        parts.append(select(events.timeless, "place", "0 AS days_before", "code", "amount", patients=rows))
        [has_fact] = database.arrays(f"SELECT place FROM (SELECT DISTINCT place, code FROM {parts[1]})")
        needed += np.bincount(has_fact, minlength=len(who))
    selected = database.table(f"SELECT {key} AS key, amount FROM ({' UNION ALL '.join(parts)})")
    [(total,)] = database.rows(f"SELECT count(*) FROM {selected}")

    code, days_before = np.empty(total, np.int32), np.empty(total, np.int32)
    amount, counts = np.empty(total, np.float32), np.zeros(len(who), np.int64)
    used = np.zeros(len(events.codes), bool)
    edges = np.linspace(0, len(who), min(total // BLOCK_EVENTS, MOST_BLOCKS) + 2).astype(int).tolist()
    filled = repeats = 0
    for low, high in pairwise(edges):
        log.info("Ordering the histories", extra={"done": low, "total": len(who)})
        block = f"FROM {selected} WHERE key >= {low << row_shift} AND key < {high << row_shift}"
        keys, amounts = database.arrays(block)
        repeats += len(keys)
        keys, amounts = _once_each(keys, amounts)
        repeats -= len(keys)
        counts[low:high] = np.diff(np.searchsorted(keys, np.arange(low, high + 1) << row_shift))
        kept = np.repeat(counts[low:high] >= needed[low:high], counts[low:high])
        keys = keys[kept]
        part = slice(filled, filled := filled + len(keys))
        code[part], amount[part] = keys & ((1 << code_bits) - 1), amounts[kept]
        days_before[part] = oldest - ((keys >> code_bits) & ((1 << day_bits) - 1))
        used[code[part]] = True
    database.run(f"DROP TABLE {selected}")

    renumbered = (np.cumsum(used) - 1).astype(np.int32)
    for start in range(0, filled, BLOCK_EVENTS):
        part = slice(start, min(start + BLOCK_EVENTS, filled))
        code[part] = renumbered[code[part]]
    enough = counts >= needed
    histories = Histories(
        [events.codes[index] for index in np.flatnonzero(used).tolist()],
        np.append(0, np.cumsum(counts[enough])),
        code[:filled],
        days_before[:filled],
        amount[:filled],
        records.patients.age(who[enough], cutoff[enough]),
        records.patients.sex[who[enough]],
    )
    return GatheredHistories(histories, enough, repeats)


def _once_each(keys: NDArray[np.int64], amounts: NDArray[np.float32]) -> tuple[NDArray, NDArray]:
    """The keys in order, each with its largest amount."""
    if len(keys) and amounts.min() < amounts.max():
        order = np.argsort(keys)
        keys, amounts = keys[order], amounts[order]
    else:
        keys = np.sort(keys)
    first = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[first], np.maximum.reduceat(amounts, first) if len(first) < len(keys) else amounts
