from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options
from .messages import show


def command(
    model: Annotated[Path, Argument(help="A file from harness fit.")],
    dataset: Annotated[str, Option(metavar="STUDY.toml", help="A study file; only its source is read.")],
    date: Annotated[str, Option(metavar="DAY", help="The cut-off, like 2008-12-31.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="The file to write: one row a patient and target.")],
    plugin: options.Plugins = None,
) -> None:
    """Score everybody who is under observation on a day."""
    from ..api.models import predict

    scored = predict(model, dataset, date, out, plugin=plugin)
    if "probability" not in scored:
        show(
            "note: no probabilities, since the model was trained at a sampled ratio of cases to controls",
            err=True,
        )
    show(f"Scored {scored['patient'].nunique():,} patients into {out}")
