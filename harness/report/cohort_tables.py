"""Who is in a cohort and who is not, in words and tables."""

from collections.abc import Sequence

from ..core.cohort import Attrition
from ..results.cohort import Characteristic, CohortResult, LeftOut, Size
from .markup import Table
from .numbers import count, counted, percent


def size_in_words(size: Size, several_rows: bool) -> str:
    rows = [counted(size.rows, "row")] * several_rows
    return ", ".join([counted(size.patients, "patient"), *rows, counted(size.cases, "case")])


def follow_up_in_words(cohort: CohortResult) -> list[str]:
    """The risk too."""
    sentences, unit = [], "row" if cohort.several_rows else "patient"
    if cohort.risk is not None:
        how = (
            ", weighted" + " for those lost to follow-up" * bool(cohort.follow_up) if cohort.weighted else ""
        )
        sentences.append(f"The risk is {percent(cohort.risk)}{how}.")
    if after := cohort.follow_up:
        lost, died = (
            "a hidden number" if one is None else counted(one, unit) for one in (after.lost, after.died)
        )
        days = "" if after.mean_days is None else f"{after.mean_days:,.0f} days on average; "
        # No death may mean only that the source records none.
        deaths = f", {died} {'ended in death' if cohort.several_rows else 'died'} without the outcome"
        sentences.append(f"Follow-up: {days}{lost} lost{deaths * (after.died != 0)}.")
    return sentences


def steps_of_people(steps: Sequence[LeftOut]) -> list[LeftOut]:
    """As against those that leave out records alone."""
    return [step for step in steps if step.patients != 0 or step.rows != 0]


def step_in_words(step: LeftOut) -> str:
    """Patients, and rows where those are counted apart."""
    counts = {"patient": step.patients, "row": step.rows}
    words = [
        f"{unit}s hidden" if one is None else counted(one, unit) for unit, one in counts.items() if one != 0
    ]
    return ", ".join(words)


def records_table(steps: Sequence[LeftOut]) -> Table:
    return Table(
        "Records left out", ["reason", "records"], [[step.reason, count(step.records)] for step in steps]
    )


def attrition_table(steps: Sequence[Attrition | LeftOut]) -> Table:
    units = ["patients", *["rows"] * any(step.rows != 0 for step in steps), "records"]
    cells = [[getattr(step, unit) for unit in units] for step in steps]
    rows = [
        [step.reason, *("" if number == 0 else count(number) for number in numbers)]
        for step, numbers in zip(steps, cells, strict=True)
    ]
    return Table("Who and what was left out", ["reason", *units], rows)


def characteristics_table(characteristics: Sequence[Characteristic], of: str = "cases and controls") -> Table:
    rows = [
        [row.characteristic, row.cases, row.controls, "" if gap is None else f"{gap:+z.2f}"]
        for row in characteristics
        for gap in [row.standardised_difference]
    ]
    header = ["characteristic", "cases", "controls", "standardised difference"]
    return Table(f"Table 1: {of}", header, rows, sections=[row.section for row in characteristics])
