"""The only code that calls into a method. It runs in a worker: plain data in, scores out."""

import io
import math
import random
import resource
import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from ..analysis.reasons import Reasons, reasons
from ..core.errors import BadInput, MethodFailed
from ..core.histories import Histories, Labelled
from ..core.model import FitReport, State
from ..core.plugins import Method
from ..core.validation import valid_scores
from ..features.adapters import PerTarget
from ..features.description import Description
from ..features.removals import rescored
from ..results.explanation import Tables
from ..store.archive import read_archive, write_archive
from .invented import invented_patients
from .registry import PluginRef
from .splits import Split

Parameters = Mapping[str, Any]

WARM_UP_PATIENTS, WARM_UP_TUNING = 80, 20
VALUE_TRIAL_ROWS = 200
IGNORES_VALUES = "its scores do not depend on the values of measurements and attributes"


class BadParameter(BadInput):
    """`build` refused its parameters."""


@dataclass(frozen=True, eq=False)
class Job:
    """One method, with one set of parameters, on one split."""

    method: PluginRef
    parameters: Parameters
    seed: int
    data: str  # the digests under which the training and the test data are stored
    test_data: str
    split: Split
    row: tuple[str, str]  # the dataset and the method, as the leaderboard names them
    candidate: int = 0  # its place among the row's sets of parameters, of which the first must work
    reusable: bool = False
    gpu: bool = False


@dataclass(frozen=True, eq=False)
class Fit:
    tuning_scores: NDArray[np.float64]
    notes: list[str]
    tables: Tables
    fit_seconds: float


@dataclass(frozen=True, eq=False)
class JobResult(Fit):
    scores: NDArray[np.float64]
    predict_seconds: float
    peak_memory_mb: float
    cached: bool = False


