"""A job is one method on one split: plain data in, plain data out. These functions run in a worker."""

import functools
import pickle
import resource
import sys
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from ..analysis.calibration import Calibration
from ..core.histories import Labelled
from ..core.model import FitReport
from ..core.plugins import Method, ranking_metric
from .plugin_files import PluginFile
from .registry import Entry, load_registry
from .splits import Split
from .training import build, train_model

WARM_UP_PATIENTS = 60

worker_registry = functools.cache(load_registry)


@dataclass(frozen=True)
class MethodRef:
    """How another process finds a method."""

    name: str
    file: PluginFile | None = None
    pickled: bytes | None = None  # a Method passed from Python

    @classmethod
    def to(cls, entry: Entry) -> "MethodRef":
        if entry.code is None:
            import cloudpickle

            return cls(entry.record.name, pickled=cloudpickle.dumps(entry.record))
        return cls(entry.record.name, entry.code if isinstance(entry.code, PluginFile) else None)

    def load(self) -> Method:
        if self.pickled:
            return pickle.loads(self.pickled)
        return worker_registry((self.file,) if self.file else ()).method(self.name)


@dataclass(frozen=True, eq=False)
class Job:
    method: MethodRef
    choices: list[dict[str, Any]]  # parameters: one set, or several to choose from
    seed: int
    data: str  # the digests under which the training and the test data are stored
    test_data: str
    split: Split

    def shares_row(self, other: "Job") -> bool:
        """Whether both count towards the same row of a leaderboard."""
        return (self.method.name, self.data) == (other.method.name, other.data)


@dataclass(frozen=True, eq=False)
class Result:
    scores: NDArray[np.float64]
    calibration: Calibration
    choice: int  # index into the job's choices
    notes: list[str]
    tables: dict[str, dict[str, list[Any]]]
    fit_seconds: float
    predict_seconds: float
    peak_memory_mb: float
    cached: bool = False


def store(data: Labelled, folder: Path, digest: str) -> None:
    """Workers map the file, so they share one copy of the data however many they are."""
    joblib.dump(data, folder / digest)


def warm_up(job: Job, folder: Path) -> None:
    """Pays for imports and compilation before anything is timed."""
    data: Labelled = joblib.load(folder / job.data, mmap_mode="r")
    is_case = data.cases[job.split.train].any(axis=1)
    few = np.concatenate([job.split.train[rows][: WARM_UP_PATIENTS // 2] for rows in (is_case, ~is_case)])
    model = build(job.method.load(), job.seed, job.choices[0])
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # so few patients may be too few
        model.fit(data[few], data[few[::3]])
        model.predict(data.histories[few])


def run_job(job: Job, folder: Path) -> Result:
    with suppress(OSError):  # on Linux, forgets the peak memory of earlier jobs, which may have had more data
        Path("/proc/self/clear_refs").write_text("5")
    data, test_data = (joblib.load(folder / digest, mmap_mode="r") for digest in (job.data, job.test_data))
    method = job.method.load()
    metric = worker_registry(()).metric(ranking_metric(len(data.targets)))
    trained = train_model(
        method, job.choices, job.seed, data[job.split.train], data[job.split.tuning], metric
    )
    histories = test_data.histories[job.split.test]
    start = time.perf_counter()
    scores = trained.scores(histories)
    predict_seconds = time.perf_counter() - start
    return Result(
        scores,
        trained.calibration,
        [choice is trained.parameters for choice in job.choices].index(True),
        list(trained.report.notes),
        plain_tables(trained.report),
        trained.seconds,
        predict_seconds,
        _peak_memory_mb(),
    )


def plain_tables(report: FitReport) -> dict[str, dict[str, list[Any]]]:
    """Columns of numbers and text, whatever the method built them from."""

    def plain(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        return value if isinstance(value, int | float | str | None) else str(value)

    return {
        str(name): {str(column): [plain(value) for value in values] for column, values in table.items()}
        for name, table in report.tables.items()
    }


def _peak_memory_mb() -> float:
    if sys.platform == "linux":  # where ru_maxrss starts at the parent's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
