"""Which counts of real patients may be shown: none from 1 to 10, and none from which such a count follows."""

import math
from collections.abc import Iterable, Sequence

SMALL = 10


def is_small(*counts: float) -> bool:
    """Whether any is. A tie can make a count fractional."""
    return any(1 <= math.ceil(count - 1e-6) <= SMALL for count in counts)


def publishable_parts(counts: Sequence[int]) -> list[int | None]:
    """The parts of a total that may be known. None is a hidden count, which need not be small.

    Subtraction gives the sum of the hidden parts, so the next smallest are hidden too until that sum is
    not small and does not fix any of them.
    """
    shown = [None if is_small(count) else count for count in counts]
    for index in sorted(range(len(counts)), key=counts.__getitem__):
        hidden = [count for count, value in zip(counts, shown, strict=True) if value is None]
        if hidden and shown[index] and (sum(hidden) <= SMALL or set(hidden) in ({1}, {SMALL})):
            shown[index] = None
    return shown


def publishable_steps(series: Sequence[Sequence[float]], wanted: Iterable[int]) -> set[int]:
    """Places in rising series of counts, taken in turn, that are no small step from the ends or each other."""
    shown = {0, -1}
    for place in wanted:
        if not is_small(*(abs(counts[place] - counts[other]) for counts in series for other in shown)):
            shown.add(place)
    return shown
