"""The `experiment.toml` that repeats a run."""

import json
import os
from pathlib import Path
from typing import Any

import tomli_w

from ..analysis.disclosure import published
from ..engine.experiment_file import PLACES, VERSION, WITHHELD, arguments_of
from ..results.experiment import TRIALS, Experiment

EXPERIMENT = "experiment.toml"
OPENING = f"# To repeat this run: harness run {EXPERIMENT}\n"


def render_experiment(experiment: Experiment, folder: Path) -> dict[str, str]:
    """The file, which names no absolute path, and the private one that says where its files were."""
    places: dict[str, str] = {}

    def move(file: str) -> str:
        place = os.path.abspath(file)  # noqa: PTH100  (a link keeps its name)
        common = Path(os.path.commonpath([place, folder.absolute()]))
        near = len(common.parts) > 2 or (
            common == Path.cwd() and common.name
        )  # or the way there spells out the path
        name = os.path.relpath(place, folder) if near else Path(place).name
        while places.setdefault(name, place) != place:
            name = f"other/{name}"
        return name

    exact = experiment.relocated(move)
    shown = published(exact)
    cut = {
        key
        for part in ("set", "sweep")
        for key, value in getattr(shown, part).items()
        if value != getattr(exact, part)[key]
    }
    arguments = arguments_of(
        shown.but(**{part: _without(cut, getattr(shown, part)) for part in ("set", "sweep")})
    )
    arguments["set"] |= dict.fromkeys(sorted(cut), WITHHELD)
    arguments["defaults"] = {
        key: value for key, value in shown.defaults.items() if value == exact.defaults[key]
    }
    unused = [] if experiment.protocol == "kfold" else ["folds", "repeats"]
    unused += ["trials"] * (not experiment.tune and experiment.trials == TRIALS)
    content = {
        "version": VERSION,
        "datasets": arguments.pop("dataset"),
        **arguments,
        "versions": experiment.plugins,
    }
    kept = {
        key: value
        for key, value in content.items()
        if key not in unused and (key == "methods" or value not in (None, [], {}))
    }
    return {
        EXPERIMENT: OPENING + tomli_w.dumps(_with_none_as_text(kept)),
        PLACES: json.dumps(places, indent=1),
    }


def _without(keys: set[str], table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


def _with_none_as_text(value: Any) -> Any:
    """TOML has no null. `--set` reads "none"."""
    if isinstance(value, dict):
        return {key: _with_none_as_text(item) for key, item in value.items()}
    return (
        list(map(_with_none_as_text, value))
        if isinstance(value, list)
        else "none"
        if value is None
        else value
    )
