from pathlib import Path
from typing import Annotated

from typer import Option

from . import options
from .messages import show


def command(
    dataset: options.Dataset,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write. It is as private as the data.")],
    set: options.Settings = None,
    seed: options.Seed = 0,
    protocol: options.Protocol = "kfold",
    folds: options.Folds = 5,
    repeats: options.Repeats = 1,
    test_dataset: options.TestDataset = None,
    by: options.By = None,
    plugin: options.Plugins = None,
) -> None:
    """Write a run's rows, events and splits, for a method that is run elsewhere."""
    arguments = dict(locals())
    from ..api.splitting import splits

    show(f"Wrote rows.parquet, events.parquet and splits.parquet in {splits(**arguments)}")
