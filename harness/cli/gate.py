from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option

from . import options
from .messages import show


def command(
    context: Context,
    baseline: Annotated[Path, Argument(metavar="BASELINE.json")],
    experiment: options.Experiment = None,
    update: Annotated[
        bool, Option("--update", help="Write the baseline from a run with these options.")
    ] = False,
    methods: options.Methods = None,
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
    no_cache: Annotated[bool, Option("--no-cache", hidden=True)] = False,  # as for run; the gate never caches
    limit: Annotated[
        list[str] | None, Option(metavar="NAME=LIMIT", help="Such as brier=0.01 or memory=1.5x. Repeatable.")
    ] = None,
    max_drop: Annotated[float, Option(help="How much worse the ranking metric may get.")] = 0.02,
    max_rise: Annotated[float, Option(help="How much better it may get; more is usually a leak.")] = 0.05,
    max_slowdown: Annotated[float, Option(help="The factor in runtime that fails, twice in a row.")] = 2.0,
    min_seconds: Annotated[float, Option(help="Growth in runtime, over all folds, that never fails.")] = 0.5,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    format: Annotated[Literal["table", "markdown", "json"], Option(help="What to print.")] = "table",
) -> int:
    """Repeat a baseline's run, and fail if quality or runtime has regressed."""
    arguments = options.typed(context, dict(locals()))
    from ..api.gating import gate
    from ..report.gate import render_gate

    arguments.pop("format", None)
    verdict = gate(**arguments)
    shown = verdict.published if format == "markdown" else verdict.exact  # Markdown gets posted
    show(render_gate(shown, format))
    return 0 if verdict.passed else 1
