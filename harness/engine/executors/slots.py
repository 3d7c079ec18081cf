"""Which worker a job gets, and the interface of every executor."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

from ...core.histories import Labelled
from ...store.scratch import no_scratch_space, scratch
from ..jobs import Job, JobResult, JobRunner, store_data
from ..registry import PluginRef
from .calls import Failure
from .devices import own_gpu
from .workers import ProcessWorker

Outcome = JobResult | Failure
Finished = Generator[tuple[Job, Outcome], None, None]


class Executor(Protocol):
    def environment(self) -> str:
        """What its jobs compute on, for the cache's keys."""

    def run(self, jobs: Sequence[Job], data: Mapping[str, Labelled]) -> Finished:
        """Yields jobs as they finish. Once one `fails_row`, the others of that row are dropped."""


def fails_row(job: Job, outcome: Outcome) -> bool:
    """A point of the grid may be past one of the method's limits. It is then passed over."""
    return isinstance(outcome, Failure) and not (job.candidate and outcome.refused)


@contextmanager
def shared(data: Mapping[str, Labelled]) -> Iterator[Path]:
    """A private folder from which jobs read their data."""
    with scratch() as folder:
        try:
            for digest, labelled in data.items():
                store_data(labelled, folder, digest)
        except OSError as error:
            raise no_scratch_space(error.strerror) from error
        yield folder


class WorkerSlot:
    """Runs one job at a time, each in a fresh process unless its method is reusable and ran here last."""

    def __init__(self) -> None:
        self.held = ExitStack()  # the worker, and its GPU
        self.worker: ProcessWorker | None = None
        self.method: PluginRef | None = None
        self.interrupted = False

    def run(self, job: Job, folder: Path, timeout: float) -> Outcome:
        failure = None
        if self.worker is None or self.method != job.method:
            self.close()
            gpu = self.held.enter_context(own_gpu()) if job.gpu else None
            self.worker, self.method = ProcessWorker(partial(JobRunner, job.method), gpu=gpu), job.method
            self.held.callback(self.worker.close)
            if self.interrupted:
                self.worker.close()
            failure = self.worker.call(JobRunner.warm_up, job, folder, timeout=timeout)
        outcome: Outcome = (
            self.worker.call(JobRunner.run, job, folder, timeout=timeout) if failure is None else failure
        )
        if isinstance(outcome, Failure) or not job.reusable:
            self.close()
        return outcome

    def interrupt(self) -> None:
        """From another thread: the job in progress fails, and so does any later one."""
        self.interrupted = True
        if worker := self.worker:
            worker.close()

    def close(self) -> None:
        self.held.close()
        self.worker = None
