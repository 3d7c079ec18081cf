from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from . import options
from .messages import show


def command(
    methods: options.Methods = "all",
    dataset: options.Datasets = None,
    set: options.Settings = None,
    seed: options.Seed = 0,
    protocol: options.Protocol = "kfold",
    folds: options.Folds = 5,
    repeats: options.Repeats = 1,
    test_dataset: options.TestDataset = None,
    reference: options.Reference = None,
    tune: options.Tune = False,
    plugin: options.Plugins = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = 3600,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
    ] = None,
    out: Annotated[Path | None, Option(help="The run's folder. Default: a new one in results/runs.")] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")] = False,
    debug: options.Debug = False,
    format: Annotated[
        Literal["table", "json", "csv", "markdown", "latex"], Option(help="What to print.")
    ] = "table",
) -> int:
    """Compare methods on the same patients and splits."""
    arguments = dict(locals())
    from ..api.comparison import compare
    from ..engine.options import Options
    from ..report.formats import render

    given = {name: value for name, value in arguments.items() if name not in ("methods", "dataset", "format")}
    comparison = compare(
        methods or "", dataset or "", Options.of(given), lambda exact: show(render(exact, format))
    )
    show(f"\nReport: {comparison.folder / 'report.html'}", err=True)
    return 0 if comparison.ok else 1
