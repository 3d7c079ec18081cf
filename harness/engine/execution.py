"""Gets an outcome for each job: from the cache, from this machine's workers or from a cluster."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from ..core.errors import BadInput
from ..core.histories import Labelled
from .cache import job_key, recall, remember
from .fingerprints import code_digest, digest, is_plain, package_digest, versions
from .jobs import Job, Result
from .pool import run_locally
from .registry import Entry
from .training import BadParameter
from .worker import Failure

log = logging.getLogger(__name__)


def cache_keys(jobs: Sequence[Job], entries: Sequence[Entry]) -> dict[Job, str]:
    """A method or a parameter that is passed as an object has nothing to key on, so it is never cached."""
    common = digest(package_digest("harness"), package_digest("harness_plugins"), versions())
    codes = {code: digest(common, code_digest(code)) for code in {entry.code for entry in entries} if code}
    by_method = {entry.record.name: codes[entry.code] for entry in entries if entry.code}
    return {
        job: job_key(job, by_method[job.method.name])
        for job in jobs
        if job.method.name in by_method and is_plain(job.choices)
    }


def execute(
    jobs: Sequence[Job],
    keys: Mapping[Job, str],
    data: Mapping[str, Labelled],
    *,
    timeout: float,
    workers: int | None,
    scheduler: str | None,
    scratch: Path | None,
) -> dict[Job, Result | Failure]:
    """Jobs with a key are cached. A job has no outcome if another of its row failed first."""
    outcomes: dict[Job, Result | Failure] = {job: hit for job, key in keys.items() if (hit := recall(key))}
    left = [job for job in jobs if job not in outcomes]
    if not left:
        return outcomes
    if scheduler:
        from .cluster import run_on_cluster

        finished = run_on_cluster(left, data, timeout, scheduler)
    else:
        finished = run_locally(left, data, timeout, workers, scratch)
    log.info("Starting %d jobs", len(left), extra={"done": len(outcomes), "total": len(jobs)})
    with closing(finished):
        for job, outcome in finished:
            outcomes[job] = outcome
            if isinstance(outcome, Failure) and outcome.kind == BadParameter.__name__:
                raise BadInput(outcome.cause)
            if isinstance(outcome, Result) and job in keys and not remember(keys[job], outcome):
                keys = {}
            progress = {"done": len(outcomes), "total": len(jobs)}
            log.info("%d of %d jobs: %s", len(outcomes), len(jobs), job.method.name, extra=progress)
    return outcomes
