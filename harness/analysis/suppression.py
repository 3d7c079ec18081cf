"""Small counts of real patients stay out of whatever is shared."""

from collections.abc import Sequence
from typing import Any

from ..core.cohort import Cohort

SMALL = 10


def publishable(count: int, simulated: bool) -> int | None:
    """The count, or None for 1 to 10 real patients."""
    return None if not simulated and 1 <= count <= SMALL else int(count)


def publishable_parts(counts: Sequence[int], simulated: bool) -> list[int | None]:
    """The parts of a total that may be known. None is a hidden count, which need not be small.

    Subtraction gives the sum of the hidden parts, so the next smallest are hidden too until that sum is
    not small and does not fix any of them.
    """
    shown = [publishable(count, simulated) for count in counts]
    for index in sorted(range(len(counts)), key=counts.__getitem__):
        hidden = [count for count, value in zip(counts, shown, strict=True) if value is None]
        if hidden and shown[index] and (sum(hidden) <= SMALL or set(hidden) in ({1}, {SMALL})):
            shown[index] = None
    return shown


def published_attrition(cohort: Cohort) -> list[dict[str, Any]]:
    """`reason`, `patients` and `records` for each step. Few records mean few patients, so both are hidden."""
    patients = publishable_parts([step.patients for step in cohort.attrition], cohort.simulated)
    records = publishable_parts([step.records for step in cohort.attrition], cohort.simulated)
    return [
        {"reason": step.reason, "patients": people, "records": rows}
        for step, people, rows in zip(cohort.attrition, patients, records, strict=True)
    ]
