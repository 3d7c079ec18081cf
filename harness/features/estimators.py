"""Scoring and saving a binary classifier, whether it is scikit-learn's or a plugin's own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import BadInput
from ..core.model import State

# Beyond what skops trusts by itself. The list is fixed, so that a file cannot choose the code that runs.
TRUSTED_TYPES = [
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "numpy.dtype",
]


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
    import skops.io

    saved = skops.io.dumps(classifier)
    _refuse_untrusted(saved)
    return {"skops": np.frombuffer(saved, np.uint8)}


def restore_classifier(unfitted: Any, state: State) -> Any:
    if hasattr(unfitted, "restore"):
        unfitted.restore(state)
        return unfitted
    import skops.io

    saved = state["skops"].tobytes()
    _refuse_untrusted(saved)
    return skops.io.loads(saved, trusted=TRUSTED_TYPES)


def _refuse_untrusted(saved: bytes) -> None:
    import skops.io

    if unknown := sorted(set(skops.io.get_untrusted_types(data=saved)) - set(TRUSTED_TYPES)):
        raise BadInput(
            f"The model holds {', '.join(unknown)}, which is not safe to load from a file. "
            "Give the classifier state() and restore(state) methods."
        )
