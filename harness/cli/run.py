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
    format: Annotated[
        Literal["table", "json", "csv", "markdown", "latex"], Option(help="What to print.")
    ] = "table",
) -> int:
    """Compare methods on the same patients and splits."""
    arguments = dict(locals())
    from ..api.comparison import run
    from ..report.formats import render
    from ..report.run_folder import typed

    del arguments["format"]
    comparison = run(**arguments | {"dataset": dataset or ""})
    show(render(typed(comparison.summary), format))
    show(f"\nReport: {comparison.folder / 'report.html'}", err=True)
    return 0 if comparison.ok else 1
