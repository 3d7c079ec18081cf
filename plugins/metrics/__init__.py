"""The built-in metrics, in the order of the leaderboard's columns."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from harness import Metric, Predictions, hookimpl

from . import calibration, decisions, ranking, top_k
from .ratios import Ratio, Terms

POSITIVE = 0.0, math.inf
BEST_AT_ONE: dict[str, Any] = {"ideal": 1.0, "pooled": True, "applies": "one"}

proportion = partial(Metric, bounds=(0.0, 1.0))


def ratio(name: str, terms: Callable[[Predictions], Terms], **options: Any) -> Metric:
    compute = partial(Ratio.compute, Ratio(terms))
    compute.__doc__ = getattr(terms, "func", terms).__doc__  # for harness list
    return proportion(name, compute, influence=Ratio(terms).influence, **options)


@hookimpl
def harness_metrics() -> list[Metric]:
    return [
        ratio("accuracy", decisions.accuracy, applies="one"),
        ratio("sensitivity", decisions.sensitivity, applies="one"),
        ratio("specificity", decisions.specificity, applies="one"),
        *(ratio(f"recall@{k}", partial(top_k.recall, k=k), applies="several") for k in (1, 5, 10)),
        ratio("precision@5", partial(top_k.precision, k=5), applies="several"),
        proportion("auroc", ranking.auroc, influence=ranking.auroc_influence),
        proportion("auprc", ranking.auprc, influence=ranking.auprc_influence, applies="one"),
        ratio("ppv", decisions.ppv, applies="one"),
        ratio("npv", decisions.npv, applies="one"),
        ratio("brier", calibration.brier, higher_is_better=False, applies="one"),
        ratio("log-loss", calibration.log_loss, higher_is_better=False, applies="one", bounds=POSITIVE),
        Metric("calibration-slope", calibration.slope, influence=calibration.slope_influence, **BEST_AT_ONE),
        ratio("observed-expected", calibration.observed_expected, bounds=POSITIVE, **BEST_AT_ONE),
    ]
