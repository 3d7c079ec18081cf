"""`harness cohort`, and any dataset as a `Cohort`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.cohort import Cohort
from ..core.declarations import validated
from ..core.errors import BadInput
from ..core.options import Seed
from ..store.outputs import Output, starts_with

if TYPE_CHECKING:
    from ..engine.datasets import DatasetSpec
    from ..engine.parameters import Settings
    from ..engine.plugin_files import Plugins


def cohort(
    study: "DatasetSpec",
    seed: int = 0,
    export: str | Path | None = None,
    *,
    set: "Settings" = None,
    plugin: "Plugins" = None,
) -> Cohort:
    """The cohort of a study, as a file or a dict, or of a dataset from `harness list`.

    The seed draws the controls of a case-control design. `set` is as for `run`, but a key needs no name before it.
    `export` names a CSV file, readable by its owner alone, that a `given` design reads back as the same cohort.
    """
    from ..cohorts import cohort_file  # DuckDB is slow to import
    from ..engine.datasets import checked_spec, load_cohort, name_of
    from ..engine.parameters import flat_settings, settings_by_name
    from ..engine.plugin_files import read_plugin_files
    from ..engine.registry import load_registry

    seed, output = validated("--seed", Seed, seed), None if export is None else _export(Path(export))
    name = name_of(study := checked_spec(registry := load_registry(read_plugin_files(plugin)), study))
    settings = {key if "." in key else f"{name}.{key}": value for key, value in flat_settings(set).items()}
    built = load_cohort(registry, study, seed, settings_by_name(settings, [name])[name])
    if output and export:
        with output.writing() as files:
            cohort_file.write(built, files.path(Path(export), private=True))
    return built


def load_dataset(dataset: "DatasetSpec", seed: int = 0, **parameters: Any) -> Cohort:
    """A registered dataset with its parameters, or a study with other values for its [design] and [outcome]."""
    from ..engine.datasets import load_cohort
    from ..engine.registry import load_registry

    return load_cohort(load_registry(), dataset, validated("--seed", Seed, seed), parameters)


def _export(path: Path) -> Output:
    if path.suffix.lower() != ".csv":
        raise BadInput(f"An export is a CSV file, so {path.name} must end in .csv.")
    header = b"patient,cutoff,label,set,age,sex,events"
    ends = (b"\n", b",label:", b',"label:', b",weight\n", b",split\n", b",weight,split\n")
    return Output.file("an export", path, starts_with(*(header + end for end in ends))).check()
