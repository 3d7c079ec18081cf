from pathlib import Path
from typing import Annotated, Literal

import typer

from .messages import show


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
    from ..report.cohort import render_cohort

    show(render_cohort(study.stem, cohort(study, seed, export), format))
