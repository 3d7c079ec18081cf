"""The day on which a source's records end, which a mistyped date must not move."""

from collections.abc import Mapping

import numpy as np

SHORTEST_GAP, LONGEST_GAP = 31, 5 * 365  # days
MISSED_RECORDS = 100  # a gap is the end if it should have held so many


def last_day_of(records: Mapping[int, int]) -> int:
    """From the number of records on each day. The last hundredth counts only as far as it follows on without a gap."""
    return _ending(records)[0]


def stopped_early(records: Mapping[int, int], source_end: int) -> int | None:
    """The last day of some of a source's records, if the time from there to its end is a gap."""
    last_day, longest = _ending(records) if records else (source_end, 0)
    return last_day if source_end - last_day > longest else None


def _ending(records: Mapping[int, int]) -> tuple[int, float]:
    """The last day, and the longest time with no record that is not a gap."""
    days, counts = np.array(sorted(records.items())).T
    total = int(counts.sum())
    doubtful = max(total // 100, min(total // 5, 2))
    sure = int(np.searchsorted(np.cumsum(counts), total - doubtful))
    rate = counts[: sure + 1][days[: sure + 1] > days[sure] - 365].sum() / 365
    usual_gap = np.median(np.diff(days[: sure + 1])) if sure else 0  # records may be dated by month or year
    longest = max(np.clip(MISSED_RECORDS / rate, SHORTEST_GAP, LONGEST_GAP), 3 * usual_gap)
    later = days[sure + 1 :][counts[sure + 1 :] >= rate / 100]  # a large source has a mistake on every day
    chain = np.append(days[sure], later)
    return int(chain[np.argmax(np.append(np.diff(chain) > longest, True))]), longest
