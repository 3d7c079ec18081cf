"""The options of a run, checked before any work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from ..core.errors import BadInput, suggest
from ..core.options import Seconds, Seed, check_options
from ..results.experiment import TRIALS, Protocol
from .datasets import DatasetSpec
from .parameters import Settings
from .plugin_files import Plugins

MOST_SPLITS, MOST_TRIALS, MOST_WORKERS = 10_000, 10_000, 1024


@dataclass(frozen=True)
class Options:
    """Named as on the command line; `cache=False` is `--no-cache`."""

    set: Settings = None
    defaults: Settings = None  # those of an earlier run, which give way to `set`, `sweep` and `tune`
    versions: Mapping[str, str] | None = None  # of an earlier run's plugins, to warn where they differ
    seed: Seed = 0
    protocol: Protocol = "kfold"
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Annotated[int, Field(ge=1)] = 1
    test_dataset: DatasetSpec | None = None
    by: str | None = None
    subgroups: str | Sequence[str] | None = None
    reference: str | None = None
    metric: str | None = None
    margin: Annotated[float, Field(gt=0)] | None = None
    sweep: Settings = None
    scores: Settings = None
    tune: bool = False
    trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)] = TRIALS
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
        given = dict(given)
        if "no_cache" in given:
            given["cache"] = not given.pop("no_cache")
        for name in given:
            if name not in OPTIONS:
                raise BadInput(f'There is no option "{name}". {suggest(name, OPTIONS)}')
        return cls(**given)

    def __post_init__(self) -> None:
        check_options(self)
        rules = {
            f"--folds times --repeats must be at most {MOST_SPLITS:,}": self.folds * self.repeats
            <= MOST_SPLITS,
            "--folds and --repeats apply only to --protocol kfold": (
                self.protocol == "kfold" or (self.folds, self.repeats) == (Options.folds, Options.repeats)
            ),
            "--trials applies only to --tune": self.tune or self.trials == TRIALS,
            "--protocol external and --test-dataset go together: give both": (
                (self.protocol == "external") == (self.test_dataset is not None)
            ),
            "--protocol leave-one-out and --by STRATUM go together: give both": (
                (self.protocol == "leave-one-out") == (self.by is not None)
            ),
            "--debug runs the jobs in this process, so it takes no --scheduler": not (
                self.debug and self.scheduler
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise BadInput(f"{rule}.")


OPTIONS = [field.name for field in fields(Options)]
