from pathlib import Path
from typing import Annotated

from typer import Option

from . import options
from .messages import show


def command(
    model: options.Model,
    dataset: Annotated[str, Option(metavar="STUDY.toml", help="A study file; only its source is read.")],
    date: Annotated[str, Option(metavar="DAY", help="The cut-off, like 2008-12-31.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="The file to write: one row a patient and target.")],
    everybody: Annotated[
        bool, Option("--everybody", help="Score all who are under observation, whatever the study's rules.")
    ] = False,
    reasons: Annotated[
        int, Option(metavar="N", help="Add each patient's N codes that move the score most.")
    ] = 0,
    plugin: options.Plugins = None,
) -> None:
    """Score the people whom a saved model's study would have taken on a day."""
    from ..api.models import predict

    scored = predict(model, dataset, date, out, everybody=everybody, reasons=reasons, plugin=plugin)
    if "probability" not in scored:
        show(
            "note: no probabilities, since the model was trained at a sampled ratio of cases to controls",
            err=True,
        )
    show(f"Scored {scored['patient'].nunique():,} patients into {out}")
    if left_out := scored.attrs["left_out"]:
        show(f"Left out {sum(left_out.values()):,}:")
        for reason, patients in left_out.items():
            show(f"{patients:>10,}  {reason}")
