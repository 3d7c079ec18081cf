"""Gets each job's scores, from the cache or an executor, and turns them into one evaluation a dataset."""

import logging
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from statistics import fmean
from typing import Any

from numpy.typing import NDArray

from ..analysis.calibration import Calibration, calibrated, uncalibrated, weight_of
from ..analysis.evaluation import Evaluation, Fold, MethodPredictions, is_distance
from ..analysis.leaderboard import leaderboard
from ..analysis.ranks import friedman, mean_ranks
from ..core.cohort import Cohort
from ..core.errors import BadInput
from ..core.plugins import Metric, Scores, ranking_metric
from ..core.predictions import Predictions
from ..results.summary import MethodResult, Summary
from .cache import job_keys, read_cache, write_cache
from .executors.calls import Failure
from .executors.local import InProcessExecutor, LocalExecutor
from .executors.slots import Executor, Finished, Outcome, fails_row
from .fingerprints import versions
from .jobs import Job, JobResult
from .options import Options
from .parameters import written_defaults
from .plan import Plan, Task, Variant, as_json
from .plugin_errors import calling_plugin
from .splits import Split

log = logging.getLogger(__name__)


@dataclass
class Search:
    """One method's jobs on one dataset. Of each split's candidates, only the best is kept."""

    task: Task
    variant: Variant
    best: dict[Split, tuple[tuple[float, int], Job, JobResult]] = field(default_factory=dict)
    merits: dict[Job, float] = field(default_factory=dict)  # the criterion on the tuning part
    fit_seconds: float = 0  # of every candidate on every split
    cached: bool = True
    failure: Failure | None = None

    @property
    def tuned(self) -> bool:
        return len(self.variant.candidates) > 1

    @cached_property
    def criterion(self) -> Metric:
        """The ranking metric. But Platt scaling makes any candidate look ideal on the part that it was fitted to."""
        task = self.task
        if self.variant.entry.record.scores != "rank" or not is_distance(task.ranking, task.metrics):
            return task.ranking
        default = ranking_metric(len(task.cohort.labelled.targets))
        return next(metric for metric in task.metrics if metric.name == default)

    def add(self, job: Job, outcome: Outcome) -> None:
        self.merits[job] = (
            self._merit(job, outcome) if self.tuned and isinstance(outcome, JobResult) else math.nan
        )
        if isinstance(outcome, JobResult):
            self.fit_seconds += outcome.fit_seconds
            self.cached &= outcome.cached
            merit = self.merits[job] if self.criterion.higher_is_better else -self.merits[job]
            order = -math.inf if math.isnan(merit) else merit, -job.candidate  # the first among equals
            if job.split not in self.best or order > self.best[job.split][0]:
                self.best[job.split] = order, job, outcome
        elif fails_row(job, outcome):
            if outcome.refused == "parameter":
                raise BadInput(outcome.cause)
            self.failure = self.failure or outcome

    def predictions(self) -> MethodPredictions:
        name, entry = self.variant.name, self.variant.entry
        if failure := self.failure:
            result = MethodResult(
                name=name,
                status=failure.status,
                error=failure.cause,
                exception=failure.exception,
                scores=entry.record.scores,
                tuned=self.tuned,
            )
            return MethodPredictions(result, traceback=failure.traceback or failure.cause)
        _, jobs, results = zip(*(self.best[split] for split in self.task.splits), strict=True)
        bound = (
            written_defaults(entry.function) if isinstance(entry.ref.code, bytes) else {}
        )  # as by a partial
        result = MethodResult(
            name=name,
            status="ok",
            cached=self.cached,
            scores=entry.record.scores,
            tuned=self.tuned,
            notes=list(dict.fromkeys(note for one in results for note in one.notes)),
            parameters=as_json([{**bound, **job.parameters} for job in jobs]),
            fit_seconds=self.fit_seconds / len(results),
            predict_seconds=fmean(one.predict_seconds for one in results),
            peak_memory_mb=round(max(one.peak_memory_mb for one in results)),
        )
        tables = results[0].tables | ({"trials": self._trials(jobs)} if self.tuned else {})
        return replace(
            _scored(self.task, result, [(one.tuning_scores, one.scores) for one in results]), tables=tables
        )

    def _merit(self, job: Job, result: JobResult) -> float:
        task, data, rows = self.task, self.task.cohort.labelled, job.split.tuning
        if self.criterion.name == ranking_metric(len(data.targets)):  # it needs no probabilities
            tuning = uncalibrated(task.cohort, rows, result.tuning_scores)
        else:
            tuning = _calibrated(
                task.cohort,
                task.cohort,
                replace(job.split, test=rows),
                self.variant.entry.record.scores,
                result.tuning_scores,
                result.tuning_scores,
            )
        with calling_plugin(f"The metric {self.criterion.name} cannot be computed"):
            return float(self.criterion.compute(tuning))

    def _trials(self, chosen: Sequence[Job]) -> dict[str, list[Any]]:
        jobs = sorted(self.merits, key=lambda job: (job.split.repeat, job.split.fold, job.candidate))
        return {
            "repeat": [job.split.repeat for job in jobs],
            "fold": [job.split.fold for job in jobs],
            **{key: [_cell(job.parameters[key]) for job in jobs] for key in jobs[0].parameters},
            self.criterion.name: [_cell(self.merits[job]) for job in jobs],
            "chosen": [job in chosen for job in jobs],
        }


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | None) else str(value)


