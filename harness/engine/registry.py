"""Every method, dataset and metric that is installed or given with `--plugin`."""

import logging
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

import pluggy

from ..core import plugins as hooks
from ..core.errors import BadInput, suggest
from ..core.plugins import Dataset, Method, Metric
from .pickling import pickled
from .plugin_errors import calling_plugin, plugin_packages
from .plugin_files import PluginFile

log = logging.getLogger(__name__)

KINDS: dict[str, type[Method | Dataset | Metric]] = {"method": Method, "dataset": Dataset, "metric": Metric}
BUILT_IN = "harness_plugins"


@dataclass(frozen=True)
class PluginRef:
    """How another process finds one method, dataset or metric, without loading any other plugin."""

    kind: str
    name: str
    code: str | PluginFile | bytes  # an entry point, a file, or the pickle of an object from Python

    def load(self) -> Any:
        if isinstance(self.code, bytes):
            return pickle.loads(self.code)
        return next(one for kind, one in _records(self.code) if (kind, one.name) == (self.kind, self.name))

    def require_findable(self, by: str) -> None:
        if isinstance(self.code, bytes):
            raise BadInput(
                f"{self.name} is a Method from Python, which {by} could not find again. Return it from "
                'harness_methods() in a file, and give its name with plugin="FILE.py".'
            )


@dataclass(frozen=True)
class Entry:
    record: Any  # a Method, Dataset or Metric
    origin: str  # for people: "built-in", a distribution or a file
    ref: PluginRef

    @property
    def function(self) -> Callable[..., Any]:
        """The one whose signature gives the parameters."""
        return getattr(
            self.record, {"method": "build", "dataset": "load", "metric": "compute"}[self.ref.kind]
        )

    @classmethod
    def from_python(cls, record: Method | Dataset | Metric) -> "Entry":
        kind = next(kind for kind, expected in KINDS.items() if isinstance(record, expected))
        if not isinstance(record.name, str) or not record.name:
            raise BadInput(f"A {kind}'s name must be text, not {record.name!r}.")
        return cls(record, "Python", PluginRef(kind, record.name, pickled(record)))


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
        """Tables print "AUROC" for auroc, so either will do."""
        known = self.entries["metric"]
        return self.entry(
            "metric", name.lower() if name not in known and name.lower() in known else name
        ).record

    def metrics_for(self, targets: int) -> list[Metric]:
        applies = ("any", "one" if targets == 1 else "several")
        return [entry.record for entry in self.entries["metric"].values() if entry.record.applies in applies]

    def add(self, records: Sequence[tuple[str, Any]], origin: str, code: str | PluginFile) -> None:
        for kind, record in records:
            if other := self.entries[kind].get(record.name):
                raise BadInput(
                    f'The {kind} name "{record.name}" is used twice, by {other.origin} and {origin}. Rename one.'
                )
            self.entries[kind][record.name] = Entry(record, origin, PluginRef(kind, record.name, code))


def load_registry(files: Sequence[PluginFile] = ()) -> Registry:
    registry = Registry()
    points = entry_points(group="harness")
    for point in sorted(points, key=lambda one: (package_of(one.module) != BUILT_IN, one.value)):
        code = ":".join(filter(None, (point.module, point.attr)))
        try:
            with calling_plugin(f"the installed plugin {code} will not load, so it is left out"):
                records = _records(code)
        except BadInput as error:
            log.warning(
                "%s", error, extra={"wording": "An installed plugin will not load, so it is left out."}
            )
            continue
        origin = "built-in" if package_of(code) == BUILT_IN else point.dist.name if point.dist else point.name
        registry.add(records, origin, code)
    for file in files:
        name = file.source.path.name
        with calling_plugin(f"--plugin {name} will not load"):
            records = _records(file)
        if not records:
            raise BadInput(
                f"--plugin {name} registers nothing. It needs harness_methods, harness_datasets or "
                "harness_metrics, marked @hookimpl and returning a list."
            )
        registry.add(records, name, file)
    return registry


def package_of(entry_point: str) -> str:
    return entry_point.partition(":")[0].partition(".")[0]


def _records(code: str | PluginFile) -> list[tuple[str, Any]]:
    """A manager of its own for each plugin, since one exception aborts pluggy's whole call."""
    manager = pluggy.PluginManager("harness")
    manager.add_hookspecs(hooks)
    if isinstance(code, str):
        plugin_packages.add(package_of(code))
    manager.register(
        resolve_name(code if ":" in code else f"{code}:") if isinstance(code, str) else code.load()
    )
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
