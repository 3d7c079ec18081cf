"""Any metric, with its interval, on some of the tested rows: a subgroup, a site or one target."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.plugins import Metric
from ..results.summary import MetricResult
from .evaluation import Evaluation
from .instability import FIXED_MODEL, Instability
from .measurement import FoldRows, Measurer
from .units import Units


class Subsets:
    """From the first repeat. Rows are compared only within their fold, as each fold's model has its own scale."""

    def __init__(self, evaluation: Evaluation, seed: int = 0) -> None:
        self._first, self._seed = evaluation.first_repeat, seed

    def measure(
        self, member: NDArray[np.bool_] | None, metrics: Sequence[Metric], target: int | None = None
    ) -> dict[str, dict[str, MetricResult]]:
        """For each method that finished, each metric. `member` marks rows of the tested cohort; None is all."""
        first, tested = self._first, self._first.tested
        member = np.ones(len(tested), bool) if member is None else member
        if target is not None:
            member = member & tested.labelled.at_risk[:, target]
        chosen = {
            place: within
            for place, fold in enumerate(first.folds)
            if len(within := np.flatnonzero(member[fold.rows]))
        }
        if not chosen:
            return {one.name: {metric.name: MetricResult() for metric in metrics} for one in first.finished}
        rows = FoldRows(
            first, self._seed, [first.folds[at].rows[one] for at, one in chosen.items()], target, self._units
        )
        results = {}
        for method in first.finished:
            folds = [
                method.folds[place][within if target is None else (within[:, None], target)]
                for place, within in chosen.items()
            ]
            instability = self._instabilities[method.name] if len(folds) > 1 else FIXED_MODEL
            results[method.name] = {
                name: replace(one, instability=instability).result()
                for name, one in rows.measure(method.name, folds, metrics).items()
            }
        return results

    @cached_property
    def _units(self) -> Units:
        return FoldRows(self._first, self._seed).units

    @cached_property
    def _instabilities(self) -> dict[str, Instability]:
        """As all rows show them, since a subset has few tuning rows."""
        measurer, metric = Measurer(self._first, self._seed), self._first.default_ranking
        return {
            one.name: measurer.measure(one, [metric])[metric.name].instability for one in self._first.finished
        }
