"""`harness synth`: simulated records, and the study file that reads them."""

import shutil
from pathlib import Path
from typing import get_args

from ..core.errors import BadInput, suggest
from ..engine.parameters import Settings, checked, settings_by_name
from ..engine.registry import load_registry
from ..simulator import Scenario, export
from ..simulator.cohorts import checked_settings
from ..simulator.records import draw_records, typical_events
from ..store.outputs import Output
from ..store.staging import nearest_existing, real

STUDY = "study.toml"
CONTROLS = 29  # far fewer than in life, so that a small population holds enough cases
BYTES_PER_EVENT = {"csv": 25, "parquet": 4}  # roughly


def synth(
    dataset: str,
    out: str | Path,
    *,
    patients: int = 10_000,
    format: export.FileFormat = "csv",
    seed: int = 0,
    set: Settings = None,
) -> Path:
    """Writes a population's dated records into `out`, and returns the path of their study file.

    `dataset` is one whose module has a `SCENARIO`. `set` takes its `signal`, and `controls`: how many people
    never get the outcome for each one who does. No existing file is replaced.
    """
    scenario, folder = _scenario(dataset), Path(out)
    if format not in get_args(export.FileFormat):
        raise BadInput(f'There is no format "{format}". {suggest(format, get_args(export.FileFormat))}')

    given = settings_by_name(set, [dataset])[dataset]
    patients = given.pop("patients", patients)  # records may be of more patients than a cohort
    given = checked(dataset, load_registry().dataset(dataset).load, given)
    signal, controls = given.pop("signal", 1), given.pop("controls", CONTROLS)
    if given:
        raise BadInput(f"Only patients, signal and controls shape the records. Leave out {', '.join(given)}.")
    patients, signal, controls = checked_settings(scenario, seed, patients, signal, controls)
    paths = {table: folder / f"{table}.{format}" for table in ("patients", *export.event_tables(scenario))}
    size = patients * typical_events(scenario) * BYTES_PER_EVENT[format]
    output = Output(
        "for harness synth to replace", folder, [STUDY, *(path.name for path in paths.values())]
    ).check()
    if size > (free := shutil.disk_usage(nearest_existing(real(folder))).free):
        raise BadInput(
            f"The records would take about {size // 10**6:,} MB, and {folder} has {free // 10**6:,} MB free. "
            "Lower --patients, or use --format parquet."
        )
    with output.writing() as files:
        files.write(folder / STUDY, export.study_text(scenario, format), private=True)
        drafts = {table: files.path(path, private=True) for table, path in paths.items()}
        export.write_tables(
            draw_records(scenario, seed, patients, signal, controls), drafts, format, patients
        )
    return folder / STUDY


def _scenario(dataset: str) -> Scenario:
    scenarios = {
        name: scenario
        for name, entry in load_registry().entries["dataset"].items()
        if isinstance(scenario := getattr(entry.record.load, "__globals__", {}).get("SCENARIO"), Scenario)
    }
    if dataset not in scenarios:
        raise BadInput(f'There is no simulated dataset "{dataset}". {suggest(dataset, scenarios)}')
    return scenarios[dataset]