def _scored(task: Task, result: MethodResult, scores: Sequence[tuple[NDArray, NDArray]]) -> MethodPredictions:
    """From each split's tuning and test scores."""
    # To reweight each site by its own share of cases would give them all the same risk.
    sampled = None if task.by is None else float(task.tested.risk_among()[0])
    folds = [
        _calibrated(task.cohort, task.tested, split, result.scores, *pair, sampled)
        for split, pair in zip(task.splits, scores, strict=True)
    ]
    return MethodPredictions(result, folds, [tuning for tuning, _ in scores])


def _calibrated(
    cohort: Cohort,
    tested: Cohort,
    split: Split,
    kind: Scores,
    tuning_scores: NDArray,
    scores: NDArray,
    sampled: float | None = None,
) -> Predictions:
    calibration = Calibration.fit(tuning_scores, cohort, split.train, split.tuning, kind)
    cells = tested.labelled.labels[split.test], tested.labelled.at_risk[split.test]
    populations = cohort.sampling.reweight_to, tested.sampling.reweight_to
    return calibrated(scores, calibration, *cells, *populations, weight_of(tested, split.test), sampled)


def from_elsewhere(plan: Plan, tasks: Sequence[Task]) -> dict[Task, list[MethodPredictions]]:
    """The methods of `--scores`."""
    found: dict[Task, list[MethodPredictions]] = {task: [] for task in tasks}
    for (name, file), task in product(plan.scores.items(), tasks):
        from .outside_scores import read_scores  # DuckDB is slow to import

        result = MethodResult(
            name=name, status="ok", notes=[f"harness did not run it: its scores are from {file.name}"]
        )
        found[task].append(_scored(task, result, read_scores(name, file, task, several=len(tasks) > 1)))
    return found


def evaluate(
    plan: Plan, tasks: Sequence[Task], meanwhile: Callable[[], None] = lambda: None
) -> list[Evaluation]:
    """`meanwhile` is done in a thread while the jobs run."""
    outside = from_elsewhere(plan, tasks)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(meanwhile)
        searches = search(plan, tasks)
    return [
        evaluation_of(plan, task, [one.predictions() for one in searches if one.task is task] + outside[task])
        for task in tasks
    ]


def evaluation_of(plan: Plan, task: Task, methods: Sequence[MethodPredictions]) -> Evaluation:
    return Evaluation(
        task.name,
        task.digest,
        task.cohort,
        task.tested,
        [Fold(split.repeat, split.fold, split.test, split.train, split.tuning) for split in task.splits],
        methods,
        task.metrics,
        task.ranking,
        plan.reference,
        plan.options.margin,
        task.subgroups,
        task.by,
        task.warnings,
        plan.registry.metrics_for(1),
    )


def summarise(plan: Plan, evaluations: Sequence[Evaluation]) -> Summary:
    log.info("Computing intervals and tests")
    with calling_plugin("The metrics cannot be computed"):
        datasets = [leaderboard(evaluation, plan.options.seed) for evaluation in evaluations]
    return Summary(
        seed=plan.options.seed,
        isolated=not plan.options.debug,
        datasets=datasets,
        ranks=(ranks := mean_ranks(datasets)),
        # The points of a sweep are one dataset, and no independent evidence.
        friedman=friedman(ranks) if ranks and len(datasets) == len(plan.datasets) else None,
        settings=plan.experiment(),
        versions=versions(),
    )


def search(plan: Plan, tasks: Sequence[Task]) -> list[Search]:
    searches = {(task.name, one.name): Search(task, one) for one in plan.variants for task in tasks}
    jobs = [job for one in searches.values() for job in one.task.jobs(one.variant)]
    with closing(_outcomes(plan, tasks, jobs)) as outcomes:
        for done, (job, outcome) in enumerate(outcomes, 1):
            searches[job.row].add(job, outcome)
            log.info(
                "%d of %d jobs: %s", done, len(jobs), job.row[1], extra={"done": done, "total": len(jobs)}
            )
    return list(searches.values())


def _outcomes(plan: Plan, tasks: Sequence[Task], jobs: Sequence[Job]) -> Finished:
    executor, keys, left = _executor(plan.options), {}, []
    if plan.options.cache and not plan.options.debug:
        keys = job_keys(
            jobs, {one.entry.ref: one.entry.record for one in plan.variants}, executor.environment()
        )
    for job in jobs:
        if job in keys and (result := read_cache(keys[job])):
            yield job, result
        else:
            left.append(job)
    if not left:
        return
    data = {
        name: cohort.labelled
        for task in tasks
        for name, cohort in zip(task.digests, (task.cohort, task.tested), strict=True)
    }
    log.info("Starting %d jobs", len(left), extra={"done": len(jobs) - len(left), "total": len(jobs)})
    with closing(executor.run(left, data)) as finished:
        for job, outcome in finished:
            if isinstance(outcome, JobResult) and job in keys and not write_cache(keys[job], outcome):
                keys = {}
            yield job, outcome


def _executor(options: Options) -> Executor:
    if options.scheduler:
        from .executors.cluster import DaskExecutor

        return DaskExecutor(options.timeout, options.scheduler)
    return InProcessExecutor() if options.debug else LocalExecutor(options.timeout, options.jobs)
