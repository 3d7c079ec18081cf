"""`harness splits`: a run's rows, events and splits, for a method that is run elsewhere."""

from pathlib import Path
from typing import Any

from ..core.errors import BadInput
from ..engine.options import Options
from ..engine.plan import make_plan
from ..engine.request import Datasets
from ..report.splits import splits_output, write_splits


def splits(dataset: Datasets, out: str | Path, **options: Any) -> Path:
    """Writes rows.parquet, events.parquet and splits.parquet, privately. The options are those of `run`."""
    splits_output(Path(out)).check()
    task, *others = make_plan("prevalence", dataset, Options.of(options)).tasks()
    if others:
        raise BadInput("harness splits takes one dataset. Run it once for each.")
    write_splits(Path(out), task)
    return Path(out)
