from pathlib import Path
from typing import Annotated, Literal

from typer import Context, Option

from . import options
from .messages import show


def command(
    context: Context,
    experiment: options.Experiment = None,
    methods: options.Methods = "all",
    dataset: options.Datasets = None,
    set: options.Settings = None,
    seed: options.Seed = 0,
    protocol: options.Protocol = "kfold",
    folds: options.Folds = 5,
    repeats: options.Repeats = 1,
    test_dataset: options.TestDataset = None,
    by: options.By = None,
    subgroups: options.Subgroups = None,
    reference: options.Reference = None,
    metric: options.Metric = None,
    margin: options.Margin = None,
    sweep: options.Sweeps = None,
    scores: options.Scores = None,
    tune: options.Tune = False,
    trials: options.Trials = 8,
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
    arguments = options.typed(context, dict(locals()))
    from ..api.comparison import compare
    from ..core.declarations import validated
    from ..engine.experiment_file import read_experiment
    from ..report.formats import Format, render

    if arguments.pop("experiment", None) and experiment:
        arguments = read_experiment(experiment, arguments)
    form = validated("--format", Format, arguments.pop("format", format))
    comparison = compare(arguments, lambda exact: show(render(exact, form)))
    show(
        f"\nReport: {comparison.folder / 'report.html'}"
        if comparison.figures
        else f"\nSaved: {comparison.folder}",
        err=True,
    )
    return 0 if comparison.ok else 1
