"""NTF: recall of the next chronic disease for k from 1 to 10, and the choice of rank."""

from collections.abc import Iterator

from harness import BadInput, Cohort

from ..report.reproduction import Plot, Section
from .bench import Bench, Paper, results_of
from .rows import Row, figures, notes, order

TENSORS = ["ntf-c", "ntf-s"]
METHODS = [*TENSORS, "logistic-regression", "naive-bayes", "decision-tree", "svd", "nmf", "prevalence"]
KS = range(1, 11)


def recipe(bench: Bench) -> Iterator[Section]:
    cohort, folds = bench.cohort(patients=500 if bench.quick else 5160), 2 if bench.quick else 5
    if len(cohort.labelled.targets) == 1:
        raise BadInput(
            f"{bench.name} has one target, and this paper ranks several. "
            'Give a study whose design is "next-disease".'
        )
    yield _recall(bench, cohort, folds)
    yield _ranks(bench, cohort, folds)


def _recall(bench: Bench, cohort: Cohort, folds: int) -> Section:
    comparison = bench.run(METHODS, {"all": cohort}, folds=folds, report=True)
    drawn = comparison.published_figures and comparison.published_figures.datasets[0]
    curves = {
        method: dict(points) for method in METHODS if drawn and (points := drawn.curve(method, "recall"))
    }
    rows = [{"k": k, **{method: curve.get(k) for method, curve in curves.items()}} for k in KS]
    size = f" of {patients:,} patients" if (patients := comparison.published.datasets[0].patients) else ""
    text = [
        f"The share of new diseases among each patient's top k of {len(cohort.labelled.targets)}, leaving out "
        f"those that the patient has. Pooled over {folds} folds{size}. The paper runs its "
        "two methods on different patients, and has no prevalence baseline.",
        "The paper's text gives about 0.60 at k = 10, and over 0.50 for ntf-s at k = 5. It has ntf-c ahead of "
        "the five baselines for k from 1 to 5, and ntf-s ahead for every k but 9.",
        order(
            [{"method": method, "recall at k = 5": curve.get(5)} for method, curve in curves.items()],
            "recall at k = 5",
        ),
        *notes(results_of(comparison)["all"]),
    ]
    return Section("recall", "Recall in the top k", text, rows, Plot("lines", list(curves), "recall"))


def _ranks(bench: Bench, cohort: Cohort, folds: int) -> Section:
    ranks = (1, 4) if bench.quick else (1, 2, 3, 4, 6, 8)
    sweep = {f"{method}.rank": ranks for method in TENSORS}
    results = results_of(bench.run(TENSORS, {"all": cohort}, folds=folds, sweep=sweep))["all"]
    rows: list[Row] = [{"rank": rank} for rank in ranks]
    for row in rows:
        for method in TENSORS:
            mean, sd = figures(results[f"{method}[rank={row['rank']}]"], "recall@5").values()
            row |= {method: mean, f"{method} SD": sd}
    text = [
        f"Recall at k = 5, as mean ± SD over {folds} folds. The paper found rank 2 best, and gives no figures. "
        "Choosing a rank from this table would use the test folds; harness run --tune does not.",
        *(order(rows, method) for method in TENSORS),
    ]
    return Section("ranks", "The rank of the tensor", text, rows, Plot("lines", TENSORS, "recall at k = 5"))


PAPER: Paper = Paper(
    "NTF: the next chronic disease by tensor factorisation", "chronic-synthetic", METHODS, recipe
)
