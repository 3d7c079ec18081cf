"""The tables that only the page has, and the page's arrangement of the leaderboard."""

import shlex
from typing import Any

from ...analysis.table_one import HIDDEN
from ..leaderboards import number, quality_tables
from ..markup import Table
from .cast import Cast

Json = dict[str, Any]

MOST_METRICS = 8  # across a printed page


def leaderboards(dataset: Json) -> list[Table]:
    """The ranking metric comes first, and the page is wider than a terminal."""
    ranking = dataset["ranking_metric"]
    methods = [
        row | {"metrics": dict(sorted(row["metrics"].items(), key=lambda item: item[0] != ranking))}
        for row in dataset["methods"]
    ]
    tables = list(quality_tables(dataset | {"methods": methods}, brief=False))
    columns = [list(zip(table.header, *table.rows, strict=True)) for table in tables]
    names, metrics = columns[0][0], [column for table in columns for column in table[1:]]
    parts = [
        list(zip(names, *metrics[start : start + MOST_METRICS], strict=True))
        for start in range(0, len(metrics), MOST_METRICS)
    ]
    return [Table(tables[0].title, header, rows) for header, *rows in parts]


def subgroups(cast: Cast) -> Table:
    cell = "{mean:.3f} ({ci[0]:.2f}, {ci[1]:.2f})".format_map
    rows = [[member.name, *map(cell, member.subgroups.values())] for member in cast.members]
    return Table(f"{cast.metric} by sex and age (95% interval)", ["method", *cast.members[0].subgroups], rows)


def attrition(dataset: Json) -> Table:
    def count(value: int | None) -> str:
        return HIDDEN if value is None else f"{value:,}" if value else ""

    rows = [
        [step["reason"], count(step["patients"]), count(step["records"])] for step in dataset["attrition"]
    ]
    return Table("Who and what was left out", ["reason", "patients", "records"], rows)


def table_one(dataset: Json) -> Table:
    rows = [
        [
            *(row[key] for key in ("characteristic", "cases", "controls")),
            "" if row["standardised_difference"] is None else number(row["standardised_difference"], "+z.2f"),
        ]
        for row in dataset["table_one"]
    ]
    return Table(
        "Table 1: cases and controls",
        ["characteristic", "cases", "controls", "standardised difference"],
        rows,
    )


def settings(summary: Json) -> Table:
    rows = [
        [name.replace("_", " "), ", ".join(values)] for name, values in _options(summary["settings"]).items()
    ]
    rows += [[f"digest of {dataset['name']}", dataset["digest"]] for dataset in summary["datasets"]]
    return Table("Settings", ["setting", "value"], rows, (0, 1))


def command(summary: Json) -> str:
    lines = ["harness run"]
    for name, values in _options(summary["settings"]).items():
        option = f"--{name.replace('_', '-')}"
        given = values if name in ("set", "plugin") else [",".join(values)]
        lines += [option] if name == "tune" else [shlex.join([option, value]) for value in given]
    return " \\\n  ".join(lines)


def _options(settings: Json) -> dict[str, list[str]]:
    """Each option that applies, with its values as text."""
    given = settings | {
        "set": [f"{key}={value}" for key, value in settings["set"].items()],
        "tune": "yes" if settings["tune"] else None,
    }
    if settings["protocol"] != "kfold":
        given |= {"folds": None, "repeats": None}
    return {
        name: list(map(str, value if isinstance(value, list) else [value]))
        for name, value in given.items()
        if value not in (None, [])
    }
