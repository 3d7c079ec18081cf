"""When to stop training, by the loss on the tuning part."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..core.histories import Labelled


@dataclass
class EarlyStopping:
    """`while stopping.goes_on:` train an epoch, and keep its weights `if stopping.improved(...)`."""

    tuning: Labelled
    epochs: int  # the most
    patience: int  # stop after this many epochs without a lower tuning loss
    losses: list[tuple[float, float]] = field(default_factory=list)
    lowest: float = np.inf
    waited: int = 0

    @property
    def goes_on(self) -> bool:
        return len(self.losses) < self.epochs and self.waited < self.patience

    def improved(self, training_loss: float, tuning_logits: NDArray[np.floating]) -> bool:
        """Whether this epoch is the best so far. With nobody at risk in the tuning part, the latest is."""
        loss = cross_entropy(tuning_logits, self.tuning)
        self.losses.append((training_loss, loss))
        self.waited += 1
        if loss < self.lowest or len(self.losses) == 1 or not self.tuning.at_risk.any():
            self.lowest, self.waited = loss, 0
        return not self.waited

    @property
    def tables(self) -> dict[str, dict[str, list]]:
        """For a `FitReport`."""
        training_loss, tuning_loss = map(list, zip(*self.losses, strict=True))
        epochs = list(range(1, len(self.losses) + 1))
        return {
            "loss by epoch": {"epoch": epochs, "training_loss": training_loss, "tuning_loss": tuning_loss}
        }


def cross_entropy(logits: NDArray[np.floating], data: Labelled) -> float:
    """The mean where patients are at risk; NaN if none is."""
    losses = np.logaddexp(0, np.where(data.labels, -logits, logits)[data.at_risk])
    return float(losses.mean(dtype=np.float64)) if len(losses) else np.nan
