from pathlib import Path
from typing import Annotated

from typer import Option

from . import options
from .messages import show


def command(
    method: options.Method,
    dataset: options.Dataset,
    out: Annotated[Path, Option(metavar="MODEL", help="The file to write. It is as private as the data.")],
    set: options.Settings = None,
    seed: options.Seed = 0,
    tune: options.Tune = False,
    plugin: options.Plugins = None,
) -> None:
    """Train one method on a whole cohort and save it."""
    from ..api.models import fit

    model = fit(method, dataset, out, set=set, seed=seed, tune=tune, plugin=plugin)
    for note in model.notes:
        show(f"note: {note}", err=True)
    show(f"Saved {model.method}{', trained on simulated data,' if model.simulated else ''} as {out}")
