"""From a user's request to cohorts, splits and jobs. All bad input is refused here, before any work."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..core.cohort import Cohort
from ..core.errors import BadInput, suggest
from ..core.plugins import Method, Metric, ranking_metric
from ..results.experiment import Experiment
from .datasets import DatasetSpec, DatasetSpecs, aligned, comma_separated, load_cohort, named_datasets
from .fingerprints import data_digest
from .jobs import Job
from .options import Options
from .parameters import checked, flat_settings, settings_by_name
from .plugin_files import plugin_paths, read_plugin_files
from .registry import Entry, Registry, load_registry
from .splits import Split, make_splits, training_split
from .tuning import candidates

Methods = str | Method | Sequence[str | Method]

DEFAULT_REFERENCE = "logistic-regression"


@dataclass(frozen=True, eq=False)
class Variant:
    """A method as one row of the leaderboard."""

    name: str
    entry: Entry
    candidates: list[dict[str, Any]]  # parameters: one set, or several to choose from


@dataclass(frozen=True, eq=False)
class Task:
    """One dataset, and how it is split."""

    name: str
    cohort: Cohort
    tested: Cohort  # the same, except under the external protocol
    splits: list[Split]
    metrics: list[Metric]

    @cached_property
    def digests(self) -> tuple[str, str]:
        """Of the training and the test data."""
        data = data_digest(self.cohort.labelled)
        return data, data if self.tested is self.cohort else data_digest(self.tested.labelled)

    @property
    def ranking(self) -> Metric:
        name = ranking_metric(len(self.cohort.labelled.targets))
        return next(metric for metric in self.metrics if metric.name == name)

    def jobs(self, variant: Variant, seed: int) -> list[Job]:
        ref, method, row = variant.entry.ref, variant.entry.record, (self.name, variant.name)
        return [
            Job(ref, parameters, seed, *self.digests, split, row, candidate, method.reusable, method.gpu)
            for candidate, parameters in enumerate(variant.candidates)
            for split in self.splits
        ]


@dataclass(frozen=True, eq=False)
class Plan:
    """What the user named, looked up and checked. No data is loaded until a task is asked for."""

    options: Options
    registry: Registry
    variants: list[Variant]
    reference: str
    datasets: dict[str, DatasetSpec]
    external: dict[str, DatasetSpec]  # the test dataset, if there is one
    settings: dict[str, dict[str, Any]]

    def tasks(self) -> list[Task]:
        options, tasks = self.options, []
        test = next((self._load(*named) for named in self.external.items()), None)
        for name, spec in self.datasets.items():
            cohort = self._load(name, spec)
            tested = cohort if test is None else aligned(name, cohort, test)
            splits = make_splits(
                name, cohort, options.protocol, options.folds, options.repeats, options.seed, tested
            )
            tasks.append(
                Task(name, cohort, tested, splits, self.registry.metrics_for(len(cohort.labelled.targets)))
            )
        return tasks

    def training_task(self) -> Task:
        """Of the one dataset, with nobody held out."""
        [(name, spec)] = self.datasets.items()
        cohort = self._load(name, spec)
        splits = [training_split(name, cohort, self.options.seed)]
        return Task(name, cohort, cohort, splits, self.registry.metrics_for(len(cohort.labelled.targets)))

    def single(self, command: str) -> Variant:
        if len(self.variants) > 1 or len(self.datasets) > 1:
            raise BadInput(f"harness {command} takes one method and one dataset. Run it once for each.")
        return self.variants[0]

    def experiment(self) -> Experiment:
        def shown(spec: DatasetSpec) -> str:
            return "a Cohort from Python" if isinstance(spec, Cohort) else str(spec)

        options = self.options
        return Experiment(
            methods=[variant.name for variant in self.variants],
            dataset=list(map(shown, self.datasets.values())),
            test_dataset=next(map(shown, self.external.values()), None),
            set=as_json(flat_settings(options.set)),
            plugin=list(map(str, plugin_paths(options.plugin))),
            reference=self.reference,
            **{name: getattr(options, name) for name in ("seed", "protocol", "folds", "repeats", "tune")},
        )

    def _load(self, name: str, spec: DatasetSpec) -> Cohort:
        return load_cohort(self.registry, spec, self.options.seed, self.settings[name])


def make_plan(methods: Methods, datasets: DatasetSpecs, options: Options) -> Plan:
    registry = load_registry(read_plugin_files(options.plugin))
    entries, named = _entries(registry, methods), named_datasets(registry, datasets)
    external = {} if options.test_dataset is None else named_datasets(registry, [options.test_dataset])
    settings = settings_by_name(options.set, [*entries, *named, *external])
    variants = []
    for name, entry in entries.items():
        given = checked(name, entry.record.build, settings[name])
        variants.append(Variant(name, entry, candidates(entry.record, given, options.tune, options.seed)))
    reference = options.reference or (DEFAULT_REFERENCE if DEFAULT_REFERENCE in entries else variants[0].name)
    if reference not in entries:
        raise BadInput(f'--reference "{reference}" is not among --methods. {suggest(reference, entries)}')
    return Plan(options, registry, variants, reference, named, external, settings)


def as_json(value: Any) -> Any:
    """Parameters may be paths or other objects; those are shown as text."""
    return json.loads(json.dumps(value, default=str), parse_constant=str)


def _entries(registry: Registry, methods: Methods) -> dict[str, Entry]:
    """By the name of each one's row. `NAME=METHOD` gives a method another."""
    entries: dict[str, Entry] = {}
    for method in comma_separated(methods):
        if isinstance(method, Method):
            found = {method.name: Entry.from_python(method)}
        elif method == "all":
            found = registry.entries["method"]
        elif method in registry.entries["method"] or "=" not in str(method):
            found = {method: registry.entry("method", str(method))}
        else:
            name, _, use = map(str.strip, method.rpartition("="))
            found = {name or use: registry.entry("method", use)}
        for name, entry in found.items():
            if entries.setdefault(name, entry).record is not entry.record:
                raise BadInput(f'Two methods are named "{name}". Rename one.')
    if not entries:
        raise BadInput("No method is named. Give --methods all, or names from harness list.")
    return entries
