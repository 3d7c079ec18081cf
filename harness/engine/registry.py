"""Every method, dataset and metric that is installed or given with `--plugin`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any

import pluggy

from ..core import plugins as hooks
from ..core.errors import BadInput, suggest
from ..core.plugins import Dataset, Method, Metric
from .guests import guest
from .plugin_files import PluginFile

log = logging.getLogger(__name__)

KINDS: dict[str, type[Method | Dataset | Metric]] = {"method": Method, "dataset": Dataset, "metric": Metric}


@dataclass(frozen=True)
class Entry:
    record: Any  # a Method, Dataset or Metric
    origin: str  # for people: "built-in", a distribution or a file
    code: str | PluginFile | None  # an installed package, a file, or neither for an object passed from Python


@dataclass(frozen=True)
class Registry:
    entries: dict[str, dict[str, Entry]] = field(default_factory=lambda: {kind: {} for kind in KINDS})

    def entry(self, kind: str, name: str) -> Entry:
        if name not in self.entries[kind]:
            raise BadInput(
                f'There is no {kind} "{name}". {suggest(name, self.entries[kind])} See harness list.'
            )
        return self.entries[kind][name]

    def method(self, name: str) -> Method:
        return self.entry("method", name).record

    def dataset(self, name: str) -> Dataset:
        return self.entry("dataset", name).record

    def metric(self, name: str) -> Metric:
        return self.entry("metric", name).record

    def metrics_for(self, targets: int) -> list[Metric]:
        applies = ("any", "one" if targets == 1 else "several")
        return [entry.record for entry in self.entries["metric"].values() if entry.record.applies in applies]

    def add(self, kind: str, entry: Entry) -> None:
        name = entry.record.name
        if other := self.entries[kind].get(name):
            raise BadInput(
                f'The {kind} name "{name}" is used twice, by {other.origin} and {entry.origin}. Rename one.'
            )
        self.entries[kind][name] = entry


def load_registry(files: Sequence[PluginFile] = ()) -> Registry:
    registry = Registry()
    points = sorted(entry_points(group="harness"), key=lambda one: (not _built_in(one.module), one.value))
    for point in points:
        origin = "built-in" if _built_in(point.module) else point.dist.name if point.dist else point.name
        try:
            with guest(f"the installed plugin {point.value} will not load, so it is left out"):
                records = _records(point.load())
        except BadInput as error:
            log.warning("%s", error)
            continue
        for kind, record in records:
            registry.add(kind, Entry(record, origin, point.module.partition(".")[0]))
    for file in files:
        name = file.source.path.name
        with guest(f"--plugin {name} will not load"):
            records = _records(file.load())
        if not records:
            raise BadInput(
                f"--plugin {name} registers nothing. It needs harness_methods, harness_datasets or "
                "harness_metrics, marked @hookimpl and returning a list."
            )
        for kind, record in records:
            registry.add(kind, Entry(record, name, file))
    return registry


def _built_in(module: str) -> bool:
    return module.partition(".")[0] == "harness_plugins"


def _records(plugin: object) -> list[tuple[str, Any]]:
    """A manager of its own for each plugin, since one exception aborts pluggy's whole call."""
    manager = pluggy.PluginManager("harness")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    records = []
    for kind, expected in KINDS.items():
        for result in getattr(manager.hook, f"harness_{kind}s")():
            for record in [result] if isinstance(result, expected) else result:
                if not isinstance(record, expected):
                    raise TypeError(f"harness_{kind}s must return a list of {expected.__name__} records")
                if not isinstance(record.name, str) or record.name in ("", "all") or "," in record.name:
                    raise ValueError(f'a name is text with no comma, and not "all": {record.name!r}')
                records.append((kind, record))
    return records
