from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from . import options
from .messages import show


def command(
    dataset: Annotated[str, Argument(help="A simulated dataset from harness list.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write. No file in it is replaced.")],
    patients: Annotated[int, Option(help="People in all; about 1 in 30 gets the outcome.")] = 10_000,
    format: Annotated[Literal["csv", "parquet"], Option(help="Of the tables.")] = "csv",
    seed: options.Seed = 0,
    set: options.Settings = None,
) -> None:
    """Write simulated records and their study file."""
    from ..api.synthesis import synth

    show(str(synth(dataset, out, patients=patients, format=format, seed=seed, set=set)))
