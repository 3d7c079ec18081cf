from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from . import options
from .messages import show


def command(
    model: options.Model,
    dataset: options.Dataset,
    set: options.Settings = None,
    seed: options.Seed = 0,
    subgroups: Annotated[
        str | None, Option(metavar="STRATUM,...", help="Strata to report on, beside sex and age.")
    ] = None,
    plugin: options.Plugins = None,
    out: Annotated[Path | None, Option(help="The run's folder. Default: a new one in results/runs.")] = None,
    format: Annotated[
        Literal["table", "json", "csv", "markdown", "latex"], Option(help="What to print.")
    ] = "table",
) -> None:
    """Test a saved model, untouched, on new labelled data."""
    from ..api.validation import validate
    from ..report.formats import render

    result = validate(model, dataset, set=set, seed=seed, subgroups=subgroups, plugin=plugin, out=out)
    show(render(result.exact, format))
    show(f"\nReport: {result.folder / 'report.html'}", err=True)
