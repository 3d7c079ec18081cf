"""Fitting, scoring and saving a binary classifier, whether it is scikit-learn's or a plugin's own."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ..core.errors import BadInput
from ..core.model import State
from .boosters import refuse_enclosed_boosters
from .skops_files import dump_estimator, load_estimator


def log_odds(probability: ArrayLike) -> NDArray[np.float64]:
    """Eased at both ends, so that a leaf with no case is not an outlier to calibration. The order is kept."""
    probability = np.asarray(probability, np.float64)
    return np.log((probability + 1e-3) / (1 - probability + 1e-3))


def fit_classifier(classifier: Any, x: Any, y: NDArray, **options: Any) -> None:
    """`y` holds both classes. Goes by the error, as tags are optional and an absent one reads as dense-only."""
    try:
        classifier.fit(x, y, **options)
    except BadInput:
        raise
    except (TypeError, ValueError) as error:
        if sparse.issparse(x) and "sparse" in str(error).lower():
            raise BadInput(
                "The estimator refused a sparse matrix. Pass dense=True to sklearn_model or per_target."
            ) from error
        if re.search("one class|least populated class", str(error)):
            raise BadInput(
                "A target has too few cases for the estimator's own cross-validation or validation split. "
                "Use an estimator without one, or leave out the rarest targets."
            ) from error
        raise


def risk_scores(classifier: Any, x: Any) -> NDArray[np.float64]:
    if hasattr(classifier, "decision_function"):
        return np.asarray(classifier.decision_function(x), np.float64)
    if hasattr(classifier, "predict_joint_log_proba"):  # naive Bayes, whose probabilities round to 0 and 1
        return np.diff(classifier.predict_joint_log_proba(x).astype(np.float64))[:, 0]
    return log_odds(classifier.predict_proba(x)[:, 1])


def classifier_state(classifier: Any) -> State:
    if hasattr(classifier, "state"):
        return classifier.state()
    refuse_enclosed_boosters(classifier)
    return {"skops": np.frombuffer(dump_estimator(classifier), np.uint8)}


def restore_classifier(unfitted: Any, state: State) -> Any:
    if hasattr(unfitted, "restore"):
        unfitted.restore(state)
        return unfitted
    return load_estimator(state["skops"].tobytes())
