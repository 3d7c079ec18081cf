"""The built-in metrics, in the order of the leaderboard's columns."""

from functools import partial

from harness import Metric, hookimpl

from . import decisions, ranking, top_k

proportion = partial(Metric, bounds=(0.0, 1.0))


@hookimpl
def harness_metrics() -> list[Metric]:
    return [
        proportion("accuracy", decisions.accuracy, applies="one"),
        proportion("sensitivity", decisions.sensitivity, applies="one"),
        proportion("specificity", decisions.specificity, applies="one"),
        *(proportion(f"recall@{k}", partial(top_k.recall, k=k), applies="several") for k in (1, 5, 10)),
        proportion("precision@5", partial(top_k.precision, k=5), applies="several"),
        proportion("auroc", ranking.auroc),
        proportion("auprc", ranking.auprc, applies="one"),
        proportion("ppv", decisions.ppv, applies="one"),
        proportion("npv", decisions.npv, applies="one"),
        proportion("brier", decisions.brier, higher_is_better=False, applies="one"),
    ]
