"""`harness cohort`, and any dataset as a `Cohort`."""

from pathlib import Path
from typing import Any

from ..core.cohort import Cohort
from ..core.declarations import validated
from ..core.errors import BadInput
from ..core.options import Seed
from ..store.outputs import Output, starts_with


def cohort(study: str | Path, seed: int = 0, export: str | Path | None = None) -> Cohort:
    """Builds a study's cohort. The seed draws the controls of a case-control design.

    `export` names a CSV file, readable by its owner alone, that a `given` design reads back as the same cohort.
    """
    from ..cohorts.designs import build_cohort, given  # DuckDB is slow to import
    from ..cohorts.study import read_study

    seed, output = validated("--seed", Seed, seed), None if export is None else _export(Path(export))
    built = build_cohort(read_study(study), seed)
    if output and export:
        with output.writing() as files:
            given.write(built, files.path(Path(export), private=True))
    return built


def load_dataset(dataset: str | Path, seed: int = 0, **parameters: Any) -> Cohort:
    """A registered dataset with its parameters, or a study file with other values for its [design]."""
    from ..engine.datasets import load_cohort
    from ..engine.registry import load_registry

    return load_cohort(load_registry(), dataset, validated("--seed", Seed, seed), parameters)


def _export(path: Path) -> Output:
    if path.suffix.lower() != ".csv":
        raise BadInput(f"An export is a CSV file, so {path.name} must end in .csv.")
    header = b"patient,cutoff,label,set,age,sex,events"
    return Output.file(
        "an export", path, starts_with(header + b"\n", header + b",label:", header + b',"label:')
    ).check()
