"""The ways to name methods, datasets, sweeps and files of scores, each brought to one form."""

import math
import os
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..core.declarations import shown
from ..core.errors import BadInput
from ..core.plugins import Method
from ..results.experiment import value_text
from .datasets import DatasetSpec, checked_spec, name_of
from .parameters import Settings, flat_settings
from .registry import Entry, Registry

Table = Mapping[str, Any]  # `use`, and parameters
Methods = str | Method | Mapping[str, str | Method | Table] | Sequence[Any]
Datasets = DatasetSpec | Mapping[str, DatasetSpec | Table] | Sequence[Any]

MOST_VARIANTS = 1000  # of one method or dataset


def comma_separated(items: Any) -> list[Any]:
    if isinstance(items, str) and not os.path.isfile(items):  # noqa: PTH113  (Path fails on a long list)
        return [item.strip() for item in items.split(",") if item.strip()]
    return list(items) if isinstance(items, list | tuple | set) else [items]


def named_methods(registry: Registry, methods: Methods) -> tuple[dict[str, Entry], dict[str, Any]]:
    """Each by the name of its row, and the parameters that came with them."""
    entries: dict[str, Entry] = {}
    settings: dict[str, Any] = {}
    for name, use in _named(methods, registry.entries["method"], settings):
        if name is None and use == "all":
            found = registry.entries["method"]
        else:
            entry = _entry(registry, use)
            if name == "all":
                raise BadInput('"all" stands for every method. Give this one another name.')
            found = {name or entry.record.name: entry}
        for row, entry in found.items():
            if entries.setdefault(row, entry).record is not entry.record:
                raise BadInput(f'Two methods are named "{row}". Rename one.')
    return entries, settings


def named_datasets(registry: Registry, datasets: Datasets) -> tuple[dict[str, DatasetSpec], dict[str, Any]]:
    named: dict[str, DatasetSpec] = {}
    settings: dict[str, Any] = {}
    for name, use in _named(datasets, registry.entries["dataset"], settings):
        spec = checked_spec(registry, use)
        if identity(named.setdefault(name := name or name_of(spec), spec)) != identity(spec):
            raise BadInput(
                f'Two datasets are named "{name}". Give one a name of its own, as NAME=STUDY.toml.'
            )
    if not named:
        raise BadInput("No dataset is named. Give --dataset ra-synthetic, or a study file; see harness list.")
    return named, settings


def identity(spec: DatasetSpec) -> Hashable:
    """A study's dict may hold frames, which can be neither hashed nor compared."""
    return id(spec) if isinstance(spec, Mapping) else spec


def named_strata(subgroups: Any) -> list[str]:
    names = subgroups.split(",") if isinstance(subgroups, str) else comma_separated(subgroups or [])
    if not all(isinstance(name, str) for name in names):
        raise BadInput(f"--subgroups takes the names of strata, not {shown(subgroups)}.")
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def flat_sweeps(sweep: Settings) -> dict[str, list[Any]]:
    sweeps = {}
    for key, given in flat_settings(sweep, "--sweep").items():
        values = sweeps[key] = (
            comma_separated(given)
            if isinstance(given, str) or not isinstance(given, Iterable)
            else list(given)
        )
        if not values or len(set(map(value_text, values))) < len(values):
            raise BadInput(
                f"--sweep {key} needs values that differ, as NAME.KEY=A,B,C; files, in their names."
            )
        owner = key.rpartition(".")[0]
        if (
            math.prod(len(own) for path, own in sweeps.items() if path.rpartition(".")[0] == owner)
            > MOST_VARIANTS
        ):
            raise BadInput(
                f"--sweep makes more than {MOST_VARIANTS:,} variants of {owner}. Give fewer values."
            )
    return sweeps


def named_tables(items: Any, registered: Container[str] = ()) -> Iterator[tuple[str | None, dict[str, Any]]]:
    """Each item's own name, if it has one, and its table: `use`, and parameters."""
    for item in comma_separated(items):
        if isinstance(item, Mapping) and not _is_study(item):
            for name, given in item.items():
                if not isinstance(name, str) or not name.strip():
                    raise BadInput(f"A name must be text, not {shown(name)}.")
                is_table = isinstance(given, Mapping) and not _is_study(given)
                yield name, {"use": name, **given} if is_table else {"use": given}
        elif isinstance(item, str) and "=" in item and item not in registered and not os.path.isfile(item):  # noqa: PTH113
            name, _, use = map(str.strip, item.partition("="))
            yield name or None, {"use": use}
        else:
            yield None, {"use": item}


def _named(
    items: Any, registered: Mapping[str, Entry], settings: dict[str, Any]
) -> Iterator[tuple[str | None, Any]]:
    """Each item's own name, if it has one, and what it uses. Its parameters are added to `settings`."""
    for name, table in named_tables(items, registered):
        yield name, table.pop("use")
        settings |= {f"{name}.{key}": value for key, value in table.items()}


def _is_study(table: Mapping[str, Any]) -> bool:
    """A dataset, or a parameter, may be named "source" too."""
    source = table.get("source")
    return "use" not in table and isinstance(source, Mapping) and not {"use", "source"} & source.keys()


def _entry(registry: Registry, use: Any) -> Entry:
    if isinstance(use, str):
        return registry.entry("method", use)
    if not isinstance(use, Method):
        example = 'harness.Method("mine", lambda seed: harness.sklearn_model(estimator))'
        raise BadInput(
            f"A method is a name or a Method, not a {type(use).__name__}. Give an estimator as {example}."
        )
    registered = registry.entries["method"].get(use.name)
    return registered if registered and registered.record == use else Entry.from_python(use)
