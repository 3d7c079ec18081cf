from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option

from . import options
from .messages import show


def command(
    context: Context,
    baseline: Annotated[Path, Argument(metavar="BASELINE.json")],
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
    reference: options.Reference = None,
    tune: options.Tune = False,
    plugin: options.Plugins = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = 3600,
    no_cache: Annotated[bool, Option("--no-cache", hidden=True)] = False,  # as for run; the gate never caches
    max_drop: Annotated[float, Option(help="How far the ranking metric may fall.")] = 0.02,
    max_rise: Annotated[float, Option(help="How far it may rise; more is usually a leak.")] = 0.05,
    max_slowdown: Annotated[float, Option(help="The factor in runtime that fails, twice in a row.")] = 2.0,
    min_seconds: Annotated[float, Option(help="Growth in runtime, over all folds, that never fails.")] = 0.5,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    format: Annotated[Literal["table", "markdown", "json"], Option(help="What to print.")] = "table",
) -> int:
    """Repeat a baseline's run, and fail if quality or runtime has regressed."""
    arguments = dict(locals())
    from ..api.gating import gate
    from ..report.gate import render_gate

    # Only what was typed, so that the rest can come from the baseline.
    typed = [
        name for name in arguments if getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
    ]
    verdict = gate(**{name: arguments[name] for name in typed if name != "format"})
    show(
        render_gate(verdict.published if format == "markdown" else verdict.exact, format)
    )  # Markdown gets posted
    return 0 if verdict.passed else 1
