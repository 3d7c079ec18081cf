"""`harness gate`: repeats a baseline's run, and fails on a regression in quality or runtime."""

import json
import logging
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from ..analysis.gate import Change, Limits, Mark, judge, marks
from ..core.errors import BadInput, MethodFailed
from ..engine.parameters import flat_settings
from ..engine.plugin_files import read_plugin_files
from ..engine.registry import load_registry
from ..engine.workload import workload_seconds
from ..report.gate import render_gate
from ..report.run_folder import read_versioned
from .comparison import repeatable, summarise
from .datasets import comma_separated, is_study
from .evaluating import evaluate
from .options import Options, plugin_paths
from .planning import make_plan

log = logging.getLogger(__name__)

FORMAT = 1
WHAT = "a baseline from harness gate --update"
OF_THIS_MACHINE = (
    "plugin",
    "jobs",
    "timeout",
    "no_cache",
)  # what a check may set; the rest is the baseline's

Json = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Verdict:
    changes: list[Change]
    notes: list[str]

    @property
    def passed(self) -> bool:
        return not any(change.problems for change in self.changes)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return render_gate(self.changes, self.notes, "table")


def gate(baseline: str | Path, *, update: bool = False, **options: Any) -> Verdict:
    """Checks against a baseline, or with `update` writes one from `methods`, `dataset` and the options of `run`.

    The limits are `max_drop`, `max_rise`, `max_slowdown` and `min_seconds`.
    """
    path = Path(baseline)
    limits = Limits(**{one.name: options.pop(one.name) for one in fields(Limits) if one.name in options})
    if update:
        return _update(path, options, limits)
    if extra := [name for name in options if name not in OF_THIS_MACHINE]:
        raise BadInput(
            f"--{extra[0].replace('_', '-')} needs --update: a check repeats the baseline's own run."
        )
    settings, expected, digests = _read(path)
    return _check(settings | options, expected, digests, limits)


def _check(settings: Json, expected: list[Mark], digests: Json, limits: Limits) -> Verdict:
    installed = load_registry(read_plugin_files(plugin_paths(settings["plugin"]))).entries["method"]

    def changes(wanted: list[Mark], **overrides: Any) -> tuple[list[Change], Json]:
        methods = list(dict.fromkeys(mark.method for mark in wanted if mark.method in installed))
        if not methods:
            return [judge(mark, None, 1, limits) for mark in wanted], {}
        summary, seconds = _timed(_amended(settings, {"methods": methods, **overrides}))
        now = {(mark.dataset, mark.method): mark for mark in marks(summary, seconds)}
        return [
            judge(mark, now.get((mark.dataset, mark.method)), seconds, limits) for mark in wanted
        ], _digests(summary)

    first, digests_now = changes(expected)
    slow = [change.before for change in first if "runtime" in change.problems]
    if slow:
        log.info("Timing again, one job at a time: %s", ", ".join(mark.method for mark in slow))
    second = {change.before: change for change in changes(slow, jobs=1)[0]}
    notes = [
        f"The data of {name} is not the baseline's."
        for name in digests_now
        if digests_now[name] != digests.get(name)
    ]
    return Verdict([second.get(change.before, change) for change in first], notes)


def _update(path: Path, options: Json, limits: Limits) -> Verdict:
    """What is not named again stays as the old baseline has it, unless `dataset` is named: that starts afresh."""
    old = _read(path)[0] if path.exists() and path.stat().st_size else {}
    if "dataset" not in options:
        if not old:
            raise BadInput(
                f"A new baseline needs a run: harness gate {path} --update --methods all --dataset NAME"
            )
        options = _amended(old, options)
    summary, seconds = _timed(
        {"methods": "all", "jobs": 1} | options
    )  # one at a time, for undisturbed timings
    found = marks(summary, seconds)
    for mark in found:
        if mark.value is None:
            raise MethodFailed(
                f"{mark.method} gave no {mark.metric} on {mark.dataset} ({mark.error}); {path} is unchanged."
            )
    content = {
        "format": FORMAT,
        "settings": _moved(summary["settings"], lambda file: os.path.relpath(file, path.parent)),
        "digests": _digests(summary),
        "marks": [asdict(replace(mark, runtime=round(mark.runtime or 0, 4))) for mark in found],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1) + "\n", "utf-8")
    return Verdict([judge(mark, mark, seconds, limits) for mark in found], [f"Wrote {path}."])


def _amended(old: Json, changes: Json) -> Json:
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


def _read(path: Path) -> tuple[Json, list[Mark], Json]:
    content = read_versioned(path, FORMAT, WHAT, "settings", "marks", "digests")
    try:
        settings = _moved(content["settings"], lambda file: os.path.normpath(path.parent / file))
        expected = [Mark(**mark) for mark in content["marks"]]
        usable = all(mark.value + mark.runtime < float("inf") for mark in expected)  # type: ignore[operator]
        Options.of({key: value for key, value in settings.items() if key not in ("methods", "dataset")})
        if not (expected and usable and settings["methods"] and isinstance(settings["set"], dict)):
            raise ValueError("nothing to check")
        return settings, expected, dict(content["digests"])
    except (TypeError, KeyError, ValueError) as error:
        raise BadInput(f"{path} is damaged, or is not {WHAT}.") from error


def _moved(settings: Json, move: Callable[[str], str]) -> Json:
    """A baseline names study and plugin files from where it lies, so the gate runs from any folder."""

    def dataset(source: str) -> str:
        return move(source) if is_study(source) else source

    return settings | {
        "dataset": [dataset(source) for source in settings["dataset"]],
        "test_dataset": dataset(settings["test_dataset"]),
        "plugin": [move(file) for file in settings["plugin"]],
    }


def _timed(settings: Json) -> tuple[Json, float]:
    """A run with the cache off that leaves no folder, and the fixed workload's time around it."""
    options: Json = settings | {"cache": False}
    methods, dataset = options.pop("methods"), options.pop("dataset")
    chosen = Options.of(options)
    plan = make_plan(methods, dataset, chosen)
    before = workload_seconds()
    evaluations = evaluate(plan, chosen)
    return summarise(evaluations, repeatable(plan, dataset, chosen), Path()), min(before, workload_seconds())


def _digests(summary: Json) -> Json:
    return {dataset["name"]: dataset["digest"] for dataset in summary["datasets"]}
