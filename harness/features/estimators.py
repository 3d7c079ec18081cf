"""Scoring and saving a binary classifier, whether it is scikit-learn's or a plugin's own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.model import State
from .skops_files import dump_estimator, load_estimator


def log_odds(probability: ArrayLike) -> NDArray[np.float64]:
    """Eased at both ends, so that a leaf with no case is not an outlier to calibration. The order is kept."""
    probability = np.asarray(probability, np.float64)
    return np.log((probability + 1e-3) / (1 - probability + 1e-3))


def risk_scores(classifier: Any, x: Any) -> NDArray[np.float64]:
    if hasattr(classifier, "decision_function"):
        return np.asarray(classifier.decision_function(x), np.float64)
    if hasattr(classifier, "predict_joint_log_proba"):  # naive Bayes, whose probabilities round to 0 and 1
        return np.diff(classifier.predict_joint_log_proba(x).astype(np.float64))[:, 0]
    return log_odds(classifier.predict_proba(x)[:, 1])


def classifier_state(classifier: Any) -> State:
    if hasattr(classifier, "state"):
        return classifier.state()
    return {"skops": np.frombuffer(dump_estimator(classifier), np.uint8)}


def restore_classifier(unfitted: Any, state: State) -> Any:
    if hasattr(unfitted, "restore"):
        unfitted.restore(state)
        return unfitted
    return load_estimator(state["skops"].tobytes())
