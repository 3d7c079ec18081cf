"""Runs jobs on a Dask cluster. Each task hands its job to a worker process, exactly as a local run does."""

import logging
import shutil
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..core.errors import BadInput, one_line
from ..core.histories import Labelled
from .fingerprints import package_digest
from .jobs import Job, Result, store
from .pool import Finished, Seat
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
        try:
            log.info("Waiting for a Dask worker")
            client.wait_for_workers(1)
            # Sent once. Unlike scattered data, a task's result is made again if its worker dies.
            sent = {
                digest: client.submit(_Parcel(labelled).open, key=f"data-{run}-{digest}")
                for digest, labelled in data.items()
            }
            futures = {}
            for place, job in enumerate(jobs):
                needs = {digest: sent[digest] for digest in (job.data, job.test_data)}
                options = {"key": f"{job.method.name}-{run}{place}", "priority": -place}
                call = _Parcel(job), needs, timeout, run, code
                futures[client.submit(_run, *call, **options)] = job
            for future in distributed.as_completed(futures, loop=client.loop):
                if future not in futures:
                    continue
                job = futures.pop(future)
                outcome = _outcome(future)
                if isinstance(outcome, Failure):
                    dropped = [other for other in futures if futures[other].shares_row(job)]
                    for other in dropped:
                        del futures[other]
                    client.cancel(dropped)
                yield job, outcome
        finally:
            with suppress(OSError):
                client.run(_leave, run, on_error="ignore")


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
    with _lock:
        if run not in _visits:
            _visits[run] = _Visit(Path(tempfile.mkdtemp(dir=distributed.get_worker().local_directory)))
        visit = _visits[run]
        for digest, labelled in data.items():
            if not (visit.folder / digest).exists():
                store(labelled, visit.folder, digest)
        seat = visit.seats.setdefault(threading.get_ident(), Seat())
    return seat.run(parcel.open(), visit.folder, timeout)


def _leave(run: str) -> None:
    if visit := _visits.pop(run, None):
        for seat in visit.seats.values():
            seat.close()
        shutil.rmtree(visit.folder, ignore_errors=True)
