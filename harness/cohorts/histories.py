"""Histories out of records, a block of rows at a time."""

import logging
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core.errors import BadInput
from ..core.events import KeyLayout, drop_unused, mean_values, once_each
from ..core.histories import ABSENT, Histories
from ..sources.events.scans import select
from ..store.allowance import memory
from .records import SourceRecords, counts_as_event

log = logging.getLogger(__name__)

BLOCK_EVENTS = 4_000_000
MOST_BLOCKS = 32  # each reads the whole selection, so their number must not grow with it
EVENT_BYTES = 16


@dataclass(frozen=True)
class GatheredHistories:
    histories: Histories  # of the rows that are wanted and have enough
    enough: NDArray[np.bool_]  # for each row asked for: has `min_events`
    repeats: int  # records of a code that the patient already had that day


def gather(
    records: SourceRecords,
    who: NDArray[np.integer],
    cutoff: NDArray[np.integer],
    history_days: int | None,
    min_events: int,
    cutoff_time: NDArray[np.integer] | None = None,
    wanted: NDArray[np.bool_] | bool = True,
) -> GatheredHistories:
    """The events with `cutoff - history_days < day <= cutoff`, and on that day none after `cutoff_time`.

    A timeless fact falls on the cut-off day. The events of a row that is not `wanted` are only counted.
    """
    log.info("Collecting the histories")
    database, events = records.database, records.events
    oldest = max(int(cutoff.max(initial=events.oldest_day)) - events.oldest_day, 0)
    layout = KeyLayout.fitting(min(oldest, history_days - 1) if history_days else oldest, len(events.codes))
    packed = _packed_events(records, layout, who, cutoff, cutoff_time)
    _refuse_too_many(records, packed, int(np.bincount(who).max(initial=0)))
    selected = database.table(packed)
    [(total,)] = database.rows(f"SELECT count(*) FROM {selected}")

    code, days_before = np.empty(total, np.int32), np.empty(total, np.int32)
    amount, value = np.empty(total, np.float32), np.empty(total * events.has_values, np.float32)
    counts, enough = np.zeros(len(who), np.int64), np.zeros(len(who), bool)
    wanted, counted = np.broadcast_to(wanted, len(who)), np.array(list(map(counts_as_event, events.codes)))
    edges = np.linspace(0, len(who), min(total // BLOCK_EVENTS, MOST_BLOCKS) + 2).astype(int).tolist()
    filled = repeats = 0
    for low, high in pairwise(edges):
        log.info("Ordering the histories", extra={"done": low, "total": len(who)})
        block = f"FROM {selected} WHERE key >= {low << layout.row_shift} AND key < {high << layout.row_shift}"
        found, amounts, *values = database.arrays(block)
        keys, amounts = once_each(found, amounts)
        repeats += len(found) - len(keys)
        counts[low:high] = np.diff(layout.indptr(keys, low, high))
        counting = keys if counted.all() else keys[counted[layout.code(keys)]]
        enough[low:high] = np.diff(layout.indptr(counting, low, high)) >= min_events
        kept = np.repeat(enough[low:high] & wanted[low:high], counts[low:high])
        part = slice(filled, filled := filled + int(kept.sum()))
        if values:
            value[part] = mean_values(keys, found, values[0])[kept]
        keys = keys[kept]
        code[part], days_before[part], amount[part] = (
            layout.code(keys),
            layout.days_before(keys),
            amounts[kept],
        )
    database.run(f"DROP TABLE {selected}")

    rows = enough & wanted
    histories = Histories(
        drop_unused(events.codes, code[:filled]),
        np.append(0, np.cumsum(counts[rows])),
        code[:filled],
        days_before[:filled],
        amount[:filled],
        records.patients.age(who[rows], cutoff[rows]),
        records.patients.sex[who[rows]],
        value[:filled] if events.has_values else ABSENT,
    )
    return GatheredHistories(histories, enough, repeats)


def _packed_events(
    records: SourceRecords,
    layout: KeyLayout,
    who: NDArray[np.integer],
    cutoff: NDArray[np.integer],
    cutoff_time: NDArray[np.integer] | None,
) -> str:
    """SQL for the key and amount, and the value if there are any, of each record in each row's history."""
    events, oldest = records.events, layout.oldest
    times = {} if cutoff_time is None else {"cutoff_time": cutoff_time}
    rows = records.database.upload(patient=who, place=np.arange(len(who)), cutoff=cutoff, **times)
    earliest, latest = int(cutoff.min(initial=events.last_day)) - oldest, cutoff.max(initial=events.first_day)
    in_window = f"day BETWEEN {earliest} AND {latest} AND cutoff - day BETWEEN 0 AND {oldest}"
    if times:
        in_window += " AND (day < cutoff OR coalesce(time, 0) <= cutoff_time)"

    def columns(days_before: str) -> list[str]:
        since_oldest = f"({oldest} - ({days_before}))::BIGINT"
        key = f"place::BIGINT * {1 << layout.row_shift} + {since_oldest} * {1 << layout.code_bits} + code"
        return [f"{key} AS key", "amount", *["coalesce(value, 'NaN') AS value"] * events.has_values, "code"]

    parts = [
        select(
            events.dated,
            *columns("cutoff - day"),
            patients=rows,
            terms=records.history_terms(),
            where=in_window,
        )
    ]
    if events.timeless:
        parts.append(select(events.timeless, *columns("0"), patients=rows))
    return f"SELECT * EXCLUDE (code) FROM ({' UNION ALL '.join(parts)})"


def _refuse_too_many(records: SourceRecords, packed: str, most_rows: int) -> None:
    """Each of a patient's rows has its own copy of their records, so a cohort can far outgrow its source."""
    if most_rows > 1 and most_rows * records.events.count * EVENT_BYTES > (free := memory()):
        [(total,)] = records.database.rows(f"SELECT count(*) FROM ({packed})")
        if total * EVENT_BYTES > free:
            raise BadInput(
                f"The histories would hold {total:,} events and take {total * EVENT_BYTES / 1e9:,.1f} GB, and "
                f"{free / 1e9:,.1f} GB is free. Set a shorter history_days, or choose fewer cut-offs."
            )
