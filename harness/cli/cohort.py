from pathlib import Path
from typing import Annotated, Literal

import typer

from . import options
from .messages import show


def command(
    study: Annotated[
        str, typer.Argument(help="A study file, or a dataset from harness list.", metavar="STUDY.toml|NAME")
    ],
    set: options.Settings = None,
    plugin: options.Plugins = None,
    seed: Annotated[int, typer.Option(help="Draws the controls of a case-control design.")] = 0,
    export: Annotated[
        Path | None, typer.Option(help="Write the cohort's rows to this private file.", metavar="FILE.csv")
    ] = None,
    format: Annotated[Literal["table", "json"], typer.Option(help="How to print the summary.")] = "table",
) -> None:
    """Build a study's cohort, and show who was left out and Table 1."""
    from ..api.cohorts import cohort
    from ..engine.datasets import name_of
    from ..report.cohort import render_cohort

    show(render_cohort(name_of(study), cohort(study, seed, export, set=set, plugin=plugin), format))
