"""From a user's request to cohorts, splits and jobs. All bad input is refused here, before any work."""

import json
import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..analysis.warnings import recorded_warnings
from ..core.cohort import Cohort
from ..core.declarations import converted
from ..core.errors import BadInput, suggest
from ..core.options import Seed
from ..core.plugins import Metric, ranking_metric
from ..results.experiment import FROM_PYTHON, Experiment, swept
from ..results.summary import RunWarning
from .datasets import DatasetSpec, checked_spec, is_study, load_cohort, name_of
from .external import EXTERNAL, aligned
from .fingerprints import data_digest, digest, plugin_version
from .jobs import Job
from .options import Options
from .parameters import checked, flat_settings, names_file, settings_by_name, written_defaults
from .plugin_files import plugin_paths, read_plugin_files
from .protocols import stratum_named, subgroups_named, weighted_within
from .registry import Entry, Registry, load_registry
from .request import Datasets, Methods, flat_sweeps, identity, named_datasets, named_methods, named_strata
from .splits import Split, make_splits, testing_split, training_split, with_less_training
from .tuning import candidates

log = logging.getLogger(__name__)

Fraction = Annotated[float, Field(gt=0, le=1)]

DEFAULT_REFERENCE = "logistic-regression"


@dataclass(frozen=True, eq=False)
class Variant:
    """A method as one row of the leaderboard."""

    name: str
    entry: Entry
    candidates: list[dict[str, Any]]  # parameters: one set, or several to choose from
    seed: int


@dataclass(frozen=True, eq=False)
class Task:
    """One dataset, and how it is split."""

    name: str
    cohort: Cohort
    tested: Cohort  # the same, except under the external protocol
    splits: list[Split]
    metrics: list[Metric]
    ranking: Metric
    subgroups: list[str]  # these and `by` are strata, as the tested cohort spells them
    by: str | None
    warnings: Sequence[RunWarning] = ()  # of loading and splitting this dataset

    @cached_property
    def digests(self) -> tuple[str, str]:
        """Of the training and the test data."""
        data = data_digest(self.cohort.labelled)
        return data, data if self.tested is self.cohort else data_digest(self.tested.labelled)

    @cached_property
    def digest(self) -> str:
        """Of all that the figures rest on. Weights change no job, so `digests` leave them out."""
        weights = [one.weight for one in (self.cohort, self.tested)]
        if any(weight is not None for weight in weights):
            return digest(*self.digests, *weights)
        return self.digests[0] if len(set(self.digests)) == 1 else digest(*self.digests)

    def jobs(self, variant: Variant) -> list[Job]:
        ref, method, row = variant.entry.ref, variant.entry.record, (self.name, variant.name)
        return [
            Job(
                ref,
                parameters,
                variant.seed,
                *self.digests,
                split,
                row,
                candidate,
                method.reusable,
                method.gpu,
            )
            for candidate, parameters in enumerate(variant.candidates)
            for split in self.splits
        ]


