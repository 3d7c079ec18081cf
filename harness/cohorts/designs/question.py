"""A study in words."""

from collections.abc import Callable, Sequence

from ...codes.names import code_name
from ...codes.spelling import normalise_code
from ...core.cohort import Question
from ...core.kinds import ADMISSION, DEATH, DISCHARGE
from ...core.lists import joined
from ..records import SourceRecords
from ..settings import FIRST_VISIT, Design, Outcome

EVENTS = {ADMISSION: "admission to hospital", DISCHARGE: "discharge from hospital", DEATH: "death"}
MOST_LISTED = 4


def listed(entries: Sequence[str], word: str = "or") -> str:
    """As "a, b or c", and cut short where they are many."""
    shown = list(dict.fromkeys(entries))
    if len(shown) > MOST_LISTED:
        shown[MOST_LISTED - 1 :] = [f"{len(shown) - MOST_LISTED + 1} more"]
    return joined(shown, word)


def question(
    title: str, records: SourceRecords, outcome: Outcome, design: Design, targets: Sequence[str]
) -> Question:
    def named(entries: Sequence[str]) -> str:
        return listed([_named(entry, records) for entry in entries])

    people = [
        _ages(design.min_age, design.max_age),
        f"with {named(outcome.among)}" if outcome.among else "",
        f"without {named(outcome.exclude)}" if outcome.exclude else "",
    ]
    return Question(
        title,
        _outcome(outcome, targets, named),
        _period(design),
        f"people {', '.join(filter(None, people))}" if any(people) else "people of all ages",
        _cutoff(design, named),
    )


def _ages(youngest: float | None, oldest: float | None) -> str:
    if oldest is None:
        return f"aged {youngest} or over" if youngest else ""
    return f"aged {youngest} to {oldest}" if youngest else f"aged {oldest} or under"


def _named(entry: str, records: SourceRecords) -> str:
    """By the published tables if they can, since the source's name for a rare code is one patient's cell."""
    code = normalise_code(entry)
    name = code_name(code) or records.events.names.get(code)
    return EVENTS.get(code) or (f"{name} ({entry})" if name else entry)


def _outcome(outcome: Outcome, targets: Sequence[str], named: Callable[[Sequence[str]], str]) -> str:
    if outcome.codes:
        happens = outcome.recurrent or all(normalise_code(entry) == DEATH for entry in outcome.codes)
        return f"{'' if happens else 'a first record of '}{named(outcome.codes)}"
    if list(targets) == ["outcome"]:
        return "the given label"
    if len(targets) == 1:
        return targets[0]
    return f"which of {len(targets)} {'' if outcome.recurrent else 'new '}outcomes occur"


def _period(design: Design) -> str:
    gap, horizon = design.gap_days, design.horizon_days
    if design.kind == "next-disease":
        return "at the last visit"
    if design.kind == "case-control":
        return f"{gap + 1:,} days later" if gap else "on the next day"
    if horizon is None:
        return ""
    return (
        f"from day {gap + 1:,} to day {gap + horizon:,}"
        if gap
        else f"within {horizon:,} day{'s' * (horizon > 1)}"
    )


def _cutoff(design: Design, named: Callable[[Sequence[str]], str]) -> str:
    before = f"{design.gap_days + 1:,} days before" if design.gap_days else "the day before"
    if codes := design.entry.codes:
        record = "" if set(map(normalise_code, codes)) <= set(EVENTS) else "record of "
        return f"{'each' if design.entry.each else 'the first'} {record}{named(codes)}"
    if design.kind == "landmark":
        return "the first visit" if design.date == FIRST_VISIT else listed(list(map(str, design.days)), "and")
    return {
        "case-control": f"{before} a case's onset",
        "next-disease": f"{before} that visit",
        "given": "the given cut-offs",
    }[design.kind]
