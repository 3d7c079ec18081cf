"""LightGBM (Ke et al. 2017) on counts in several look-back windows: today's baseline to beat.

Its columns are the counts of each code, category and chapter; each category's count in the last 30, 180 and
365 days; how recently each category was seen; the use of care; age and sex; and the last, mean, lowest and
highest of each value. It stops early on the tuning part. With none, as in `harness fit`, cross-validation finds
when to stop, and it then learns from every row in smaller steps, so that little depends on the columns drawn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy import sparse

from harness import (
    CodeMatrix,
    Column,
    Demographics,
    Description,
    FitReport,
    Histories,
    Method,
    Model,
    Stacked,
    State,
    Values,
    per_target,
    roll_up,
)

from . import kernels
from .care import UseOfCare
from .limits import PositiveShare

WINDOWS = (30, 180, 365)
MIN_PATIENTS = 10  # a rarer column could not fill a leaf
SAMPLE = 20_000  # patients on whom columns are compared
MOST_TREES, PATIENCE = 2000, 30
FOLDS, ENOUGH_CASES = 5, 500  # without a tuning part: folds are tried until they have held out so many
SMALLER_STEPS, ENOUGH_TREES = 5, 600  # a few large steps would leave much to the seed


def build(
    seed: int,
    leaves: Annotated[int, Field(ge=2, le=131_072)] | None = None,
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 0.1,
    column_share: PositiveShare = 0.3,
) -> Model:
    """Gradient-boosted trees on values, and counts in several look-back windows; stops early."""
    settings = {
        "objective": "binary",
        "num_leaves": leaves,
        "learning_rate": learning_rate,
        "feature_fraction": column_share,
        "min_data_in_leaf": MIN_PATIENTS,
        "lambda_l2": 10,
        "max_bin": 63,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    return per_target(Distinct(columns()), partial(Booster, settings), early_stopping=True)


def columns() -> Stacked:
    category, chapter = (cache(partial(roll_up, level=level)) for level in ("category", "chapter"))
    matrix: Callable[..., CodeMatrix] = partial(CodeMatrix, min_patients=MIN_PATIENTS)
    return Stacked(
        *(matrix("count", group=group) for group in (None, category, chapter)),
        *(matrix("count", group=category, within_days=days) for days in WINDOWS),
        matrix("recency", group=category),
        UseOfCare(),
        Demographics(),
        Values(MIN_PATIENTS),
    )


@dataclass
class Distinct:
    """Leaves out columns that repeat another in training, as every window does when histories are short."""

    features: Stacked
    kept: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))

    def fit(self, histories: Histories) -> None:
        self.features.fit(histories)
        sample = self.features.transform(histories[:SAMPLE])
        signature = np.random.default_rng(0).random(sample.shape[0]) @ sample
        first = np.unique(signature, return_index=True)[1]
        self.kept = np.union1d(first, np.flatnonzero(signature == 0))  # too rare to tell from the sample

    def transform(self, histories: Histories) -> sparse.csr_array:
        return self.features.transform(histories)[:, self.kept]

    def changes(self, histories: Histories) -> sparse.csr_array:
        return self.features.changes(histories)[:, self.kept]

    def columns(self) -> list[Column]:
        every = self.features.columns()
        return [every[place] for place in self.kept]

    def state(self) -> State:
        return {"features": self.features.state(), "kept": self.kept}

    def restore(self, state: State) -> None:
        self.features.restore(state["features"])
        self.kept = state["kept"]


@dataclass
class Booster:
    settings: dict[str, Any]
    trees: Any = field(default=None, repr=False)
    report: FitReport | None = None
    uses_tuning = False

    def fit(
        self,
        x: sparse.csr_array,
        y: NDArray,
        eval_set: list[tuple[sparse.csr_array, NDArray]],
        groups: NDArray | None = None,
    ) -> None:
        import lightgbm

        leaves = self.settings["num_leaves"] or int(np.clip(np.sqrt(np.bincount(y).min()) / 5, 4, 31))
        settings = self.settings | {"num_leaves": leaves}
        train = lightgbm.Dataset(sparse.csr_matrix(x), y, params=settings)
        if not eval_set:
            trees = _best_count(settings, train, np.arange(len(y)) if groups is None else groups, y)
            steps = min(max(ENOUGH_TREES // trees, 1), SMALLER_STEPS)
            slower = settings | {"learning_rate": settings["learning_rate"] / steps}
            self.trees = lightgbm.train(slower, train, trees * steps)
            return
        tuning = [
            train.create_valid(sparse.csr_matrix(rows), labels) for rows, labels in eval_set if len(labels)
        ]
        stop = [lightgbm.early_stopping(PATIENCE, verbose=False)] if tuning else []
        history: dict[str, Any] = {}
        callbacks = [*stop, lightgbm.record_evaluation(history)]
        self.trees = lightgbm.train(
            settings, train, MOST_TREES if tuning else PATIENCE, tuning, callbacks=callbacks
        )
        if tuning:
            losses = history["valid_0"]["binary_logloss"]
            self.report = FitReport(
                tables={"loss by tree": {"tree": range(1, len(losses) + 1), "tuning_loss": losses}}
            )

    def decision_function(self, x: sparse.csr_array) -> NDArray[np.float64]:
        return self.trees.predict(sparse.csr_matrix(x), raw_score=True)

    def differences(
        self, x: sparse.csr_array, rows: NDArray, change: sparse.csr_array
    ) -> NDArray[np.float64]:
        return kernels.trees.differences(self._roots(), x, rows, change)

    def describe(self, columns: Sequence[Column]) -> Description:
        def read(node: dict[str, Any]) -> Any:
            branch = ("split_feature", "threshold", "left_child", "right_child")
            return node["leaf_value"] if "leaf_value" in node else tuple(node[key] for key in branch)

        return Description.of_trees(self._roots(), read, columns)

    def state(self) -> State:
        return {"trees": self.trees.model_to_string()}

    def restore(self, state: State) -> None:
        import lightgbm

        self.trees = lightgbm.Booster(model_str=state["trees"])

    def _roots(self) -> list[dict[str, Any]]:
        return [tree["tree_structure"] for tree in self.trees.dump_model()["tree_info"]]


def _best_count(settings: dict[str, Any], train: Any, groups: NDArray, y: NDArray) -> int:
    """Of trees, by cross-validation that no seed moves. Each fold has its share of the patients who are cases."""
    import lightgbm

    patient = np.unique(groups, return_inverse=True)[1]
    if patient.max() + 1 < FOLDS:
        return PATIENCE
    fold = np.argsort(np.argsort(np.bincount(patient, y), kind="stable"))[patient] % FOLDS
    tried = range(min(-(-ENOUGH_CASES * FOLDS // int(np.bincount(y).min())), FOLDS))
    folds = [(np.flatnonzero(fold != one), np.flatnonzero(fold == one)) for one in tried]
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    losses = lightgbm.cv(settings | {"seed": 0}, train, MOST_TREES, folds, callbacks=[stop])
    return len(losses["valid binary_logloss-mean"])


METHOD = Method(
    "lightgbm",
    build,
    grid={"leaves": [None, 2, 8, 31], "column_share": [0.1, 0.3]},
    reusable=True,
    scores="log-odds",
)
