"""Carries out a plan, and gathers its jobs' outcomes into one evaluation a dataset."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ..analysis.calibration import calibrated
from ..analysis.evaluation import Entrant, Evaluation, Fold
from ..core.errors import BadInput, MethodFailed
from ..core.histories import Labelled
from ..engine.execution import cache_keys, execute
from ..engine.fingerprints import digest
from ..engine.jobs import Job, Result
from ..engine.worker import Failure
from .options import Options
from .planning import Plan, Task

log = logging.getLogger(__name__)


def evaluate(plan: Plan, options: Options, scratch: Path | None = None) -> list[Evaluation]:
    """The data lies under `scratch`, or else the system's temporary folder, while workers need it."""
    jobs = [job for entry in plan.entries for task in plan.tasks for job in task.jobs[entry.record.name]]
    data: dict[str, Labelled] = {}
    for task in plan.tasks:
        job = task.jobs[plan.reference][0]
        data |= {job.data: task.cohort.labelled, job.test_data: task.tested.labelled}
    keys = cache_keys(jobs, plan.entries) if options.cache else {}
    outcomes = execute(
        jobs,
        keys,
        data,
        timeout=options.timeout,
        workers=options.jobs,
        scheduler=options.scheduler,
        scratch=scratch,
    )
    return [
        Evaluation(
            task.name,
            _digest(task.jobs[plan.reference][0]),
            task.cohort,
            task.tested,
            [Fold(split.repeat, split.fold, split.test) for split in task.splits],
            [_entrant(task, jobs, outcomes) for jobs in task.jobs.values()],
            plan.registry.metrics_for(len(task.cohort.labelled.targets)),
            plan.reference,
        )
        for task in plan.tasks
    ]


def as_json(value: Any) -> Any:
    """Parameters may be paths or other objects; those are shown as text."""
    return json.loads(json.dumps(value, default=str), parse_constant=str)


def _digest(job: Job) -> str:
    return job.data if job.data == job.test_data else digest(job.data, job.test_data)


def _entrant(task: Task, jobs: Sequence[Job], outcomes: Mapping[Job, Result | Failure]) -> Entrant:
    first = jobs[0]
    record: dict[str, Any] = {"status": "ok", "error": None, "cached": False, "tuned": len(first.choices) > 1}
    record |= {
        "notes": [],
        "parameters": [],
        "fit_seconds": None,
        "predict_seconds": None,
        "peak_memory_mb": None,
    }
    results = [result for job in jobs if isinstance(result := outcomes.get(job), Result)]
    if len(results) < len(jobs):
        failure = next(
            one for job, one in outcomes.items() if isinstance(one, Failure) and job.shares_row(first)
        )
        record |= {"status": failure.status, "error": _published(failure, task, first.method.name)}
        return Entrant(first.method.name, [], record, traceback=failure.traceback or failure.cause)

    data = task.tested.labelled
    populations = task.cohort.sampling.reweight_to, task.tested.sampling.reweight_to
    predictions = [
        calibrated(
            result.scores, result.calibration, data.labels[split.test], data.at_risk[split.test], *populations
        )
        for result, split in zip(results, task.splits, strict=True)
    ]
    record |= {
        "cached": all(result.cached for result in results),
        "notes": list(dict.fromkeys(note for result in results for note in result.notes)),
        "parameters": as_json([first.choices[result.choice] for result in results]),
        "fit_seconds": fmean(result.fit_seconds for result in results),
        "predict_seconds": fmean(result.predict_seconds for result in results),
        "peak_memory_mb": round(max(result.peak_memory_mb for result in results)),
    }
    return Entrant(first.method.name, predictions, record, results[0].tables)


def _published(failure: Failure, task: Task, method: str) -> str:
    """A library's message may quote the data, so for real patients it is shown but not put in shared files."""
    ours = failure.kind in ("", BadInput.__name__, MethodFailed.__name__)
    if ours or (task.cohort.simulated and task.tested.simulated):
        return failure.cause
    log.warning("%s failed on %s: %s", method, task.name, failure.cause)
    return f"{failure.kind}; its message is in private/errors.txt"
