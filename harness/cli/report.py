from pathlib import Path
from typing import Annotated

from typer import Argument

from .messages import show


def command(run: Annotated[Path, Argument(help="A run's folder. It need not have its private/.")]) -> None:
    """Write a run's report.html and its plots again."""
    from ..api.comparison import write_report

    show(str(write_report(run)))
