"""From a user's request to cohorts, splits and jobs. All bad input is refused here, before any work."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.cohort import Cohort
from ..core.errors import BadInput, suggest
from ..core.plugins import Method
from ..engine.fingerprints import data_digest
from ..engine.jobs import Job, MethodRef
from ..engine.parameters import checked, settings_by_name
from ..engine.plugin_files import read_plugin_files
from ..engine.registry import Entry, Registry, load_registry
from ..engine.splits import Split, make_splits
from ..engine.training import candidates
from .datasets import Source, Sources, comma_separated, load, named_sources, warn_of_unseen_codes
from .options import Options, plugin_paths

log = logging.getLogger(__name__)

Methods = str | Method | Sequence[str | Method]

DEFAULT_REFERENCE = "logistic-regression"


@dataclass(frozen=True, eq=False)
class Request:
    """What the user named, looked up and checked. No data is loaded yet."""

    registry: Registry
    entries: list[Entry]
    choices: dict[str, list[dict[str, Any]]]  # each method's candidate parameters
    sources: dict[str, Source]
    external: dict[str, Source]  # the test dataset, if there is one
    settings: dict[str, dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Task:
    """One dataset, and the jobs of each method on it."""

    name: str
    cohort: Cohort
    tested: Cohort
    splits: list[Split]
    jobs: dict[str, list[Job]]


@dataclass(frozen=True, eq=False)
class Plan:
    registry: Registry
    entries: list[Entry]
    reference: str
    tasks: list[Task]


def read_request(methods: Methods, datasets: Sources, options: Options) -> Request:
    registry = load_registry(read_plugin_files(plugin_paths(options.plugin)))
    entries = _entries(registry, methods)
    sources = named_sources(registry, datasets)
    external = {} if options.test_dataset is None else named_sources(registry, [options.test_dataset])
    settings = settings_by_name(options.set, [*(entry.record.name for entry in entries), *sources, *external])
    choices = {
        entry.record.name: _choices(entry.record, settings[entry.record.name], options) for entry in entries
    }
    return Request(registry, entries, choices, sources, external, settings)


def make_plan(methods: Methods, datasets: Sources, options: Options) -> Plan:
    request = read_request(methods, datasets, options)
    names = list(request.choices)
    reference = options.reference or (DEFAULT_REFERENCE if DEFAULT_REFERENCE in names else names[0])
    if reference not in names:
        raise BadInput(f'--reference "{reference}" is not among --methods. {suggest(reference, names)}')

    def loaded(sources: dict[str, Source]) -> dict[str, Cohort]:
        return {
            name: load(request.registry, one, options.seed, request.settings[name])
            for name, one in sources.items()
        }

    test = next(iter(loaded(request.external).values()), None)
    methods_by_ref = [MethodRef.to(entry) for entry in request.entries]
    tasks = []
    for name, cohort in loaded(request.sources).items():
        tested = cohort if test is None else _aligned(name, cohort, test)
        splits = make_splits(
            name, cohort, options.protocol, options.folds, options.repeats, options.seed, tested
        )
        data = data_digest(cohort.labelled)
        test_data = data if tested is cohort else data_digest(tested.labelled)
        jobs = {
            ref.name: [
                Job(ref, request.choices[ref.name], options.seed, data, test_data, split) for split in splits
            ]
            for ref in methods_by_ref
        }
        tasks.append(Task(name, cohort, tested, splits, jobs))
    return Plan(request.registry, request.entries, reference, tasks)


def _entries(registry: Registry, methods: Methods) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for method in comma_separated(methods):
        if isinstance(method, Method):
            entries[method.name] = Entry(method, "Python", None)
        elif method == "all":
            entries = {**registry.entries["method"], **entries}
        else:
            entries.setdefault(method, registry.entry("method", method))
    if not entries:
        raise BadInput("No method is named. Give --methods all, or names from harness list.")
    return list(entries.values())


def _choices(method: Method, given: dict[str, Any], options: Options) -> list[dict[str, Any]]:
    return candidates(method, checked(method.name, method.build, given), options.tune, options.seed)


def _aligned(name: str, cohort: Cohort, test: Cohort) -> Cohort:
    """The external cohort, with its targets in the training cohort's order."""
    ours, theirs = cohort.labelled, test.labelled
    if shared := len(np.intersect1d(cohort.patient, test.patient)):
        log.warning(
            "%s and --test-dataset share %d patient ids; if they are the same people, the test is not external",
            name,
            shared,
        )
    warn_of_unseen_codes("--test-dataset", theirs.histories, ours.histories.codes)
    if len(ours.targets) == len(theirs.targets) == 1:
        return test
    if missing := [target for target in ours.targets if target not in theirs.targets]:
        raise BadInput(
            f'--test-dataset lacks the target "{missing[0]}" of {name}. Give both the same targets.'
        )
    columns = [theirs.targets.index(target) for target in ours.targets]
    labelled = replace(
        ours, histories=theirs.histories, labels=theirs.labels[:, columns], at_risk=theirs.at_risk[:, columns]
    )
    return replace(
        test, labelled=labelled, true_risk=None if test.true_risk is None else test.true_risk[:, columns]
    )
