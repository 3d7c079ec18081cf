"""Runs jobs on a Dask cluster. Each task hands its job to a worker process, exactly as a local run does."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from ...core.errors import BadInput, one_line
from ...core.histories import Labelled
from ...store.scratch import scratch
from ..fingerprints import package_digest
from ..jobs import Job, store_data
from .calls import Failure
from .devices import computing_environment, gpus
from .slots import Finished, Outcome, WorkerSlot, fails_row

try:
    import distributed
except ImportError:
    raise BadInput('--scheduler needs Dask. Install the extra: pip install ".[dask]"') from None

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class DaskExecutor:
    timeout: float
    address: str

    def environment(self) -> str:
        with self._client() as client:
            return "\n".join(sorted(set(client.run(computing_environment).values())))

    def run(self, jobs: Sequence[Job], data: Mapping[str, Labelled]) -> Finished:
        run, code = uuid4().hex, package_digest("harness")
        with self._client() as client:
            # Sent once. Unlike scattered data, a task's result is made again if its worker dies.
            sent = {
                digest: client.submit(_Opaque(labelled).open, key=_data_key(run, digest))
                for digest, labelled in data.items()
            }
            futures = {}
            for place, job in enumerate(jobs):
                needed = {digest: sent[digest] for digest in (job.data, job.test_data)}
                call = _Opaque(job), needed, self.timeout, run, code
                futures[client.submit(_run, *call, key=f"job-{run}{place}", priority=-place)] = job
            for future in distributed.as_completed(futures, loop=client.loop):
                if future in futures:
                    job, outcome = futures.pop(future), _outcome(future)
                    if fails_row(job, outcome):
                        dropped = [other for other in futures if futures[other].row == job.row]
                        futures = {other: futures[other] for other in futures.keys() - dropped}
                        client.cancel(dropped)
                    yield job, outcome

    @contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            client = distributed.Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise BadInput(f"--scheduler {self.address} cannot be reached: {one_line(error)}") from error
        with client:
            log.info("Waiting for a Dask worker")
            client.wait_for_workers(1)
            yield client


def _data_key(run: str, digest: str) -> str:
    return f"data-{run}{digest}"


def _outcome(future: Any) -> Outcome:
    try:
        return future.result()
    except Exception as error:
        return Failure("failed", f"on the cluster: {one_line(error)}", exception=type(error).__name__)


class _Opaque:
    """Keeps Dask from searching a dataclass for tasks and rebuilding it."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> Any:
        return self.content


@dataclass
class _RunOnWorker:
    """What one run keeps on one Dask worker between tasks."""

    cleanup: ExitStack
    folder: Path
    keys: set[str] = field(default_factory=set)  # of the data that it has stored
    slots: dict[int, WorkerSlot] = field(default_factory=dict)  # by thread


_runs: dict[str, _RunOnWorker] = {}
_lock = threading.Lock()


def _run(opaque: _Opaque, data: Mapping[str, Labelled], timeout: float, run: str, code: str) -> Outcome:
    if code != package_digest("harness"):
        return Failure(
            "failed", "a Dask worker has another version of harness; install the same one everywhere"
        )
    host, job = distributed.get_worker(), opaque.open()
    with _lock:
        if run not in _runs:
            cleanup = ExitStack()
            _runs[run] = _RunOnWorker(cleanup, cleanup.enter_context(scratch(Path(host.local_directory))))
            threading.Thread(target=_clean_up_when_done, args=(run, host), daemon=True).start()
        kept = _runs[run]
        for digest, labelled in data.items():
            if _data_key(run, digest) not in kept.keys:
                store_data(labelled, kept.folder, digest)
                kept.keys.add(_data_key(run, digest))
        slot = kept.slots.setdefault(threading.get_ident(), WorkerSlot())
    try:
        return slot.run(job, kept.folder, timeout)
    finally:
        if job.gpu and gpus():  # another thread may be waiting for it
            slot.close()


def _clean_up_when_done(run: str, host: Any) -> None:
    """Dask drops a run's data when the run ends, however it ends. Our copy and our workers then go too."""
    while True:
        time.sleep(0.5)
        with _lock:
            if not any(key in host.data for key in _runs[run].keys):
                kept = _runs.pop(run)
                break
    for slot in kept.slots.values():
        slot.interrupt()
    kept.cleanup.close()
