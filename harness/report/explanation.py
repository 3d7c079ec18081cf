"""An explanation in words and tables, and its folder."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, Literal

from ..analysis.disclosure import published
from ..results.explanation import CodeLoss, Explained, Loss, Tables
from ..results.summary import HIDDEN
from ..store.outputs import PRIVATE, Output
from . import markup
from .leaderboards import title
from .markup import Block, Heading, Table
from .numbers import interval, label, number

ExplanationFormat = Literal["table", "json", "markdown"]

SUMMARY, PAGE = "explanation.json", "explanation.md"
EXACT, LEARNT = f"{PRIVATE}/{SUMMARY}", f"{PRIVATE}/learnt.md"
PRINTED_TABLES, PRINTED_ROWS = 3, 10
PARTS = {  # what is taken out, and the columns that name it
    "codes": ("a code", ["code", "name", "direction"]),
    "groups": ("a group of codes", ["group", "name", "direction"]),
    "demographics": ("age or sex", ["fact"]),
    "periods": ("a period before the cut-off", ["period"]),
}


def render_explanation(explained: Explained, form: ExplanationFormat, decimals: int = 4) -> str:
    """The method's own tables may describe single patients, so they are shown only for simulated ones."""
    shown = explained if explained.simulated else explained.but(tables=None)
    if form == "json":
        return shown.text()
    parts = [
        *_blocks(shown, f"+.{decimals}f"),
        *islice(_learnt(shown.tables or {}, PRINTED_ROWS), PRINTED_TABLES),
    ]
    if explained.tables:
        parts.append(f"The method's own tables, in full: {Path(explained.folder, LEARNT)}")
    return (markup.terminal if form == "table" else markup.markdown)(parts)


def explanation_output(folder: Path) -> Output:
    return Output(
        "from harness explain", folder, [SUMMARY, PAGE, EXACT, LEARNT], Explained.is_at(folder / SUMMARY)
    )


def write_explanation(explained: Explained) -> None:
    folder, shown = Path(explained.folder), published(explained)
    with explanation_output(folder).writing() as files:
        files.write(folder / SUMMARY, render_explanation(shown, "json") + "\n")
        files.write(folder / PAGE, render_explanation(shown, "markdown", 4 if shown.simulated else 3) + "\n")
        files.write(folder / EXACT, render_explanation(explained, "json") + "\n", private=True)
        if explained.tables:
            text = markup.markdown([_heading(explained), *_learnt(explained.tables)])
            files.write(folder / LEARNT, text + "\n", private=True)


def _heading(explained: Explained) -> Heading:
    return Heading(f"{explained.method} on {title(explained.dataset, explained.simulated)}")


def _blocks(explained: Explained, form: str) -> Iterator[Block]:
    metric = label(explained.metric)
    yield _heading(explained)
    if explained.hidden:
        yield f"The held-out patients include 1 to 10 cases or controls, so the figures are only in {EXACT}."
        return
    yield (
        f"{metric} is {number(explained.intact)} on {'a sample of ' * explained.sampled}a held-out "
        f"fifth of the patients; seed {explained.seed}. A loss is what {metric} falls by when one thing is "
        "taken out of their histories. It shows what the model relies on, not what causes the disease. "
        "The direction is what having it does to the model's risk."
        + ("" if explained.simulated else " Codes and groups that 1 to 10 patients have are left out.")
    )
    for part, (what, names) in PARTS.items():
        if losses := getattr(explained, part):
            rows = [_loss_row(loss, names, form) for loss in losses]
            yield Table(
                f"{metric} lost without {what}", [*names, "loss", "95% interval"], rows, range(len(names))
            )
        else:
            yield f"Taking out {what} changes no score, or there is none to show."
    if explained.codes:
        names = ["code", "target"] if explained.targets > 1 else ["code"]
        yield Table(
            f"Odds ratios in the whole cohort, {'within matched sets' if explained.matched_sets else 'unadjusted'}"
            + ", weighted" * explained.weighted,
            [*names, "cases with it", "controls with it", "odds ratio", "95% interval"],
            [
                [*(getattr(row, name) or HIDDEN for name in names), *_odds_cells(row)]
                for row in explained.codes
            ],
            range(len(names)),
        )
    yield from (f"Note: {note}" for note in explained.notes)


def _loss_row(loss: Loss, names: Sequence[str], form: str) -> list[str]:
    cells = [getattr(loss, name) or "" for name in names]
    return [*cells, number(loss.loss, form), _interval(loss.loss_low, loss.loss_high, form)]


def _odds_cells(row: CodeLoss) -> list[str]:
    if row.cases is None:
        return [HIDDEN] * 3 + [""]
    ratio = number(row.odds_ratio, ".2f"), _interval(row.odds_ratio_low, row.odds_ratio_high, ".2f")
    return [f"{row.cases:,}", f"{row.controls:,}", *ratio]


def _interval(low: float | None, high: float | None, form: str) -> str:
    return interval(None if low is None or high is None else (low, high), form)


def _learnt(tables: Tables, most_rows: int | None = None) -> Iterator[Table]:
    def cell(value: Any) -> str:
        return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

    for name, columns in tables.items():
        if rows := [list(map(cell, row)) for row in islice(zip_longest(*columns.values()), most_rows)]:
            text = [index for index, values in enumerate(columns.values()) if str in map(type, values)]
            yield Table(f"Learnt: {name}", list(columns), rows, text or (0,))
