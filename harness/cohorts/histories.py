"""Histories out of records, a block of patients at a time."""

import logging
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core.events import KeyLayout, drop_unused, once_each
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
    cutoff_time: NDArray[np.integer] | None = None,
) -> GatheredHistories:
    """The events with `cutoff - history_days < day <= cutoff`, and on that day none after `cutoff_time`.

    A timeless fact falls on the cut-off day, and does not count towards `min_events`.
    """
    log.info("Collecting the histories")
    database, events = records.database, records.events
    oldest = max(int(cutoff.max(initial=events.first_day)) - events.first_day, 0)
    oldest = min(oldest, history_days - 1) if history_days else oldest
    layout = KeyLayout.fitting(oldest, len(events.codes))
    times = {} if cutoff_time is None else {"cutoff_time": cutoff_time}
    rows = database.upload(patient=who, place=np.arange(len(who)), cutoff=cutoff, **times)
    row_step, day_step = 1 << layout.row_shift, 1 << layout.code_bits
    key = f"place::BIGINT * {row_step} + ({oldest} - days_before)::BIGINT * {day_step} + code"
    earliest, latest = int(cutoff.min(initial=events.last_day)) - oldest, cutoff.max(initial=events.first_day)
    in_window = f"day BETWEEN {earliest} AND {latest} AND cutoff - day BETWEEN 0 AND {oldest}"
    if times:
        in_window += " AND (day < cutoff OR coalesce(time, 0) <= cutoff_time)"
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
    edges = np.linspace(0, len(who), min(total // BLOCK_EVENTS, MOST_BLOCKS) + 2).astype(int).tolist()
    filled = repeats = 0
    for low, high in pairwise(edges):
        log.info("Ordering the histories", extra={"done": low, "total": len(who)})
        block = f"FROM {selected} WHERE key >= {low * row_step} AND key < {high * row_step}"
        keys, amounts = database.arrays(block)
        repeats += len(keys)
        keys, amounts = once_each(keys, amounts)
        repeats -= len(keys)
        counts[low:high] = np.diff(layout.indptr(keys, low, high))
        kept = np.repeat(counts[low:high] >= needed[low:high], counts[low:high])
        keys = keys[kept]
        part = slice(filled, filled := filled + len(keys))
        code[part], days_before[part], amount[part] = (
            layout.code(keys),
            layout.days_before(keys),
            amounts[kept],
        )
    database.run(f"DROP TABLE {selected}")

    enough = counts >= needed
    histories = Histories(
        drop_unused(events.codes, code[:filled]),
        np.append(0, np.cumsum(counts[enough])),
        code[:filled],
        days_before[:filled],
        amount[:filled],
        records.patients.age(who[enough], cutoff[enough]),
        records.patients.sex[who[enough]],
    )
    return GatheredHistories(histories, enough, repeats)
