"""An experiment as the arguments of `run`: from its file, from its record, and with some of them changed."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import BadInput, suggest
from ..results.experiment import FROM_PYTHON, Experiment, is_study_file
from ..store.outputs import PRIVATE
from .datasets import name_of
from .options import OPTIONS, Options
from .parameters import flat_settings, names_file
from .plugin_files import plugin_paths, read_plugin_files
from .registry import load_registry
from .request import comma_separated, flat_sweeps, named_tables

Arguments = dict[str, Any]  # of harness.run, by name

VERSION = 2  # beside 1, it may have `by` and `subgroups`
PLACES = f"{PRIVATE}/paths.json"  # beside a run's own file: where each file that it names was
WITHHELD = "(withheld)"
KEYS = ["methods", "datasets", "dataset", *OPTIONS, "no_cache", "format", "version"]
PLAIN = [name for name in Experiment.model_fields if name in OPTIONS and name != "set"]


def arguments_of(experiment: Experiment) -> Arguments:
    """Each parameter lies in the table of its method or dataset."""
    methods: Arguments = {name: {"use": experiment.uses.get(name, name)} for name in experiment.methods}
    datasets: Arguments = {name: {"use": spec} for name, spec in experiment.datasets.items()}
    rest, tables = {}, methods | datasets
    for path, value in experiment.set.items():
        name, _, key = path.rpartition(".")
        if name in tables and key != "use" and name != name_of(experiment.test_dataset or ""):
            tables[name][key] = value
        else:
            rest[path] = value
    plain = experiment.model_dump(include=set(PLAIN))
    return {key: plain[key] for key in PLAIN} | {"set": rest, "methods": methods, "dataset": datasets}


def amended(old: Arguments, changes: Arguments) -> Arguments:
    """A name that the old arguments define keeps its meaning. What is left without an owner is dropped."""
    new, gone = old | changes, set[str]()
    for part in {"methods", "dataset"} & changes.keys():
        tables, named = old.get(part, {}), comma_separated(changes[part])
        own = {name for name in named if isinstance(name, str) and name in tables}
        new[part] = [
            {name: tables[name]} if isinstance(name, str) and name in own else name for name in named
        ]
        if "all" in named:
            new[part].append(tables)
        else:
            gone |= tables.keys() - own
    if new.get("protocol", Options.protocol) != old.get("protocol", Options.protocol):
        new = {
            key: value
            for key, value in new.items()
            if key in changes or key not in ("folds", "repeats", "test_dataset", "by")
        }
    if "reference" not in changes and (base := str(old.get("reference")).partition("[")[0]) in gone:
        del new["reference"]
    elif "reference" in new.keys() - changes and any(
        key.startswith(f"{base}.") for key in flat_sweeps(changes.get("sweep"))
    ):
        new["reference"] = base
    for part in ("set", "defaults", "sweep", "scores"):
        kept = {key: value for key, value in old.get(part, {}).items() if key.rpartition(".")[0] not in gone}
        new[part] = kept | flat_settings(changes.get(part), f"--{part}")
    return new


def read_experiment(path: Path, changes: Arguments) -> Arguments:
    """The file's arguments, with its paths found from where it lies, amended by `changes`."""
    from ..sources.parsing.toml import read_toml  # its decoder is slow to import

    if not path.is_file():
        raise BadInput(f"There is no experiment file {path}.")
    content = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
    if "source" in content:
        raise BadInput(f"{path.name} is a study, not an experiment. Give it as --dataset {path}.")
    if isinstance(version := content.pop("version", VERSION), int) and version > VERSION:
        raise BadInput(
            f"{path.name} has version {version}, from a newer harness. Upgrade harness to read it."
        )
    for key in content.keys() - KEYS:
        raise BadInput(f'{path.name} has no key "{key}". {suggest(key, KEYS)}')
    try:
        arguments = _located(content, _finder(path), changes)
    except (AttributeError, TypeError) as error:
        raise BadInput(
            f"{path.name} has a value of the wrong kind: {error}. See docs/experiments.md."
        ) from None
    arguments = amended(arguments, changes)
    for part in ("methods", "dataset", "test_dataset"):
        for _, table in named_tables(arguments.get(part)):
            if isinstance(use := table["use"], str) and use in FROM_PYTHON.values():
                raise BadInput(
                    f"{path.name} names {use}, which no file holds. "
                    f"Give it again, as harness.run(experiment=FILE, {part}=...)."
                )
    for key, value in arguments["set"].items():
        if value == WITHHELD:
            raise BadInput(
                f"{path.name} has no value for {key}, which held an absolute path. Give it with --set."
            )
    return arguments