class JobRunner:
    """A method and its latest model."""

    def __init__(self, method: PluginRef) -> None:
        self.method: Method = method.load()
        self.model: Any = None
        self.targets = 0
        self.mapped = lru_cache(2)(partial(joblib.load, mmap_mode="r"))

    def warm_up(self, job: Job, folder: Path) -> None:
        """Pays for compilation before anything is timed, unless the method might keep what it learnt here."""
        if self.method.reusable:
            data = invented_patients(
                WARM_UP_PATIENTS, min(len(self.mapped(folder / job.data).targets), 3), seed=0
            )
            with suppress(Exception), warnings.catch_warnings(action="ignore"):  # so few may be too few
                self.fit(job.parameters, job.seed, data[WARM_UP_TUNING:], data[:WARM_UP_TUNING])

    def run(self, job: Job, folder: Path) -> JobResult:
        self.model = None
        with suppress(
            OSError
        ):  # on Linux, forgets the peak memory of earlier jobs, which may have had more data
            Path("/proc/self/clear_refs").write_text("5")
        data, split = self.mapped(folder / job.data), job.split
        fit = self.fit(job.parameters, job.seed, data[split.train], data[split.tuning])
        histories = self.mapped(folder / job.test_data).histories[split.test]
        start = time.perf_counter()
        scores = self.predict(histories, job.seed)
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            2**20 if sys.platform == "darwin" else 2**10
        )
        return JobResult(**vars(fit), scores=scores, predict_seconds=seconds, peak_memory_mb=peak)

    def build(self, parameters: Parameters, seed: int) -> None:
        name, self.model = self.method.name, None
        try:
            self.model = self.method.build(seed, **parameters)
        except BadInput as error:
            raise BadParameter(str(error) if name in str(error) else f"{name}: {error}") from error

    def fit(self, parameters: Parameters, seed: int, train: Labelled, tuning: Labelled) -> Fit:
        """`build` is not timed: it sees no data, and pays for the imports."""
        with _seeded(seed):
            self.build(parameters, seed)
            start = time.perf_counter()
            report = self.model.fit(train, tuning)
            seconds = time.perf_counter() - start
        self.targets = len(train.targets)
        report = (
            report if isinstance(report, FitReport) else FitReport()
        )  # scikit-learn's habit is to return self
        notes = [report.notes] if isinstance(report.notes, str) else [str(note) for note in report.notes]
        if self._ignores_values(train.histories, seed):
            notes.append(IGNORES_VALUES)
        return Fit(self.predict(tuning.histories, seed), notes, _plain_tables(report), seconds)

    def predict(self, histories: Histories, seed: int) -> NDArray[np.float64]:
        if not len(histories):
            return np.zeros((0, self.targets))
        with _seeded(seed):
            scores = valid_scores(self.model.predict(histories), len(histories), self.targets)
        if self.method.scores == "risk" and (scores.min() < 0 or scores.max() > 1):
            raise MethodFailed('predict returned scores outside 0 to 1, though it declares scores="risk"')
        return scores

    def reasons(self, histories: Histories, scores: NDArray[np.float64], count: int, seed: int) -> Reasons:
        return reasons(partial(self._without_each_code, seed=seed), histories, scores, count)

    def describe(self) -> list[Description | None]:
        """For each target."""
        described = list(self.model.describe()) if hasattr(self.model, "describe") else [None] * self.targets
        if len(described) != self.targets or not all(
            isinstance(one, Description | None) for one in described
        ):
            raise MethodFailed("describe must return a Description or None for each target")
        return described

    def uses_tuning(self) -> bool:
        return bool(getattr(self.model, "uses_tuning", True))

    def can_be_saved(self) -> bool:
        return hasattr(self.model, "state") and hasattr(self.model, "restore")

    def state(self) -> State:
        """As it will be once a file has held it."""
        state, file = self.model.state(), io.BytesIO()
        try:
            write_archive(file, {"state": state}, compress=False)
        except TypeError as error:
            raise MethodFailed(str(error)) from error
        return read_archive(file)["state"]

    def restore(self, parameters: Parameters, seed: int, state: State, targets: int) -> None:
        self.build(parameters, seed)
        self.model.restore(state)
        self.targets = targets

    def _without_each_code(self, histories: Histories, seed: int) -> NDArray[np.float64]:
        """The adapters' model has a short cut, which one that overrides its `predict` may not take."""
        quick = self.model.without_each_code(histories) if type(self.model) is PerTarget else None
        return (
            rescored(partial(self.predict, seed=seed), histories, histories.code) if quick is None else quick
        )

    def _ignores_values(self, histories: Histories, seed: int) -> bool:
        """Whether some rows score the same with each code's lowest value as with its highest."""
        if not histories.has_values:
            return False
        measured = np.flatnonzero(np.diff(histories.where(~np.isnan(histories.value)).indptr))
        few = histories[measured[:VALUE_TRIAL_ROWS]]
        changed = []
        for extreme in (np.fmin, np.fmax):
            of_code = np.full(len(few.codes), np.nan, np.float32)
            extreme.at(of_code, few.code, few.value)
            changed.append(replace(few, value=of_code[few.code]))
        if np.array_equal(changed[0].value, changed[1].value, equal_nan=True):
            return False
        with suppress(Exception):  # a method that cannot score these has read them
            return np.array_equal(self.predict(changed[0], seed), self.predict(changed[1], seed))
        return False


def store_data(data: Labelled, folder: Path, digest: str) -> None:
    """Workers map the file, so they share one copy of the data however many they are."""
    joblib.dump(data, folder / digest)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seeds the global generators, for methods that draw from them, and then gives the caller's back."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


def _plain_tables(report: FitReport) -> Tables:
    """Columns of numbers and text, whatever the method built them from."""

    def plain(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        return value if type(value) in (int, bool) or value is None else str(value)

    return {
        str(name): {str(column): [plain(value) for value in values] for column, values in table.items()}
        for name, table in report.tables.items()
    }
