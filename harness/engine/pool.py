"""Runs jobs on this machine. A worker serves one method, so its peak memory is that method's own."""

import queue
import threading
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path

import joblib
import psutil

from ..core.histories import Labelled
from .jobs import Job, MethodRef, Result, run_job, store, warm_up
from .reaper import scratch_folder
from .worker import Failure, Worker

START_UP_SECONDS = 20  # on top of --timeout, for the warm-up's imports and compilation
WORKER_BYTES, BYTES_PER_EVENT = 800e6, 40  # what to reserve for a worker, when choosing how many to start

Finished = Generator[tuple[Job, Result | Failure], None, None]


class Seat:
    """Runs one job at a time, keeping its worker for as long as the method stays the same."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.method: MethodRef | None = None

    def run(self, job: Job, folder: Path, timeout: float) -> Result | Failure:
        outcome: Result | Failure | None = None
        if (worker := self.worker) is None or job.method != self.method:
            self.close()
            worker = Worker()
            self.worker, self.method = worker, job.method
            outcome = worker.call(warm_up, job, folder, timeout=timeout + START_UP_SECONDS)
        outcome = outcome or worker.call(run_job, job, folder, timeout=timeout)
        if isinstance(outcome, Failure):
            self.close()
            if outcome.status == "timeout":
                return Failure("timeout", f"a job took more than {timeout:g} seconds; raise --timeout")
        return outcome

    def close(self) -> None:
        worker, self.worker = self.worker, None
        if worker:
            worker.close()


def default_workers(data: Mapping[str, Labelled]) -> int:
    """One a core, or as many as fit in memory."""
    events = max(len(labelled.histories.code) for labelled in data.values())
    fit = psutil.virtual_memory().available // (WORKER_BYTES + BYTES_PER_EVENT * events)
    return max(1, min(joblib.cpu_count(), int(fit)))


def run_locally(
    jobs: Sequence[Job],
    data: Mapping[str, Labelled],
    timeout: float,
    workers: int | None,
    scratch: Path | None,
) -> Finished:
    """Yields jobs as they finish. Once a method has failed on a dataset, its other jobs there are dropped."""
    waiting, lock = list(jobs), threading.Lock()
    seats = [Seat() for _ in range(min(workers or default_workers(data), len(jobs)))]
    serving: dict[Seat, str] = {}
    finished: queue.SimpleQueue[tuple[Job, Result | Failure] | Exception | None] = queue.SimpleQueue()

    def take(seat: Seat) -> Job | None:
        """More of the same method, or else the method with the fewest workers and then the most jobs left."""
        with lock:
            mine = serving.pop(seat, None)
            busy, left = Counter(serving.values()), Counter(job.method.name for job in waiting)
            if not left:
                return None
            serving[seat] = name = min(left, key=lambda name: (name != mine, busy[name], -left[name]))
            return waiting.pop(next(place for place, job in enumerate(waiting) if job.method.name == name))

    def work(seat: Seat, folder: Path) -> None:
        try:
            while job := take(seat):
                outcome = seat.run(job, folder, timeout)
                if isinstance(outcome, Failure):
                    with lock:
                        waiting[:] = [other for other in waiting if not other.shares_row(job)]
                finished.put((job, outcome))
        except Exception as error:
            finished.put(error)
        finally:
            seat.close()
            finished.put(None)

    folder, reaper = scratch_folder(scratch)
    try:
        for digest, labelled in data.items():
            store(labelled, folder, digest)
        for seat in seats:
            threading.Thread(target=work, args=(seat, folder), daemon=True).start()
        for _ in seats:
            while item := finished.get():
                if isinstance(item, Exception):
                    raise item
                yield item
    finally:
        with lock:
            waiting.clear()
        for seat in seats:
            seat.close()
        reaper.reap()
