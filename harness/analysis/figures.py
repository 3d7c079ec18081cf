"""What the report plots beyond the summary: aggregates that are safe to share."""

from collections.abc import Sequence
from typing import Any

from ..core.predictions import Predictions
from .curves import recall_by_k, risk_bands
from .evaluation import Evaluation
from .subgroups import by_subgroup, membership

Json = dict[str, Any]


def figures(evaluation: Evaluation) -> Json:
    """For each method that finished, its `curves` and `subgroups`.

    Only the first repeat counts, in which each patient is tested once: ten patients seen twice are still ten.
    """
    histories, simulated = evaluation.tested.labelled.histories, evaluation.tested.simulated
    first = [place for place, fold in enumerate(evaluation.folds) if fold.repeat == 0]
    everybody = membership(histories.age, histories.sex)
    members = [everybody[:, evaluation.folds[place].rows] for place in first]
    methods = {}
    for entrant in evaluation.entrants:
        if entrant.predictions:
            folds = [entrant.predictions[place] for place in first]
            methods[entrant.name] = {
                "curves": _curves(folds, simulated),
                "subgroups": by_subgroup(folds, members),
            }
    return {"name": evaluation.name, "digest": evaluation.digest, "methods": methods}


def _curves(folds: Sequence[Predictions], simulated: bool) -> Json:
    if folds[0].labels.shape[1] > 1:
        recall = recall_by_k(folds, simulated)
        return {"recall": recall} if recall else {}
    if (bands := risk_bands(folds, simulated)) is None:
        return {}
    return {
        "roc": bands.roc(),
        "precision-recall": bands.precision_recall(),
        "calibration": bands.calibration(),
        "decision": bands.net_benefit(),
    }
