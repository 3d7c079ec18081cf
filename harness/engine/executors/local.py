"""Runs jobs on this machine. A worker serves one method, so its peak memory is that method's own."""

import queue
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...core.histories import Labelled
from ...store import allowance
from ..jobs import Job, JobRunner
from .devices import computing_environment, gpus
from .slots import Finished, Outcome, WorkerSlot, fails_row, shared
from .workers import InProcessWorker

WORKER_BYTES, BYTES_PER_EVENT = 800e6, 40  # what to reserve for a worker, when choosing how many to start


@dataclass(frozen=True)
class LocalExecutor:
    timeout: float
    workers: int | None = None

    def environment(self) -> str:
        return computing_environment()

    def run(self, jobs: Sequence[Job], data: Mapping[str, Labelled]) -> Finished:
        by_method: dict[object, list[Job]] = defaultdict(list)
        for job in sorted(jobs, key=lambda job: not job.gpu):  # networks take longest
            by_method[job.method].append(job)
        workers = self.workers or default_workers(data)
        # Each method gets one worker before any gets a second, since starting one has its cost.
        queues = [(own, iter(own)) for own in by_method.values()]
        turns = [
            (waiting, WorkerSlot())
            for turn in range(workers)
            for own, waiting in queues
            if turn < min(len(own), (own[0].gpu and len(gpus())) or workers)
        ]
        finished: queue.SimpleQueue[tuple[Job, Outcome] | Future[None]] = queue.SimpleQueue()
        failed = set()

        def work(waiting: Iterator[Job], slot: WorkerSlot, folder: Path) -> None:
            with closing(slot):
                while not slot.interrupted and (job := next(waiting, None)):
                    if job.row not in failed:
                        outcome = slot.run(job, folder, self.timeout)
                        if fails_row(job, outcome):
                            failed.add(job.row)
                        finished.put((job, outcome))

        with shared(data) as folder, ThreadPoolExecutor(workers) as threads:
            try:
                for turn in turns:
                    threads.submit(work, *turn, folder).add_done_callback(finished.put)
                for _ in turns:
                    while not isinstance(item := finished.get(), Future):
                        yield item
                    item.result()
            finally:
                for _, slot in turns:
                    slot.interrupt()


class InProcessExecutor:
    def environment(self) -> str:
        return computing_environment()

    def run(self, jobs: Sequence[Job], data: Mapping[str, Labelled]) -> Finished:
        failed = set()
        with shared(data) as folder:
            for job in jobs:
                if job.row not in failed:
                    worker = InProcessWorker(partial(JobRunner, job.method))
                    outcome = worker.call(JobRunner.run, job, folder, timeout=0)
                    if fails_row(job, outcome):
                        failed.add(job.row)
                    yield job, outcome


def default_workers(data: Mapping[str, Labelled]) -> int:
    """One a core, or as many as fit in memory."""
    events = max(len(labelled.histories.code) for labelled in data.values())
    return max(
        1, min(allowance.cores(), int(allowance.memory() // (WORKER_BYTES + BYTES_PER_EVENT * events)))
    )
