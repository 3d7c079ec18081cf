"""harness cohort"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from .messages import show

if TYPE_CHECKING:
    from ..core.cohort import Cohort


def command(
    study: Annotated[Path, typer.Argument(help="A study file.", metavar="STUDY")],
    seed: Annotated[int, typer.Option(help="Draws the controls of a case-control design.")] = 0,
    export: Annotated[
        Path | None, typer.Option(help="Write one row a patient to this private file.", metavar="FILE.csv")
    ] = None,
    format: Annotated[Literal["table", "json"], typer.Option(help="How to print the summary.")] = "table",
) -> None:
    """Build a study's cohort, and show who was left out and Table 1."""
    from ..api.cohorts import cohort

    summary = _summary(cohort(study, seed, export))
    show(json.dumps(summary, indent=2) if format == "json" else _text(study.stem, summary))


def _summary(cohort: "Cohort") -> dict[str, Any]:
    from ..analysis.table_one import table_one

    histories, cases = cohort.labelled.histories, int(cohort.labelled.cases.any(axis=1).sum())
    return {
        "format": 1,
        "simulated": cohort.simulated,
        "patients": len(cohort),
        "cases": cases,
        "controls": len(cohort) - cases,
        "targets": len(cohort.labelled.targets),
        "events": len(histories.code),
        "codes": len(histories.codes),
        "attrition": [asdict(step) for step in cohort.attrition],
        "table_one": table_one(cohort),
        "notes": list(cohort.notes),
    }


def _text(name: str, summary: dict[str, Any]) -> str:
    from tabulate import tabulate

    def table(rows: list[list[str]], *headers: str) -> str:
        return tabulate(
            rows, headers, disable_numparse=True, colalign=["left"] + ["right"] * (len(headers) - 1)
        )

    sizes = ["patients", "cases", "controls", "events", "codes", *["targets"] * (summary["targets"] > 1)]
    title = f"{name}{' (simulated)' * summary['simulated']}: "
    parts = [title + ", ".join(f"{summary[size]:,} {size}" for size in sizes)]
    if attrition := [
        [step["reason"], *(f"{step[unit]:,}" if step[unit] else "" for unit in ("patients", "records"))]
        for step in summary["attrition"]
    ]:
        parts.append(table(attrition, "Left out", "Patients", "Records"))
    rows = [
        [*cells, "" if difference is None else f"{difference:.2f}"]
        for *cells, difference in map(dict.values, summary["table_one"])
    ]
    parts.append(table(rows, "Table 1", "Cases", "Controls", "Standardised difference"))
    return "\n\n".join([*parts, *(f"Note: {note}" for note in summary["notes"])])
