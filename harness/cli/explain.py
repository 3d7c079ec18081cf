from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from . import options
from .messages import show


def command(
    method: options.Method,
    dataset: options.Dataset,
    set: options.Settings = None,
    seed: options.Seed = 0,
    plugin: options.Plugins = None,
    out: Annotated[
        Path | None, Option(help="The folder to write. Default: a new one in results/runs.")
    ] = None,
    top: Annotated[int, Option(help="How many codes, and how many groups, to show.")] = 15,
    format: Annotated[Literal["table", "json", "markdown"], Option(help="What to print.")] = "table",
) -> None:
    """Show which codes and periods a method relies on."""
    from ..api.explaining import explain
    from ..report.explanation import PAGE, render_explanation

    explained = explain(method, dataset, set=set, seed=seed, plugin=plugin, out=out, top=top)
    show(render_explanation(explained.exact, format))
    show(f"\nSaved: {explained.folder / PAGE}", err=True)