@dataclass(frozen=True, eq=False)
class Plan:
    """What the user named, looked up and checked. No data is loaded until a task is asked for."""

    options: Options
    registry: Registry
    methods: dict[str, Entry]  # these and `datasets` are as before any sweep
    datasets: dict[str, DatasetSpec]
    settings: dict[str, dict[str, Any]]  # by method or dataset
    sweep: dict[str, list[Any]]
    scores: dict[str, Path]  # of the methods that were run elsewhere
    variants: list[Variant]
    reference: str

    @property
    def subgroups(self) -> list[str]:
        return named_strata(self.options.subgroups)

    def tasks(self) -> list[Task]:
        tasks = []
        with recorded_warnings() as of_test:
            test = self._external_cohort()
        loaded: dict[object, tuple[Cohort, list[RunWarning]]] = {}  # a learning curve reads its records once
        for name, spec, parameters, fraction in self._dataset_variants():
            if (key := (identity(spec), repr(parameters))) not in loaded:
                with recorded_warnings() as warnings:
                    loaded[key] = self._load(spec, parameters), warnings
            cohort, of_loading = loaded[key]
            with recorded_warnings() as of_splitting:
                task = self._split_task(name, cohort, test, fraction)
            tasks.append(replace(task, warnings=[*of_loading, *of_test, *of_splitting]))
        return tasks

    def training_task(self) -> Task:
        """Of the one dataset, with nobody held out."""
        [(name, spec, parameters, fraction)] = self._dataset_variants()
        cohort = self._load(spec, parameters)
        return self._task(name, cohort, cohort, [training_split(name, cohort, self.options.seed)], fraction)

    def testing_task(self, prepare: Callable[[str, Cohort], Cohort]) -> Task:
        """Of the one dataset, with everybody tested: for a model that is trained already."""
        if len(self.datasets) > 1:
            raise BadInput("harness validate takes one dataset. Run it once for each.")
        [(name, spec, parameters, fraction)] = self._dataset_variants()
        if fraction != 1:
            raise BadInput(f"{name}.train_fraction does not apply, since nothing is trained.")
        cohort = prepare(name, self._load(spec, parameters))
        return self._task(name, cohort, cohort, [testing_split(name, cohort, self.options.seed)], fraction)

    def single(self, command: str) -> Variant:
        if len(self.variants) > 1 or len(self.datasets) > 1:
            raise BadInput(f"harness {command} takes one method and one dataset. Run it once for each.")
        return self.variants[0]

    def only(self, rows: set[str]) -> "Plan":
        variants = [variant for variant in self.variants if variant.name in rows]
        return replace(self, variants=variants, scores={}, reference=variants[0].name)

    def experiment(self) -> Experiment:
        options, given = (
            self.options,
            {f"{name}.{key}": value for name, own in self.settings.items() for key, value in own.items()},
        )
        entries = _plugins(self.registry, self.methods, self.datasets)
        functions = {name: entry.function for name, entry in entries.items()}
        uses = {
            name: FROM_PYTHON["method"] if isinstance(one.ref.code, bytes) else one.ref.name
            for name, one in self.methods.items()
        }
        return Experiment(
            methods=list(self.methods),
            uses={name: use for name, use in uses.items() if use != name},
            dataset=list(map(_text, self.datasets.values())),
            dataset_names=list(self.datasets),
            test_dataset=None if options.test_dataset is None else _text(options.test_dataset),
            scores={name: str(file) for name, file in self.scores.items()},
            set=as_json(given),
            sweep=as_json(self.sweep),
            defaults=_defaults(entries, given | self.sweep, options.tune),
            paths=_paths({key: [value] for key, value in given.items()} | self.sweep, functions),
            plugin=list(map(str, plugin_paths(options.plugin))),
            plugins=dict(
                map(
                    plugin_version,
                    {
                        one.origin: one
                        for one in [*entries.values(), *self.registry.entries["metric"].values()]
                    }.values(),
                )
            ),
            reference=self.reference,
            by=options.by,
            subgroups=self.subgroups,
            **{
                name: getattr(options, name)
                for name in ("metric", "margin", "seed", "protocol", "folds", "repeats", "tune", "trials")
            },
        )

    def _dataset_variants(self) -> Iterator[tuple[str, DatasetSpec, dict[str, Any], float]]:
        for base, spec in self.datasets.items():
            for name, point in swept(base, self.sweep).items():
                parameters = self.settings[base] | point
                fraction = converted(
                    f"--set {base}.train_fraction", Fraction, parameters.pop("train_fraction", 1)
                )
                yield name, spec, parameters, fraction

    def _external_cohort(self) -> Cohort | None:
        if (spec := self.options.test_dataset) is None:
            return None
        parameters = dict(self.settings[name := name_of(spec)])
        if name in self.datasets:  # two studies of one name share their settings, but only one trains
            parameters.pop("train_fraction", None)
        return self._load(spec, parameters)

    def _load(self, spec: DatasetSpec, parameters: Mapping[str, Any]) -> Cohort:
        return load_cohort(self.registry, spec, self.options.seed, parameters)

    def _split_task(self, name: str, cohort: Cohort, test: Cohort | None, fraction: float) -> Task:
        options, external = self.options, None if test is None else aligned(name, cohort, test)
        cohort = weighted_within(name, cohort, options.by) if options.by else cohort
        how = options.protocol, options.folds, options.repeats, options.seed
        splits = make_splits(name, cohort, *how, external, options.by)
        if notes := splits[0].notes:
            cohort = replace(cohort, notes=(*cohort.notes, *notes))
        return self._task(name, cohort, cohort if external is None else external, splits, fraction)

    def _task(self, name: str, cohort: Cohort, tested: Cohort, splits: list[Split], fraction: float) -> Task:
        targets = len(cohort.labelled.targets)
        metrics, ranking = (
            self.registry.metrics_for(targets),
            self.registry.metric(self.options.metric or ranking_metric(targets)),
        )
        if ranking not in metrics:
            has = "one target" if targets == 1 else "several targets"
            raise BadInput(
                f"--metric {ranking.name} does not apply to {name}, which has {has}. "
                f"Choose from: {', '.join(metric.name for metric in metrics)}."
            )
        splits = (
            splits if fraction == 1 else with_less_training(name, cohort, splits, fraction, self.options.seed)
        )
        if ranking.ideal is not None:
            metrics = [*metrics, ranking := ranking.distance()]
        subgroups = subgroups_named(name if tested is cohort else EXTERNAL, tested, self.subgroups)
        by = self.options.by and stratum_named(name, cohort, "--by", self.options.by)
        return Task(name, cohort, tested, splits, metrics, ranking, subgroups, by)


