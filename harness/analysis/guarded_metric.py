"""Calls into a metric, which may be a plugin's and fail, and finds out what it reads."""

import logging
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..core.errors import one_line
from ..core.plugins import Metric
from ..core.predictions import Predictions
from .calibration import Floats

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")

PROBED = 1000  # rows with a case, and without, that are enough to see what a metric reads


@dataclass
class GuardedMetric:
    """A plugin's metric that fails is reported once, and is undefined from then on."""

    metric: Metric
    method: str
    broken: bool = False

    def value(self, fold: Predictions) -> float:
        value = self._attempt(lambda: float(self.metric.compute(fold)))
        return math.nan if value is None else value

    def resampled(self, drawn: Predictions) -> float:
        """A resample may lack what every fold has, such as a case."""
        try:
            return math.nan if self.broken else float(self.metric.compute(drawn))
        except Exception:
            return math.nan

    def needs_cases(self, fold: Predictions) -> bool:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return not math.isfinite(self.resampled(replace(fold, labels=np.zeros_like(fold.labels))))

    def influence(self, fold: Predictions) -> Floats:
        rows, influence = len(fold.labels), self.metric.influence
        found = influence and self._attempt(
            lambda: np.asarray(influence(fold, fold), np.float64).reshape(rows)
        )
        return np.full(rows, np.nan) if found is None else found

    def _attempt(self, call: Callable[[], Answer]) -> Answer | None:
        try:
            return None if self.broken else call()
        except (Exception, SystemExit) as error:
            log.warning("the metric %s failed on %s: %s", self.metric.name, self.method, one_line(error))
            self.broken = True
            return None


def moved_by_decisions(metrics: list[GuardedMetric], fold: Predictions) -> list[bool]:
    has_case = (fold.labels & fold.at_risk).any(axis=1)
    fold = fold[np.concatenate([np.flatnonzero(rows)[:PROBED] for rows in (has_case, ~has_case)])]
    values = [one.value(fold) for one in metrics]
    flags = (fold.labels, ~fold.labels, np.zeros_like(fold.labels))
    others = [replace(fold, decisions=flagged & fold.at_risk) for flagged in flags]
    moved = ~np.isclose([[one.value(other) for one in metrics] for other in others], values, equal_nan=True)
    return [bool(column.any()) for column in np.transpose(moved)]
