"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Method = Annotated[str, Option(metavar="NAME", help="A method from harness list.")]
Dataset = Annotated[
    str, Option(metavar="NAME|STUDY.toml", help="A dataset from harness list, or a study file.")
]
Methods = Annotated[str | None, Option(metavar="A,B|all", help="Methods from harness list.")]
Datasets = Annotated[
    str | None,
    Option(metavar="NAME|STUDY.toml", help="Datasets from harness list or study files, with commas."),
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
    Literal["kfold", "holdout", "temporal", "external"], Option(help="How patients are split.")
]
Folds = Annotated[int, Option(help="For kfold.")]
Repeats = Annotated[int, Option(help="Repeat kfold on fresh splits, for more power.")]
TestDataset = Annotated[str | None, Option(metavar="NAME|STUDY.toml", help="For the external protocol.")]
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
