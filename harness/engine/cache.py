"""Finished jobs, kept under a digest of all that they depend on. As private as the data behind them."""

import logging
import os
from dataclasses import replace
from pathlib import Path

import platformdirs

from ..analysis.calibration import Calibration
from ..store.archive import Damaged, read_archive, write_archive
from .fingerprints import digest
from .jobs import Job, Result
from .private import private_file, private_folder

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return (
        Path(os.environ.get("HARNESS_CACHE_DIR") or platformdirs.user_cache_dir("risk-harness"))
        / "harness-jobs"
    )


def job_key(job: Job, code: str) -> str:
    """`code` is a digest of the plugin, of harness and of the libraries, so it versions the entry's format too."""
    split = job.split
    values = [value for choice in job.choices for value in choice.values()]
    files = [Path(value) for value in values if isinstance(value, str | Path) and os.path.isfile(value)]  # noqa: PTH113
    code = digest(code, *(file.read_bytes() for file in files))  # a parameter may name a file of weights
    return digest(
        code,
        job.method.name,
        job.choices,
        job.seed,
        job.data,
        job.test_data,
        split.train,
        split.tuning,
        split.test,
    )


def recall(key: str) -> Result | None:
    try:
        fields = read_archive(cache_folder() / f"{key}.zip")
    except (OSError, Damaged):
        return None
    if fields.pop("key", None) != key:
        return None
    return replace(Result(**fields), calibration=Calibration(**fields["calibration"]), cached=True)


def remember(key: str, result: Result) -> bool:
    """A full or read-only cache costs a warning, not the run."""
    try:
        path = private_folder(cache_folder()) / f"{key}.zip"
        content = {"key": key, **vars(result), "calibration": vars(result.calibration)}
        with private_file(path) as draft:
            write_archive(draft, content, compress=False)
    except OSError as error:
        log.warning(
            "the cache in %s cannot be written (%s), so this run will not be kept",
            cache_folder(),
            error.strerror,
        )
        return False
    return True


def cached_files() -> list[Path]:
    return list(cache_folder().glob("*.zip"))
