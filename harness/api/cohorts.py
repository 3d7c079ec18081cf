"""The cohort of a study file."""

from pathlib import Path

from ..cohorts.designs import build_cohort, given
from ..cohorts.study import read_study
from ..core.cohort import Cohort
from ..core.errors import BadInput
from ..engine.private import check_replaceable, private_file
from .options import check_seed


def cohort(study: str | Path, seed: int = 0, export: str | Path | None = None) -> Cohort:
    """Builds a study's cohort. The seed draws the controls of a case-control design.

    `export` names a CSV file, readable by its owner alone, that a `given` design reads back as the same cohort.
    """
    check_seed(seed)
    if export is not None:
        _check_export(Path(export))
    built = build_cohort(read_study(study), seed)
    if export is not None:
        with private_file(Path(export)) as scratch:
            given.write(built, scratch)
    return built


def _check_export(path: Path) -> None:
    """An export may replace an earlier one, but never a file of records."""
    if path.suffix.lower() != ".csv":
        raise BadInput(f"An export is a CSV file, so {path.name} must end in .csv.")
    check_replaceable(path, b"patient,cutoff,label,set,age,sex,events", "an export")
