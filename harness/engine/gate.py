"""Repeats a baseline's run, or writes a baseline from one."""

import logging
import os
from pathlib import Path

from ..analysis.disclosure import published, published_change
from ..analysis.gate import judge, limits_with, marks
from ..core.errors import BadInput, MethodFailed
from ..results.baseline import Baseline, Change, GateResult
from ..results.summary import Summary
from ..store.outputs import Output
from .evaluating import evaluate, summarise
from .experiment_file import Arguments, amended, arguments_of, read_experiment
from .options import Options
from .plan import Plan, make_plan
from .plugin_files import read_plugin_files
from .registry import load_registry
from .workload import workload_seconds

log = logging.getLogger(__name__)

OF_THIS_MACHINE = (
    "plugin",
    "jobs",
    "timeout",
    "no_cache",
)  # what a check may set; the rest is the baseline's


IGNORED = "no_cache", "format", "defaults"  # a changed default is a change to guard against


def check_baseline(path: Path, given: Arguments, limits: Arguments) -> tuple[GateResult, GateResult]:
    """What moved: exactly, and as it may be published."""
    if extra := [name for name in given if name not in OF_THIS_MACHINE]:
        what = "An experiment file" if "experiment" in extra else f"--{extra[0].replace('_', '-')}"
        raise BadInput(f"{what} needs --update: a check repeats the baseline's own run.")
    baseline = Baseline.read(path)
    arguments = _arguments(baseline, path)
    registry = load_registry(read_plugin_files((arguments | given)["plugin"]))
    allowed = limits_with(baseline, limits, registry.entries["metric"])
    found = [
        name for name, table in arguments["methods"].items() if table["use"] in registry.entries["method"]
    ]
    arguments = amended(arguments, given | {"methods": found})
    changes = {mark.row: (judge(mark, None, None, 1, allowed),) * 2 for mark in baseline.marks}
    notes: list[str] = []

    def compare(plan: Plan, rows: set[tuple[str, str]]) -> None:
        summary, seconds = _timed(plan)
        exact, shown = marks(summary, seconds), marks(published(summary), seconds)
        for row in rows & exact.keys():
            change = judge(changes[row][0].before, exact[row], shown[row], seconds, allowed)
            changes[row] = change, published_change(change, shown[row])
        changed = [one.name for one in summary.datasets if one.digest != baseline.digests.get(one.name)]
        notes[:] = [f"The data of {name} is not the baseline's." for name in changed]

    if found or arguments["scores"]:
        compare(_plan(arguments), set(changes))
    if slow := {row for row, (change, _) in changes.items() if "runtime" in change.problems}:
        log.info("Timing again, one job at a time: %s", ", ".join(sorted({method for _, method in slow})))
        compare(_plan(arguments | {"jobs": 1}).only({method for _, method in slow}), slow)
    exact, shown = (
        GateResult(changes=list(view), notes=notes) for view in zip(*changes.values(), strict=True)
    )
    return exact, shown


def update_baseline(path: Path, given: Arguments, limits: Arguments) -> tuple[GateResult, GateResult]:
    """What is not named again stays as the old baseline has it, unless a dataset or an experiment is named."""
    old = Baseline.read(path) if path.is_file() and path.stat().st_size else None
    output = Output.file(Baseline.WHAT, path, Baseline.is_at).check()
    if experiment := given.pop("experiment", None):
        given = read_experiment(Path(experiment), given)
    elif "dataset" not in given:
        if old is None:
            raise BadInput(
                f"A new baseline needs a run: harness gate {path} --update --methods all --dataset NAME"
            )
        given = amended(_arguments(old, path), given)
    plan = _plan({"methods": "all", "jobs": 1} | given)  # one at a time, for undisturbed timings
    allowed = limits_with(old, limits, plan.registry.entries["metric"])
    for entry in plan.methods.values():
        entry.ref.require_findable("the gate")
    if not all(
        isinstance(spec, str | Path | None) for spec in (*plan.datasets.values(), plan.options.test_dataset)
    ):
        raise BadInput(
            "The gate could not find a Cohort from Python again, or a study's dict. "
            "Give a study file or a plugin's dataset."
        )
    settings = plan.experiment().relocated(lambda file: os.path.relpath(file, path.parent))
    if published(settings) != settings:
        raise BadInput("A parameter holds an absolute path, which a baseline cannot keep. Give it from here.")
    summary, seconds = _timed(plan)
    for mark in marks(summary, seconds).values():
        if mark.value is None:
            cause = mark.error or "it is undefined for these scores"
            raise MethodFailed(
                f"{mark.method} gave no {mark.metric} on {mark.dataset} ({cause}); {path} is unchanged."
            )
    found = list(marks(published(summary), seconds).values())
    baseline = Baseline(
        settings=settings,
        limits=allowed,
        digests={dataset.name: dataset.digest for dataset in summary.datasets},
        marks=found,
    )
    with output.writing() as files:
        files.write(path, baseline.text() + "\n")
    changes: list[Change] = [judge(mark, mark, mark, seconds, allowed) for mark in found]
    result = GateResult(changes=changes, notes=[], written=path.name)
    return result, result


def _arguments(baseline: Baseline, path: Path) -> Arguments:
    return arguments_of(baseline.settings.relocated(lambda file: os.path.normpath(path.parent / file)))


def _plan(arguments: Arguments) -> Plan:
    options = {name: value for name, value in arguments.items() if name not in IGNORED}
    return make_plan(options.pop("methods"), options.pop("dataset"), Options.of(options | {"cache": False}))


def _timed(plan: Plan) -> tuple[Summary, float]:
    """A run that leaves no folder, and the fixed workload's time around it."""
    tasks, before = plan.tasks(), workload_seconds()
    return summarise(plan, evaluate(plan, tasks)), min(before, workload_seconds())
