"""An explanation in words and tables, and its folder."""

import json
import math
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, Literal

from ..engine.private import private_file
from . import markup
from .leaderboards import interval, label, number, title
from .markup import Block, Heading, Table
from .run_folder import PRIVATE, check_own, read_versioned

Json = dict[str, Any]
Tables = dict[str, dict[str, list[Any]]]
Format = Literal["table", "json", "markdown"]

FORMAT = 1
SUMMARY, PAGE = "explanation.json", "explanation.md"
LEARNT = PRIVATE / "learnt.md"
PRINTED_TABLES, PRINTED_ROWS = 3, 10

LOSS = ["loss", "loss_low", "loss_high"]
ODDS = ["cases", "controls", "odds_ratio", "odds_ratio_low", "odds_ratio_high"]
COLUMNS = {
    "codes": ["code", "name", *LOSS, "target", *ODDS],
    "groups": ["group", "name", *LOSS],
    "demographics": ["fact", *LOSS],
    "periods": ["period", *LOSS],
}
TAKEN_OUT = {
    "codes": "a code",
    "groups": "a group of codes",
    "demographics": "age or sex",
    "periods": "a period before the cut-off",
}


def render(summary: Json, learnt: Tables, form: Format) -> str:
    """The method's own tables may describe single patients, so they are shown only for simulated ones."""
    shown = learnt if summary["simulated"] else {}
    if form == "json":
        return json.dumps(summary | {"tables": _finite(shown) if shown else None}, indent=1, allow_nan=False)
    parts = [*_blocks(summary), *islice(_learnt_tables(shown, PRINTED_ROWS), PRINTED_TABLES)]
    if learnt:
        parts.append(f"The method's own tables, in full: {Path(summary['folder'], LEARNT)}")
    return (markup.terminal if form == "table" else markup.markdown)(parts)


def check_free(out: str | Path | None) -> None:
    def read(folder: Path) -> object:
        return read_versioned(folder / SUMMARY, FORMAT, "an explanation", *COLUMNS)

    check_own(out, (SUMMARY, PAGE, LEARNT), read, "harness explain did not write")


def write(folder: Path, summary: Json, learnt: Tables) -> None:
    (folder / SUMMARY).write_text(render(summary, learnt, "json") + "\n", "utf-8")
    (folder / PAGE).write_text(render(summary, learnt, "markdown") + "\n", "utf-8")
    (folder / LEARNT).unlink(missing_ok=True)
    if learnt:
        with private_file(folder / LEARNT) as path:
            path.write_text(markup.markdown([_heading(summary), *_learnt_tables(learnt)]) + "\n", "utf-8")


def _heading(summary: Json) -> Heading:
    return Heading(f"{summary['method']} on {title(summary['dataset'], summary['simulated'])}")


def _blocks(summary: Json) -> Iterator[Block]:
    metric = label(summary["metric"])
    yield _heading(summary)
    yield (
        f"{metric} is {number(summary['intact'])} on {'a sample of ' if summary['sampled'] else ''}a held-out "
        f"fifth of the patients; seed {summary['seed']}. A loss is what {metric} falls by when one thing is "
        "taken out of their histories. It shows what the model relies on, not what causes the disease."
        + ("" if summary["simulated"] else " Codes and groups that 1 to 10 patients have are left out.")
    )
    for part, what in TAKEN_OUT.items():
        if not summary[part]:
            yield f"Taking out {what} changes no score, or there is none to show."
            continue
        names = COLUMNS[part][: COLUMNS[part].index("loss")]
        rows = [
            [
                *(row[name] or "" for name in names),
                number(row["loss"], "+.4f"),
                _interval(row, "loss", "+.4f"),
            ]
            for row in summary[part]
        ]
        yield Table(
            f"{metric} lost without {what}", [*names, "loss", "95% interval"], rows, range(len(names))
        )
    if summary["codes"]:
        yield _odds_table(summary)
    yield from (f"Note: {note}" for note in summary["notes"])


def _odds_table(summary: Json) -> Table:
    def figures(row: Json) -> list[str]:
        if row["cases"] is None:
            return ["hidden"] * 3 + [""]
        ratio = number(row["odds_ratio"], ".2f"), _interval(row, "odds_ratio", ".2f")
        return [f"{row['cases']:,}", f"{row['controls']:,}", *ratio]

    names = ["code", "target"] if summary["targets"] > 1 else ["code"]
    return Table(
        f"Odds ratios in the whole cohort, {'within matched sets' if summary['matched_sets'] else 'unadjusted'}",
        [*names, "cases with it", "controls with it", "odds ratio", "95% interval"],
        [[*(row[name] for name in names), *figures(row)] for row in summary["codes"]],
        range(len(names)),
    )


def _interval(row: Json, name: str, form: str) -> str:
    return interval(None if row[f"{name}_low"] is None else [row[f"{name}_low"], row[f"{name}_high"]], form)


def _learnt_tables(learnt: Tables, most_rows: int | None = None) -> Iterator[Table]:
    def cell(value: Any) -> str:
        return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

    for name, columns in learnt.items():
        if rows := [list(map(cell, row)) for row in islice(zip_longest(*columns.values()), most_rows)]:
            text = [index for index, values in enumerate(columns.values()) if str in map(type, values)]
            yield Table(f"Learnt: {name}", list(columns), rows, text or (0,))


def _finite(learnt: Tables) -> Tables:
    def finite(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return {
        name: {column: list(map(finite, values)) for column, values in columns.items()}
        for name, columns in learnt.items()
    }
