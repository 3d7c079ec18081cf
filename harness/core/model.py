"""What a method must do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .histories import Histories, Labelled

State = dict[str, Any]
"""What a model has learnt: JSON values and NumPy arrays, nested in dicts and lists at will."""


@dataclass(frozen=True)
class FitReport:
    """Notes are published with the leaderboard. Tables may describe few patients, so they stay private."""

    notes: Sequence[str] = ()
    tables: Mapping[str, Any] = field(default_factory=dict)  # each a pandas frame or a dict of columns


class Model(Protocol):
    """To be saved, a model also has `state() -> State` and `restore(state)`."""

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport | None:
        """Learn from `train`. `tuning` is for early stopping and nothing else."""

    def predict(self, histories: Histories) -> NDArray[np.floating]:
        """Patients x targets; higher is more at risk."""
