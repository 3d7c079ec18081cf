"""The options of a run, checked before any work."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from ..core.errors import BadInput, suggest
from ..engine.parameters import Settings
from ..engine.splits import Protocol
from .datasets import Source

Plugins = str | Path | Sequence[str | Path] | None

MOST_SPLITS = 10_000
SEEDS = 2**31 - 1  # what every library takes


@dataclass(frozen=True)
class Options:
    """Named as on the command line; `cache=False` is `--no-cache`."""

    set: Settings = None
    seed: int = 0
    protocol: Protocol = "kfold"
    folds: int = 5
    repeats: int = 1
    test_dataset: Source | None = None
    reference: str | None = None
    tune: bool = False
    plugin: Plugins = None
    jobs: int | None = None  # default: one a core, as far as memory allows
    timeout: float = 3600
    scheduler: str | None = None
    out: str | Path | None = None
    cache: bool = True
    report: bool = True

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        if "no_cache" in given:
            given = {**given, "cache": not given["no_cache"]}
            del given["no_cache"]
        for name in given:
            if name not in known:
                raise BadInput(f'There is no option "{name}". {suggest(name, known)}')
        return cls(**given)

    def __post_init__(self) -> None:
        check_seed(self.seed)
        rules = {
            "--folds must be 2 or more": self.folds >= 2,
            "--repeats must be 1 or more": self.repeats >= 1,
            f"--folds times --repeats must be at most {MOST_SPLITS:,}": self.folds * self.repeats
            <= MOST_SPLITS,
            "--jobs must be 1 or more": self.jobs is None or self.jobs >= 1,
            "--timeout must be above 0 seconds": self.timeout > 0,
            "--folds and --repeats apply only to --protocol kfold": (
                self.protocol == "kfold" or (self.folds, self.repeats) == (Options.folds, Options.repeats)
            ),
            "--protocol external and --test-dataset go together: give both": (
                (self.protocol == "external") == (self.test_dataset is not None)
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise BadInput(f"{rule}.")


def check_seed(seed: int) -> None:
    if not 0 <= seed <= SEEDS:
        raise BadInput(f"--seed must be a whole number from 0 to {SEEDS}.")


def plugin_paths(plugin: Plugins) -> list[str | Path]:
    return [plugin] if isinstance(plugin, str | Path) else list(plugin or ())
