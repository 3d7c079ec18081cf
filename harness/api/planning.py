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
from .datasets import Sources, comma_separated, load, named_sources
from .options import Options, plugin_paths

log = logging.getLogger(__name__)

Methods = str | Method | Sequence[str | Method]

DEFAULT_REFERENCE = "logistic-regression"
FEW_SHARED_CODES = 0.5  # as a share of the test cohort's events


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


def make_plan(methods: Methods, datasets: Sources, options: Options) -> Plan:
    registry = load_registry(read_plugin_files(plugin_paths(options.plugin)))
    entries = _entries(registry, methods)
    names = [entry.record.name for entry in entries]
    reference = options.reference or (DEFAULT_REFERENCE if DEFAULT_REFERENCE in names else names[0])
    if reference not in names:
        raise BadInput(f'--reference "{reference}" is not among --methods. {suggest(reference, names)}')
    sources = named_sources(registry, datasets)
    external = {} if options.test_dataset is None else named_sources(registry, [options.test_dataset])
    settings = settings_by_name(options.set, [*names, *sources, *external])
    recipes = [
        (MethodRef.to(entry), _choices(entry.record, settings[entry.record.name], options))
        for entry in entries
    ]

    tests = [load(registry, source, options.seed, settings[name]) for name, source in external.items()]
    tasks = []
    for name, source in sources.items():
        cohort = load(registry, source, options.seed, settings[name])
        tested = _aligned(name, cohort, tests[0]) if tests else cohort
        splits = make_splits(
            name, cohort, options.protocol, options.folds, options.repeats, options.seed, tested
        )
        data = data_digest(cohort.labelled)
        test_data = data if tested is cohort else data_digest(tested.labelled)
        jobs = {
            method.name: [Job(method, choices, options.seed, data, test_data, split) for split in splits]
            for method, choices in recipes
        }
        tasks.append(Task(name, cohort, tested, splits, jobs))
    return Plan(registry, entries, reference, tasks)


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
    known = np.isin(theirs.histories.codes, ours.histories.codes)[theirs.histories.code]
    if len(known) and known.mean() < FEW_SHARED_CODES:
        log.warning(
            "%s and --test-dataset share few codes: %.0f%% of test events have one seen in training",
            name,
            100 * known.mean(),
        )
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
