"""`harness list`: what is registered."""

import inspect
from functools import partial
from typing import Any

from ..engine.parameters import REQUIRED, parameters_of
from ..engine.plugin_files import read_plugin_files
from ..engine.registry import Entry, load_registry


def catalogue(plugins: list[Any]) -> dict[str, list[dict[str, Any]]]:
    """For "methods", "datasets" and "metrics": each one's name, origin, description and parameters."""
    registry = load_registry(read_plugin_files(plugins))
    return {
        f"{kind}s": [_described(kind, entry) for entry in entries.values()]
        for kind, entries in registry.entries.items()
    }


def _described(kind: str, entry: Entry) -> dict[str, Any]:
    record = entry.record
    function = getattr(record, {"method": "build", "dataset": "load", "metric": "compute"}[kind])
    text = inspect.getdoc(function.func if isinstance(function, partial) else function) or ""
    described = {"name": record.name, "origin": entry.origin, "description": text.partition("\n")[0]}
    if kind == "metric":
        return described | {"applies": record.applies, "higher_is_better": record.higher_is_better}
    parameters = parameters_of(function).values()
    return described | {
        "parameters": {one.name: None if one.default is REQUIRED else one.default for one in parameters},
        "required": [one.name for one in parameters if one.default is REQUIRED],
    }
