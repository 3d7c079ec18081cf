"""Gets each job's scores, from the cache or an executor, and turns them into one evaluation a dataset."""

import logging
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from statistics import fmean

from ..analysis.calibration import Calibration, calibrated
from ..analysis.evaluation import Evaluation, Fold, MethodPredictions
from ..analysis.leaderboard import leaderboard
from ..analysis.ranks import mean_ranks
from ..core.errors import BadInput
from ..core.predictions import Predictions
from ..results.summary import MethodResult, Summary
from .cache import job_keys, read_cache, write_cache
from .executors.calls import Failure
from .executors.local import InProcessExecutor, LocalExecutor
from .executors.slots import Executor, Finished, Outcome, fails_row
from .fingerprints import digest, versions
from .jobs import Job, JobResult
from .options import Options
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
    fit_seconds: float = 0  # of every candidate on every split
    cached: bool = True
    failure: Failure | None = None

    def add(self, job: Job, outcome: Outcome) -> None:
        if isinstance(outcome, JobResult):
            self.fit_seconds += outcome.fit_seconds
            self.cached &= outcome.cached
            merit = self._merit(job, outcome), -job.candidate  # the first among equals
            if job.split not in self.best or merit > self.best[job.split][0]:
                self.best[job.split] = merit, job, outcome
        elif fails_row(job, outcome):
            if outcome.refused == "parameter":
                raise BadInput(outcome.cause)
            self.failure = self.failure or outcome

    def predictions(self) -> MethodPredictions:
        name, task, tuned = self.variant.name, self.task, len(self.variant.candidates) > 1
        if failure := self.failure:
            result = MethodResult(
                name=name,
                status=failure.status,
                error=failure.cause,
                exception=failure.exception,
                tuned=tuned,
            )
            return MethodPredictions(result, traceback=failure.traceback or failure.cause)
        _, jobs, results = zip(*(self.best[split] for split in task.splits), strict=True)
        result = MethodResult(
            name=name,
            status="ok",
            cached=self.cached,
            tuned=tuned,
            notes=list(dict.fromkeys(note for one in results for note in one.notes)),
            parameters=as_json([job.parameters for job in jobs]),
            fit_seconds=self.fit_seconds / len(results),
            predict_seconds=fmean(one.predict_seconds for one in results),
            peak_memory_mb=round(max(one.peak_memory_mb for one in results)),
        )
        folds = list(map(self._calibrated, task.splits, results))
        return MethodPredictions(result, folds, [one.tuning_scores for one in results], results[0].tables)

    def _merit(self, job: Job, result: JobResult) -> float:
        """The ranking metric on the tuning part."""
        if len(self.variant.candidates) == 1:
            return 0
        data, rows, metric = self.task.cohort.labelled, job.split.tuning, self.task.ranking
        with calling_plugin(f"The metric {metric.name} cannot be computed"):
            value = metric.compute(
                Predictions.of_scores(data.labels[rows], data.at_risk[rows], result.tuning_scores)
            )
        return value if math.isfinite(value) else -math.inf

    def _calibrated(self, split: Split, result: JobResult) -> Predictions:
        cohort, tested = self.task.cohort, self.task.tested
        calibration = Calibration.fit(result.tuning_scores, cohort.labelled, split.train, split.tuning)
        cells = tested.labelled.labels[split.test], tested.labelled.at_risk[split.test]
        return calibrated(
            result.scores, calibration, *cells, cohort.sampling.reweight_to, tested.sampling.reweight_to
        )


def evaluations_of(plan: Plan, tasks: Sequence[Task], searches: Sequence[Search]) -> list[Evaluation]:
    return [
        Evaluation(
            task.name,
            task.digests[0] if len(set(task.digests)) == 1 else digest(*task.digests),
            task.cohort,
            task.tested,
            [Fold(split.repeat, split.fold, split.test, split.train, split.tuning) for split in task.splits],
            [one.predictions() for one in searches if one.task is task],
            task.metrics,
            task.ranking,
            plan.reference,
        )
        for task in tasks
    ]


def summarise(plan: Plan, evaluations: Sequence[Evaluation]) -> Summary:
    log.info("Computing intervals and tests")
    with calling_plugin("The metrics cannot be computed"):
        datasets = [leaderboard(evaluation, plan.options.seed) for evaluation in evaluations]
    return Summary(
        seed=plan.options.seed,
        isolated=not plan.options.debug,
        datasets=datasets,
        ranks=mean_ranks(datasets),
        settings=plan.experiment(),
        versions=versions(),
    )


def search(plan: Plan, tasks: Sequence[Task]) -> list[Search]:
    searches = {(task.name, one.name): Search(task, one) for one in plan.variants for task in tasks}
    jobs = [job for one in searches.values() for job in one.task.jobs(one.variant, plan.options.seed)]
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
