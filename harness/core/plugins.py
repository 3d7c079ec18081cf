"""The three hooks, and the records that they return."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np
import pluggy
from numpy.typing import NDArray

from .cohort import Cohort
from .model import Model
from .predictions import Predictions

hookimpl = pluggy.HookimplMarker("harness")
hookspec = pluggy.HookspecMarker("harness")

# Higher is more at risk; the log-odds of being a case among the training rows; a probability for the population.
Scores = Literal["rank", "log-odds", "risk"]


@dataclass(frozen=True)
class Method:
    """`build(seed, **params)` returns a model; its signature gives the parameters and their defaults."""

    name: str
    build: Callable[..., Model]
    grid: Mapping[str, Any] = field(default_factory=dict)  # for --tune: lists, or SciPy distributions
    floor: bool = False  # ignores which codes a patient has, so it need not learn a planted one
    reusable: bool = False  # a fit leaves nothing behind, so one process may serve many and compile once
    gpu: bool = False  # where there are GPUs, its jobs run one at a time on each
    scores: Scores = "rank"  # what predict returns, which decides how it becomes a probability

    def __post_init__(self) -> None:
        if self.scores not in get_args(Scores):
            raise ValueError(f'scores must be "rank", "log-odds" or "risk", not {self.scores!r}')


@dataclass(frozen=True)
class Dataset:
    """`load(seed, **params)` returns a cohort; its signature gives the parameters and their defaults."""

    name: str
    load: Callable[..., Cohort]


@dataclass(frozen=True)
class Metric:
    """`compute(predictions)` returns one number for one test fold, or NaN where it is undefined.

    `influence(fold, patients)` is optional, and saves a bootstrap. It returns one number for each of `patients`:
    how much the fold's value would rise, to first order, if that patient were added to the fold.
    """

    name: str
    compute: Callable[[Predictions], float]
    higher_is_better: bool = True
    applies: Literal["one", "several", "any"] = "any"  # to how many targets
    bounds: tuple[float, float] = (-math.inf, math.inf)  # intervals are cut off here
    influence: Callable[[Predictions, Predictions], NDArray[np.float64]] | None = None
    ideal: float | None = None  # the best value, where neither higher nor lower is better
    pooled: bool = (
        False  # computed once over a repeat's folds, as one fold has too few cases; needs `influence`
    )

    def __post_init__(self) -> None:
        if self.applies not in ("one", "several", "any"):
            raise ValueError(f'applies must be "one", "several" or "any", not {self.applies!r}')
        if self.pooled and self.influence is None:
            raise ValueError("a pooled metric needs its influence")

    def distance(self) -> "Metric":
        """How far this metric is from its ideal, which is what ranks methods."""
        ideal, influence = self.ideal or 0, self.influence

        def compute(fold: Predictions) -> float:
            return abs(self.compute(fold) - ideal)

        return replace(
            self,
            name=f"{self.name}-error",
            compute=compute,
            higher_is_better=False,
            bounds=(0, math.inf),
            influence=influence
            and (lambda fold, rows: math.copysign(1, self.compute(fold) - ideal) * influence(fold, rows)),
            ideal=None,
        )


def ranking_metric(targets: int) -> str:
    """The metric that orders the leaderboard, chooses among a grid and is guarded by the gate."""
    if targets == 1:
        return "auroc"
    return "recall@5" if targets > 5 else "recall@1"  # a top 5 of five targets would hold them all


@hookspec
def harness_methods() -> Sequence[Method]:
    """The methods that this plugin adds."""
    return ()


@hookspec
def harness_datasets() -> Sequence[Dataset]:
    """The datasets that this plugin adds."""
    return ()


@hookspec
def harness_metrics() -> Sequence[Metric]:
    """The metrics that this plugin adds."""
    return ()
