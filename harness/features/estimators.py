"""Fitting, scoring and saving a binary classifier, whether it is scikit-learn's or a plugin's own."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ..core.errors import BadInput
from ..core.model import State
from .boosters import refuse_enclosed_boosters
from .columns import Column
from .description import Branch, Description, is_linear
from .skops_files import dump_estimator, load_estimator

CHANGED_ROWS = 20_000  # that are scored at once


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


def changed_scores(
    classifier: Any, x: sparse.csr_array, rows: NDArray[np.integer], change: sparse.csr_array
) -> NDArray[np.float64]:
    """Of `x[rows] + change`. A linear classifier needs only the change, and a tree only the columns it splits on."""
    score = partial(risk_scores, classifier)
    scores = score(x)[rows]
    if hasattr(classifier, "differences"):
        return scores + classifier.differences(x, rows, change)
    if is_linear(score, x.shape[1]):
        return scores + (score(change) - score(x[:1] * 0))
    if hasattr(classifier, "tree_"):
        split = classifier.tree_.feature
        kept = sparse.diags_array(np.isin(np.arange(x.shape[1]), split).astype(x.dtype), format="csr")
        x, change = x @ kept, change @ kept
    changed = np.flatnonzero(np.diff(change.indptr))
    for start in range(0, len(changed), CHANGED_ROWS):
        some = changed[start : start + CHANGED_ROWS]
        scores[some] = score(x[rows[some]] + change[some])
    return scores


def describe_classifier(
    classifier: Any, columns: Sequence[Column], prepare: Callable[[sparse.csr_array], Any]
) -> Description | None:
    """By its own `describe(columns)`, as a tree, or as a linear function of the matrices that `prepare` gives."""
    if hasattr(classifier, "describe"):
        return classifier.describe(columns)
    if not hasattr(classifier, "tree_"):
        return Description.of_linear(lambda x: risk_scores(classifier, prepare(x)), columns)
    tree = classifier.tree_

    def read(node: int) -> Branch | float:
        if (below := tree.children_left[node]) < 0:
            return float(log_odds(tree.value[node, 0, 1] / tree.value[node].sum()))
        return tree.feature[node], tree.threshold[node], below, tree.children_right[node]

    return Description.of_trees([0], read, columns)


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
