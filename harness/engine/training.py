"""Building, tuning, fitting and calibrating one model. Nothing here sees a test patient."""

import itertools
import math
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..analysis.calibration import Calibration
from ..core.errors import BadInput, MethodFailed
from ..core.histories import Histories, Labelled
from ..core.model import FitReport, Model
from ..core.plugins import Method, Metric
from ..core.predictions import Predictions
from ..core.validation import valid_scores
from .parameters import parameters_of

BUDGET = 8  # candidates a method, under --tune


class BadParameter(BadInput):
    """`build` refused its parameters."""


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    parameters: dict[str, Any]
    report: FitReport
    calibration: Calibration
    seconds: float  # of all candidates

    def scores(self, histories: Histories) -> NDArray[np.float64]:
        return valid_scores(self.model.predict(histories), len(histories), len(self.calibration.slope))


def candidates(method: Method, given: Mapping[str, Any], tune: bool, seed: int) -> list[dict[str, Any]]:
    """The defaults, and under `tune` a seeded draw from the grid up to the budget. `given` beats the grid."""
    grid = {key: values for key, values in method.grid.items() if tune and key not in given}
    parameters = parameters_of(method.build)
    if unknown := [key for key in grid if key not in parameters]:
        raise BadInput(
            f'The grid of {method.name} names "{unknown[0]}", which its build function does not take.'
        )
    defaults = {key: parameters[key].default for key in grid}
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    others = [point for point in points if point != defaults]
    drawn = sorted(np.random.default_rng(seed).permutation(len(others))[: BUDGET - 1])
    return [{**point, **given} for point in [defaults, *(others[index] for index in drawn)]]


def build(method: Method, seed: int, parameters: Mapping[str, Any]) -> Model:
    try:
        return method.build(seed, **parameters)
    except BadInput as error:
        raise BadParameter(str(error) if method.name in str(error) else f"{method.name}: {error}") from error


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


def train_model(
    method: Method,
    choices: Sequence[dict[str, Any]],
    seed: int,
    train: Labelled,
    tuning: Labelled,
    metric: Metric,
) -> Trained:
    """Keeps the candidate with the best `metric` on the tuning part, the first among equals, with no refit."""
    best, best_value, seconds = None, -math.inf, 0.0
    for parameters in choices:
        start = time.perf_counter()
        try:
            with _seeded(seed):
                model = build(method, seed, parameters)
                report = model.fit(train, tuning)
        except BadInput:
            if best is None:
                raise
            continue  # this point of the grid is past one of the method's limits
        finally:
            seconds += time.perf_counter() - start
        scores = valid_scores(model.predict(tuning.histories), len(tuning), len(train.targets))
        value = (
            0.0
            if len(choices) == 1
            else metric.compute(Predictions.of_scores(tuning.labels, tuning.at_risk, scores))
        )
        if best is None or value > best_value:
            best, best_value = (model, parameters, report, scores), value
        del model
    if best is None:
        raise MethodFailed("there was no candidate to fit")
    model, parameters, report, scores = best
    report = (
        report if isinstance(report, FitReport) else FitReport()
    )  # scikit-learn's habit is to return self
    notes = [report.notes] if isinstance(report.notes, str) else [str(note) for note in report.notes]
    return Trained(
        model,
        parameters,
        FitReport(notes, report.tables),
        Calibration.fit(scores, tuning, train.prevalence),
        seconds,
    )