def make_plan(methods: Methods, datasets: Datasets, options: Options) -> Plan:
    registry = load_registry(read_plugin_files(options.plugin))
    _warn_of_other_versions(options.versions or {}, registry)
    (entries, of_methods), (named, of_datasets) = (
        named_methods(registry, methods),
        named_datasets(registry, datasets),
    )
    external = [] if options.test_dataset is None else [name_of(checked_spec(registry, options.test_dataset))]
    scores = {name: Path(file) for name, file in flat_settings(options.scores, "--scores").items()}
    given, sweep = of_methods | of_datasets | flat_settings(options.set), flat_sweeps(options.sweep)
    given = _former_defaults(options, _plugins(registry, entries, named), given | sweep) | given
    settings = settings_by_name(given, [*entries, *named, *external])
    settings_by_name(sweep, [*entries, *named], "--sweep")
    if options.metric:
        registry.metric(options.metric)
    if both := given.keys() & sweep:
        raise BadInput(f"{min(both)} is both set and swept. Keep one.")
    if shared := entries.keys() & named & {key.rpartition(".")[0] for key in [*given, *sweep]}:
        raise BadInput(
            f'A method and a dataset are both named "{min(shared)}". Rename one, as NAME={min(shared)}.'
        )
    variants = [
        _variant(name, base, entry, settings[base] | point, options)
        for base, entry in entries.items()
        for name, point in swept(base, sweep).items()
    ]
    rows = [*(variant.name for variant in variants), *scores]
    if not rows:
        raise BadInput("No method is named. Give --methods all, or names from harness list.")
    if twice := [name for name in rows if rows.count(name) > 1]:
        raise BadInput(f'Two methods are named "{twice[0]}". Rename one.')
    reference = options.reference or (DEFAULT_REFERENCE if DEFAULT_REFERENCE in entries else rows[0])
    if (reference := next(iter(swept(reference, sweep)))) not in rows:
        raise BadInput(f'--reference "{reference}" is not among --methods. {suggest(reference, rows)}')
    return Plan(options, registry, entries, named, settings, sweep, scores, variants, reference)


def as_json(value: Any) -> Any:
    """Parameters may be NumPy's numbers, paths or other objects; the last two are shown as text."""
    text = json.dumps(
        value, default=lambda other: other.item() if isinstance(other, np.generic) else str(other)
    )
    return json.loads(text, parse_constant=str)


def _warn_of_other_versions(recorded: Mapping[str, str], registry: Registry) -> None:
    entries = {entry.origin: entry for named in registry.entries.values() for entry in named.values()}
    for name, version in map(plugin_version, entries.values() if recorded else ()):
        if recorded.get(name, version) != version:
            log.warning("%s is at %s, but the experiment was run with %s", name, version, recorded[name])


def _plugins(
    registry: Registry, methods: dict[str, Entry], datasets: Mapping[str, DatasetSpec]
) -> dict[str, Entry]:
    """The methods, and the datasets that are no study or `Cohort`."""
    registered = {
        name: spec for name, spec in datasets.items() if isinstance(spec, str) and not is_study(spec)
    }
    return methods | {name: registry.entry("dataset", spec) for name, spec in registered.items()}


def _defaults(entries: Mapping[str, Entry], chosen: Collection[str], tune: bool) -> dict[str, Any]:
    """Of the parameters that are neither chosen nor tuned."""
    return {
        f"{name}.{key}": value
        for name, entry in entries.items()
        for key, value in written_defaults(entry.function).items()
        if f"{name}.{key}" not in chosen and not (tune and key in getattr(entry.record, "grid", ()))
    }


def _former_defaults(
    options: Options, entries: Mapping[str, Entry], chosen: Collection[str]
) -> dict[str, Any]:
    """Those that have changed since."""
    former, today = flat_settings(options.defaults, "defaults"), _defaults(entries, chosen, options.tune)
    return {
        path: former[path]
        for path in former.keys() & today.keys()
        if former[path] != ("none" if today[path] is None else today[path])
    }


def _variant(name: str, base: str, entry: Entry, given: dict[str, Any], options: Options) -> Variant:
    seed = converted(f"--set {base}.seed", Seed, given.pop("seed", options.seed))
    parameters, trials = checked(base, entry.function, given), options.trials if options.tune else 1
    return Variant(name, entry, candidates(entry.record, parameters, trials, seed), seed)


def _text(spec: DatasetSpec) -> str:
    if isinstance(spec, str | Path):
        return str(spec)
    return FROM_PYTHON["dataset" if isinstance(spec, Cohort) else "study"]


def _paths(given: Mapping[str, list[Any]], functions: Mapping[str, Callable[..., Any]]) -> list[str]:
    return [
        path
        for path, values in given.items()
        for name, _, key in [path.rpartition(".")]
        if name in functions
        and any(names_file(functions[name], key, value, str) for value in _leaves(values))
    ]


def _leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list | tuple) else [value]
