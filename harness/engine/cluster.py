"""Runs jobs on a Dask cluster. Each task hands its job to a worker process, exactly as a local run does."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..core.errors import BadInput, one_line
from ..core.histories import Labelled
from .fingerprints import package_digest
from .jobs import Job, Result, store
from .pool import Finished, Seat
from .reaper import Reaper, scratch_folder
from .worker import Failure

try:
    import distributed
except ImportError:
    raise BadInput('--scheduler needs Dask. Install the extra: pip install ".[dask]"') from None

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10


def run_on_cluster(
    jobs: Sequence[Job], data: Mapping[str, Labelled], timeout: float, address: str
) -> Finished:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise BadInput(f"--scheduler {address} cannot be reached: {one_line(error)}") from error
    run, code = uuid4().hex, package_digest("harness")
    with client:
        log.info("Waiting for a Dask worker")
        client.wait_for_workers(1)
        # Sent once. Unlike scattered data, a task's result is made again if its worker dies.
        sent = {
            digest: client.submit(_Parcel(labelled).open, key=_key(run, digest))
            for digest, labelled in data.items()
        }
        futures = {}
        for place, job in enumerate(jobs):
            call = (
                _Parcel(job),
                {digest: sent[digest] for digest in (job.data, job.test_data)},
                timeout,
                run,
                code,
            )
            futures[client.submit(_run, *call, key=f"job-{run}{place}", priority=-place)] = job
        for future in distributed.as_completed(futures, loop=client.loop):
            if future not in futures:
                continue
            job, outcome = futures.pop(future), _outcome(future)
            if isinstance(outcome, Failure):
                dropped = [other for other in futures if futures[other].shares_row(job)]
                for other in dropped:
                    del futures[other]
                client.cancel(dropped)
            yield job, outcome


def _key(run: str, digest: str) -> str:
    return f"data-{run}{digest}"


def _outcome(future: Any) -> Result | Failure:
    try:
        return future.result()
    except Exception as error:
        return Failure("failed", f"on the cluster: {one_line(error)}")


class _Parcel:
    """Keeps Dask from searching a dataclass for tasks and rebuilding it."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> Any:
        return self.content


@dataclass
class _Visit:
    """What one run keeps on one Dask worker between tasks."""

    folder: Path
    reaper: Reaper
    keys: set[str] = field(default_factory=set)  # of the data that it has stored
    seats: dict[int, Seat] = field(default_factory=dict)  # by thread


_visits: dict[str, _Visit] = {}
_lock = threading.Lock()


def _run(
    parcel: _Parcel, data: Mapping[str, Labelled], timeout: float, run: str, code: str
) -> Result | Failure:
    if code != package_digest("harness"):
        return Failure(
            "failed", "a Dask worker has another version of harness; install the same one everywhere"
        )
    host = distributed.get_worker()
    with _lock:
        if run not in _visits:
            _visits[run] = _Visit(*scratch_folder(host.local_directory))
            threading.Thread(target=_leave_when_done, args=(run, host), daemon=True).start()
        visit = _visits[run]
        for digest, labelled in data.items():
            if _key(run, digest) not in visit.keys:
                store(labelled, visit.folder, digest)
                visit.keys.add(_key(run, digest))
        seat = visit.seats.setdefault(threading.get_ident(), Seat())
    return seat.run(parcel.open(), visit.folder, timeout)


def _leave_when_done(run: str, host: Any) -> None:
    """Dask drops a run's data when the run ends, however it ends. Our copy and our workers then go too."""
    while True:
        time.sleep(0.5)
        with _lock:
            if not any(key in host.data for key in _visits[run].keys):
                visit = _visits.pop(run)
                break
    for seat in visit.seats.values():
        seat.close()
    visit.reaper.reap()
