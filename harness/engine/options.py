"""The options of a run, checked before any work."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from ..core.errors import BadInput, suggest
from ..core.options import Seconds, Seed, check_options
from ..results.experiment import Protocol
from .datasets import DatasetSpec
from .parameters import Settings
from .plugin_files import Plugins

MOST_SPLITS, MOST_WORKERS = 10_000, 1024


@dataclass(frozen=True)
class Options:
    """Named as on the command line; `cache=False` is `--no-cache`."""

    set: Settings = None
    seed: Seed = 0
    protocol: Protocol = "kfold"
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Annotated[int, Field(ge=1)] = 1
    test_dataset: DatasetSpec | None = None
    reference: str | None = None
    tune: bool = False
    plugin: Plugins = None
    jobs: Annotated[int, Field(ge=1, le=MOST_WORKERS)] | None = None
    timeout: Seconds = 3600
    scheduler: str | None = None
    out: str | Path | None = None
    cache: bool = True
    report: bool = True
    debug: bool = False

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        known, given = [field.name for field in fields(cls)], dict(given)
        if "no_cache" in given:
            given["cache"] = not given.pop("no_cache")
        for name in given:
            if name not in known:
                raise BadInput(f'There is no option "{name}". {suggest(name, known)}')
        return cls(**given)

    def __post_init__(self) -> None:
        check_options(self)
        rules = {
            f"--folds times --repeats must be at most {MOST_SPLITS:,}": self.folds * self.repeats
            <= MOST_SPLITS,
            "--folds and --repeats apply only to --protocol kfold": (
                self.protocol == "kfold" or (self.folds, self.repeats) == (Options.folds, Options.repeats)
            ),
            "--protocol external and --test-dataset go together: give both": (
                (self.protocol == "external") == (self.test_dataset is not None)
            ),
            "--debug runs the jobs in this process, so it takes no --scheduler": not (
                self.debug and self.scheduler
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise BadInput(f"{rule}.")
