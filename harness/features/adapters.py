"""Adapters that lift a binary classifier to a model of any number of targets."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.errors import BadInput
from ..core.histories import Histories, Labelled
from ..core.model import FitReport, State
from ..store.allowance import memory
from .boosters import adapt_boosters
from .description import Description
from .estimators import (
    changed_scores,
    classifier_state,
    describe_classifier,
    fit_classifier,
    log_odds,
    restore_classifier,
    risk_scores,
)
from .matrix import CodeMatrix, Demographics, Features, Stacked
from .removals import changes, touched
from .values import Values

DENSE_CELL_BYTES = 20  # float32, and two copies in float64, such as a scaler's and a classifier's


def per_target(
    features: Features,
    classifier: Any,
    *,
    balanced: bool = False,
    early_stopping: bool = False,
    dense: bool = False,
) -> "PerTarget":
    """A model that fits `features` once, and one classifier a target on the patients at risk of it.

    `classifier` is an unfitted estimator, or a function that makes one. It has `fit(x, y)`, and
    `decision_function(x)` or `predict_proba(x)`. If it or `features` has a `report` after fitting, that
    joins the model's `FitReport`. If its `fit` takes `groups`, it gets those where patients have several rows.

    `balanced` says that its scores ignore how common the target is. With several targets, each one's scores
    are then standardised on the training patients and shifted by its log-odds, so that a patient's targets
    can be ranked against each other. `early_stopping` passes `eval_set=[(x, y)]` from the tuning part.
    If the classifier has `uses_tuning = False`, `harness fit` gives it every row and an empty `eval_set`.
    `dense` turns sparse features into a NumPy array.
    """
    make = classifier if callable(classifier) else partial(deepcopy, classifier)
    return PerTarget(features, lambda: adapt_boosters(make()), balanced, early_stopping, dense)


def sklearn_model(estimator: Any, features: Features | None = None, *, dense: bool = False) -> "PerTarget":
    """A model from a scikit-learn classifier: by default on a sparse matrix of codes, age, sex and values."""
    return per_target(features or Stacked(CodeMatrix(), Demographics(), Values()), estimator, dense=dense)


@dataclass
class PerTarget:
    features: Features
    make_classifier: Callable[[], Any]
    balanced: bool
    early_stopping: bool
    dense: bool
    classifiers: list[Any] = field(default_factory=list)  # None for a target with one class in training
    scale: NDArray[np.float64] = field(default_factory=lambda: np.ones(0))
    shift: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    @property
    def uses_tuning(self) -> bool:
        return self.early_stopping and getattr(self.make_classifier(), "uses_tuning", True)

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        self.features.fit(train.histories)
        x = self._rows(train.histories)
        x_tuning = self._rows(tuning.histories) if self.early_stopping else None
        count = len(train.targets)
        self.classifiers, self.scale, self.shift = [None] * count, np.ones(count), np.zeros(count)
        for target, prior in enumerate(log_odds(train.prevalence)):
            rows, y = _at_risk(x, train, target)
            if y.all() or not y.any() or 0 in getattr(rows, "shape", ()):
                self.shift[target] = prior
                continue
            options: dict[str, Any] = {}
            if self.early_stopping:
                held_out = len(tuning) or self.uses_tuning
                options["eval_set"] = [_at_risk(x_tuning, tuning, target)] if held_out else []
            self.classifiers[target] = classifier = self.make_classifier()
            if train.groups is not None and "groups" in signature(classifier.fit).parameters:
                options["groups"] = train.groups[train.at_risk[:, target]]
            fit_classifier(classifier, rows, y, **options)
            if self.balanced and count > 1:
                scores = risk_scores(classifier, rows)
                self.scale[target] = 1 / (scores.std() or 1)
                self.shift[target] = prior - scores.mean() * self.scale[target]
        return self._report(train)

    def predict(self, histories: Histories) -> NDArray[np.float64]:
        x = self._rows(histories)
        scores = np.zeros((len(histories), len(self.classifiers)))
        for target, classifier in enumerate(self.classifiers):
            if classifier is not None and len(histories):
                scores[:, target] = risk_scores(classifier, x)
        return scores * self.scale + self.shift

    def without_each_code(self, histories: Histories) -> NDArray[np.float64] | None:
        """What `removals.rescored` gives for the codes, but from changes to the matrix. None if it has none."""
        if not (hasattr(self.features, "changes") and len(histories.code)):
            return None
        if not sparse.issparse(x := self._rows(histories)):
            return None
        change = changes(self.features, histories)
        rows, scores = (
            touched(histories, histories.code)[1],
            np.zeros((change.shape[0], len(self.classifiers))),
        )
        for target, classifier in enumerate(self.classifiers):
            if classifier is not None:
                scores[:, target] = changed_scores(classifier, x, rows, change)
        return scores * self.scale + self.shift

    def describe(self) -> list[Description | None]:
        columns = self.features.columns() if hasattr(self.features, "columns") else []
        described = []
        for classifier, scale, shift in zip(self.classifiers, self.scale, self.shift, strict=True):
            own = Description() if classifier is None else None
            if classifier is not None and columns:
                own = describe_classifier(classifier, columns, self._prepared)
            described.append(own and own.rescaled(scale, shift))
        return described

    def state(self) -> State:
        return {
            "features": self.features.state(),
            "classifiers": [None if one is None else classifier_state(one) for one in self.classifiers],
            "scale": self.scale,
            "shift": self.shift,
        }

    def restore(self, state: State) -> None:
        self.features.restore(state["features"])
        self.classifiers = [
            None if saved is None else restore_classifier(self.make_classifier(), saved)
            for saved in state["classifiers"]
        ]
        self.scale, self.shift = state["scale"], state["shift"]

    def _rows(self, histories: Histories) -> Any:
        return self._prepared(self.features.transform(histories))

    def _prepared(self, x: Any) -> Any:
        return _dense(x) if self.dense and sparse.issparse(x) else x

    def _report(self, train: Labelled) -> FitReport:
        suffixes = [f" for {target}" if len(train.targets) > 1 else "" for target in train.targets]
        notes: list[str] = []
        tables = {}
        for part, suffix in [(self.features, ""), *zip(self.classifiers, suffixes, strict=True)]:
            if isinstance(report := getattr(part, "report", None), FitReport):
                notes += report.notes
                tables.update({name + suffix: table for name, table in report.tables.items()})
        if any(classifier is None for classifier in self.classifiers):
            notes.append("a target with one class in training gets a constant score")
        return FitReport(list(dict.fromkeys(notes)), tables)


def _dense(x: sparse.csr_array) -> NDArray:
    needed, free = x.shape[0] * x.shape[1] * DENSE_CELL_BYTES, memory()
    if needed > free:
        raise BadInput(
            f"dense=True needs about {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free. "
            "Keep fewer columns with CodeMatrix(min_patients=...) or CodeMatrix(group=...), "
            "or leave out dense=True and use an estimator that takes a sparse matrix."
        )
    return x.toarray()


def _at_risk(x: Any, data: Labelled, target: int) -> tuple[Any, NDArray[np.int8]]:
    rows = np.flatnonzero(data.at_risk[:, target])
    return x if len(rows) == len(data) else x[rows], data.labels[rows, target].astype(np.int8)
