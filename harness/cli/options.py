"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

Method = Annotated[str, Option(metavar="NAME", help="A method from harness list.")]
Model = Annotated[Path, Argument(help="A file from harness fit.")]
Dataset = Annotated[
    str, Option(metavar="NAME|STUDY.toml", help="A dataset from harness list, or a study file.")
]
Methods = Annotated[
    str | None,
    Option(metavar="A,B|all", help="Methods from harness list. NAME=METHOD gives one your own name."),
]
Datasets = Annotated[
    str | None,
    Option(
        metavar="NAME|STUDY.toml",
        help="Datasets from harness list or study files, with commas; or NAME=STUDY.toml.",
    ),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME.KEY=VALUE", help="A parameter of a method or a dataset. Repeatable."),
]
Plugins = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="A Python file of methods, datasets or metrics. Repeatable."),
]
Seed = Annotated[int, Option(help="Decides the sample, the splits and each method's randomness.")]
Protocol = Annotated[
    Literal["kfold", "holdout", "temporal", "external", "leave-one-out", "given"],
    Option(help="How patients are split."),
]
Folds = Annotated[int, Option(help="For kfold.")]
Repeats = Annotated[int, Option(help="Repeat kfold on fresh splits, for more power.")]
TestDataset = Annotated[str | None, Option(metavar="NAME|STUDY.toml", help="For the external protocol.")]
By = Annotated[str | None, Option(metavar="STRATUM", help="For leave-one-out: test on each value in turn.")]
Subgroups = Annotated[
    str | None, Option(metavar="STRATUM,...", help="Report on these strata too, beside sex and age.")
]
Reference = Annotated[
    str | None,
    Option(
        metavar="NAME", help="What to compare with. Default: logistic-regression, or else the first method."
    ),
]
Tune = Annotated[bool, Option("--tune", help="Search each method's grid on the tuning part.")]
Jobs = Annotated[int | None, Option(help="Worker processes. Default: one a core, as far as memory allows.")]
Debug = Annotated[bool, Option("--debug", help="Run the jobs in this process, uncached, for breakpoints.")]
Timeout = Annotated[float, Option(help="Seconds for one method on one fold.")]
Experiment = Annotated[
    Path | None,
    Argument(metavar="[EXPERIMENT.toml]", help="A file of options, which those given here amend."),
]
Metric = Annotated[
    str | None,
    Option(metavar="NAME", help="The ranking metric. Default: AUROC, or recall for several targets."),
]
Margin = Annotated[
    float | None, Option(help='Also test for "no worse": within this of the reference, or better.')
]
Sweeps = Annotated[
    list[str] | None,
    Option(metavar="NAME.KEY=A,B,C", help="A variant for each value, and a plot. Repeatable."),
]
Scores = Annotated[
    list[str] | None, Option(metavar="NAME=FILE", help="A method that was run on harness splits. Repeatable.")
]
Trials = Annotated[int, Option(help="Candidates a method, for --tune.")]


def typed(context: Context, arguments: dict[str, Any]) -> dict[str, Any]:
    """Only what was on the command line, so that the rest can come from a file."""
    sources = {name: getattr(context.get_parameter_source(name), "name", "") for name in arguments}
    return {name: value for name, value in arguments.items() if sources[name] == "COMMANDLINE"}