def _located(content: Arguments, find: Callable[[str], str], changes: Arguments) -> Arguments:
    plugins = [find(os.fspath(file)) for file in plugin_paths(content.get("plugin"))]
    registry = load_registry(read_plugin_files(changes.get("plugin") or plugins))
    if "dataset" in content and "datasets" in content:
        raise BadInput("An experiment takes [datasets] or dataset, not both.")
    methods, datasets = (
        _tables(content.get("methods", "all")),
        _tables(content.pop("datasets", content.get("dataset", []))),
    )
    functions = {
        name: entry.function
        for kind, tables in {"method": methods, "dataset": datasets}.items()
        for name, table in tables.items()
        if (entry := registry.entries[kind].get(table["use"]))
    }

    def value(name: str, key: str, given: Any) -> Any:
        if isinstance(given, list):
            return [value(name, key, item) for item in given]
        is_study = key == "use" and is_study_file(given)
        is_file = (
            name in functions and isinstance(given, str) and names_file(functions[name], key, given, find)
        )
        return find(given) if is_study or is_file else given

    def parameters(part: str, read: Callable[[Any], dict[str, Any]]) -> list[tuple[str, str, Any]]:
        given = content.get(part, {})
        if isinstance(given, Mapping):  # TOML reads an unquoted a.b as a table in a table
            nested = {
                name: inner for name, inner in given.items() if "." not in name and isinstance(inner, Mapping)
            }
            given = {path: one for path, one in given.items() if path not in nested}
            given |= {f"{name}.{key}": one for name, inner in nested.items() for key, one in inner.items()}
        return [(*path.rpartition(".")[::2], one) for path, one in read(given).items()]

    located = {
        part: {
            name: {key: value(name, key, given) for key, given in table.items()}
            for name, table in tables.items()
        }
        for part, tables in {"methods": methods, "dataset": datasets}.items()
    }
    if "all" in methods:
        del located["methods"]["all"]
        located["methods"] = {name: {} for name in registry.entries["method"]} | located["methods"]
    return (
        content
        | located
        | {
            "plugin": plugins,
            "versions": {**content.get("versions", {})},
            "set": {
                f"{name}.{key}": value(name, key, one) for name, key, one in parameters("set", flat_settings)
            },
            "sweep": {
                f"{name}.{key}": value(name, key, own) for name, key, own in parameters("sweep", flat_sweeps)
            },
            "defaults": {f"{name}.{key}": one for name, key, one in parameters("defaults", flat_settings)},
            "scores": {
                name: find(file) for name, file in flat_settings(content.get("scores"), "--scores").items()
            },
            **{key: value("", "use", content[key]) for key in content.keys() & {"test_dataset"}},
            **{key: find(content[key]) for key in content.keys() & {"out"}},
        }
    )


def _tables(given: Any) -> dict[str, dict[str, Any]]:
    """From a table of tables, or from names as on the command line."""
    if not isinstance(given, Mapping) and not all(isinstance(item, str) for item in comma_separated(given)):
        raise BadInput(
            "Write methods and datasets as a list of names, or as [methods.NAME] and [datasets.NAME]."
        )
    tables = {}
    for name, table in named_tables(given):
        if not isinstance(table["use"], str):
            raise BadInput(
                f'{name or "Each"} needs a name or a table, as {name or "NAME"} = {{ use = "NAME", KEY = VALUE }}.'
            )
        if (name := name or name_of(table["use"])) in tables:
            raise BadInput(
                "Two methods or datasets of the experiment have one name. Give one a name of its own."
            )
        tables[name] = table
    return tables


def _finder(path: Path) -> Callable[[str], str]:
    places: dict[str, str] = {}
    with suppress(OSError, ValueError, RecursionError):
        places = json.loads((path.parent / PLACES).read_bytes())

    def find(name: str) -> str:
        """From the file's folder; or, if a run's file has been moved, where it was or right beside it."""
        expected = os.path.normpath(path.parent / os.path.expanduser(name))  # noqa: PTH111
        moved = (
            [places.get(name, ""), str(path.parent / Path(name).name)]
            if name.startswith("..") or name in places
            else []
        )
        return next(filter(os.path.exists, [expected, *moved]), expected)

    return find
