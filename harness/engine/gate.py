"""Repeats a baseline's run, or writes a baseline from one."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..analysis.disclosure import published, published_change
from ..analysis.gate import Limits, judge, marks
from ..core.errors import BadInput, MethodFailed
from ..results.baseline import Baseline, Change, GateResult, Mark
from ..results.experiment import Experiment
from ..results.summary import Summary
from ..store.outputs import Output
from .datasets import comma_separated, is_study
from .evaluating import evaluations_of, search, summarise
from .options import Options
from .parameters import flat_settings
from .plan import make_plan
from .plugin_files import read_plugin_files
from .registry import load_registry
from .workload import workload_seconds

log = logging.getLogger(__name__)

Arguments = dict[str, Any]  # of harness.run, by name

OF_THIS_MACHINE = (
    "plugin",
    "jobs",
    "timeout",
    "no_cache",
)  # what a check may set; the rest is the baseline's


def check_baseline(path: Path, given: Arguments, limits: Limits) -> tuple[GateResult, GateResult]:
    """What moved: exactly, and as it may be published."""
    if extra := [name for name in given if name not in OF_THIS_MACHINE]:
        raise BadInput(
            f"--{extra[0].replace('_', '-')} needs --update: a check repeats the baseline's own run."
        )
    baseline = Baseline.read(path)
    arguments = _arguments(baseline, path) | given
    installed = load_registry(read_plugin_files(arguments["plugin"])).entries["method"]
    changes: dict[Mark, tuple[Change, Change]] = {}
    notes: set[str] = set()

    def compare(wanted: list[Mark], **overrides: Any) -> None:
        exact, shown, seconds = {}, {}, 1.0
        if methods := list(dict.fromkeys(mark.method for mark in wanted if mark.method in installed)):
            summary, seconds = _timed(_amended(arguments, {"methods": methods, **overrides}))
            exact, shown = marks(summary, seconds), marks(published(summary), seconds)
            notes.update(
                f"The data of {dataset.name} is not the baseline's."
                for dataset in summary.datasets
                if dataset.digest != baseline.digests.get(dataset.name)
            )
        for mark in wanted:
            change = judge(mark, exact.get(mark.row), seconds, limits)
            changes[mark] = change, published_change(change, shown.get(mark.row))

    compare(baseline.marks)
    if slow := [mark for mark, (change, _) in changes.items() if "runtime" in change.problems]:
        log.info("Timing again, one job at a time: %s", ", ".join(mark.method for mark in slow))
        compare(slow, jobs=1)
    exact, shown = (
        GateResult(changes=list(view), notes=sorted(notes)) for view in zip(*changes.values(), strict=True)
    )
    return exact, shown


def update_baseline(path: Path, given: Arguments, limits: Limits) -> tuple[GateResult, GateResult]:
    """What is not named again stays as the old baseline has it, unless `dataset` is named: that starts afresh."""
    old = Baseline.read(path) if path.is_file() and path.stat().st_size else None
    output = Output.file(Baseline.WHAT, path, Baseline.is_at).check()
    if "dataset" not in given:
        if old is None:
            raise BadInput(
                f"A new baseline needs a run: harness gate {path} --update --methods all --dataset NAME"
            )
        given = _amended(_arguments(old, path), given)
    summary, seconds = _timed({"methods": "all", "jobs": 1} | given)  # one at a time, for undisturbed timings
    for mark in marks(summary, seconds).values():
        if mark.value is None:
            raise MethodFailed(
                f"{mark.method} gave no {mark.metric} on {mark.dataset} ({mark.error}); {path} is unchanged."
            )
    found = list(marks(published(summary), seconds).values())
    paths = [
        key for key, value in summary.settings.set.items() if isinstance(value, str) and value.startswith("/")
    ]
    baseline = Baseline(
        settings=_moved(summary.settings, paths, lambda file: os.path.relpath(file, path.parent)),
        paths=paths,
        digests={dataset.name: dataset.digest for dataset in summary.datasets},
        marks=found,
    )
    with output.writing() as files:
        files.text(path, baseline.text() + "\n")
    result = GateResult(
        changes=[judge(mark, mark, seconds, limits) for mark in found], notes=[f"Wrote {path.name}."]
    )
    return result, result


def _arguments(baseline: Baseline, path: Path) -> Arguments:
    return _moved(
        baseline.settings, baseline.paths, lambda file: os.path.normpath(path.absolute().parent / file)
    ).model_dump()


def _moved(settings: Experiment, paths: list[str], move: Callable[[str], str]) -> Experiment:
    """A baseline names files from where it lies, so the gate runs from any folder."""

    def dataset(spec: str) -> str:
        return move(spec) if is_study(spec) else spec

    return settings.but(
        dataset=list(map(dataset, settings.dataset)),
        test_dataset=settings.test_dataset and dataset(settings.test_dataset),
        plugin=list(map(move, settings.plugin)),
        set={key: move(str(value)) if key in paths else value for key, value in settings.set.items()},
    )


def _amended(old: Arguments, changes: Arguments) -> Arguments:
    """Stored settings that the changes leave without an owner or a meaning are dropped."""
    methods = comma_separated(changes.get("methods", old["methods"]))
    gone = set() if "all" in methods else set(old["methods"]) - set(methods)
    kept = {key: value for key, value in old["set"].items() if key.rpartition(".")[0] not in gone}
    stale = (
        ("folds", "repeats", "test_dataset")
        if changes.get("protocol", old["protocol"]) != old["protocol"]
        else ()
    )
    settings = {key: value for key, value in old.items() if key not in (*stale, "reference")} | changes
    return settings | {"set": kept | flat_settings(changes.get("set"))}


def _timed(arguments: Arguments) -> tuple[Summary, float]:
    """A run with the cache off that leaves no folder, and the fixed workload's time around it."""
    options: Arguments = {name: value for name, value in arguments.items() if name != "no_cache"}
    plan = make_plan(options.pop("methods"), options.pop("dataset"), Options.of(options | {"cache": False}))
    tasks, before = plan.tasks(), workload_seconds()
    return summarise(plan, evaluations_of(plan, tasks, search(plan, tasks))), min(before, workload_seconds())
