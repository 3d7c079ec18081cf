"""NTF: recall of the next chronic disease for k from 1 to 10, and the choice of rank."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..analysis.contributions import chance_in_top, standings
from ..api.datasets import name_of
from ..core.cohort import Cohort
from ..core.errors import BadInput
from ..report.reproduction import Plot, Section
from .bench import Bench, Json, Paper, results_of
from .rows import figures, notes, order

if TYPE_CHECKING:
    import pandas as pd

TENSORS = ["ntf-c", "ntf-s"]
METHODS = [*TENSORS, "logistic-regression", "naive-bayes", "decision-tree", "svd", "nmf", "prevalence"]
KS = range(1, 11)


def recipe(bench: Bench) -> Iterator[Section]:
    cohort, folds = bench.cohort(patients=500 if bench.quick else 5160), 2 if bench.quick else 5
    if len(cohort.labelled.targets) == 1:
        raise BadInput(
            f"{name_of(bench.source)} has one target, and this paper ranks several. "
            'Give a study whose design is "next-disease".'
        )
    yield _recall(bench, cohort, folds)
    yield _ranks(bench, cohort, folds)


def recall_curve(predictions: "pd.DataFrame") -> list[float]:
    """One method's recall for each k, as the mean over folds."""
    curves = []
    for _, fold in predictions.groupby("fold"):
        cells = fold.pivot(index="patient", columns="target")
        _, above, tied = standings(*(cells[column].to_numpy() for column in ("label", "at_risk", "score")))
        curves.append([chance_in_top(above, tied, k).mean() for k in KS])
    return np.mean(curves, axis=0).tolist()


def _recall(bench: Bench, cohort: Cohort, folds: int) -> Section:
    comparison = bench.run(METHODS, {"all": cohort}, folds=folds)
    curves = {str(method): recall_curve(rows) for method, rows in comparison.predictions.groupby("method")}
    finished = [method for method in METHODS if method in curves]
    rows = [{"k": k, **{method: curves[method][k - 1] for method in finished}} for k in KS]
    text = [
        f"The share of new diseases among each patient's top k of {len(cohort.labelled.targets)}, leaving out "
        f"those that the patient has. Mean over {folds} folds of {len(cohort):,} patients. The paper runs its "
        "two methods on different patients, and has no prevalence baseline.",
        "The paper's text gives about 0.60 at k = 10, and over 0.50 for ntf-s at k = 5. It has ntf-c ahead of "
        "the five baselines for k from 1 to 5, and ntf-s ahead for every k but 9.",
        order(
            [{"method": method, "recall at k = 5": curves[method][4]} for method in finished],
            "recall at k = 5",
        ),
        *notes(results_of(comparison)["all"]),
    ]
    return Section("recall", "Recall in the top k", text, rows, Plot("lines", finished, "recall"))


def _ranks(bench: Bench, cohort: Cohort, folds: int) -> Section:
    ranks = (1, 4) if bench.quick else (1, 2, 3, 4, 6, 8)
    variants = {f"{method} {rank}": (method, {"rank": rank}) for method in TENSORS for rank in ranks}
    results = results_of(bench.run(variants, {"all": cohort}, folds=folds))["all"]
    rows: list[Json] = [{"rank": rank} for rank in ranks]
    for row in rows:
        for method in TENSORS:
            mean, sd = figures(results[f"{method} {row['rank']}"], "recall@5").values()
            row |= {method: mean, f"{method} SD": sd}
    text = [
        f"Recall at k = 5, as mean ± SD over {folds} folds. The paper found rank 2 best, and gives no figures. "
        "Choosing a rank from this table would use the test folds; harness run --tune does not.",
        *(order(rows, method) for method in TENSORS),
    ]
    return Section("ranks", "The rank of the tensor", text, rows, Plot("lines", TENSORS, "recall at k = 5"))


PAPER = Paper("NTF: the next chronic disease by tensor factorisation", "chronic-synthetic", METHODS, recipe)
