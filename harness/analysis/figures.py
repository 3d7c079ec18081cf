"""What the report plots beyond the summary: aggregates that are safe to share."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.predictions import Predictions
from .curves import recall_by_k, risk_bands, shared_thresholds
from .evaluation import Evaluation
from .subgroups import by_subgroup, membership

Json = dict[str, Any]
Folds = Mapping[str, Sequence[Predictions]]  # by method


def figures(evaluation: Evaluation) -> Json:
    """For each method that finished, its `curves` and `subgroups`.

    Only the first repeat counts, in which each patient is tested once: ten patients seen twice are still ten.
    """
    data = evaluation.tested.labelled
    first = [place for place, fold in enumerate(evaluation.folds) if fold.repeat == 0]
    folds = {
        one.name: [one.predictions[place] for place in first]
        for one in evaluation.entrants
        if one.predictions
    }
    curves = (_risk_curves if len(data.targets) == 1 else _recall_curves)(folds, evaluation.tested.simulated)
    everybody = membership(data.histories.age, data.histories.sex)
    members = [everybody[:, evaluation.folds[place].rows] for place in first]
    methods = {
        name: {"curves": curves.get(name, {}), "subgroups": by_subgroup(predictions, members)}
        for name, predictions in folds.items()
    }
    return {"name": evaluation.name, "digest": evaluation.digest, "methods": methods}


def _risk_curves(folds: Folds, simulated: bool) -> dict[str, Json]:
    banded = {name: bands for name in folds if (bands := risk_bands(folds[name], simulated))}
    if not banded:
        return {}
    thresholds = shared_thresholds(list(banded.values()))
    return {
        name: {
            "roc": bands.roc(),
            "precision-recall": bands.precision_recall(),
            "calibration": bands.calibration(),
            "decision": bands.net_benefit(thresholds),
        }
        for name, bands in banded.items()
    }


def _recall_curves(folds: Folds, simulated: bool) -> dict[str, Json]:
    return {name: {"recall": points} for name in folds if (points := recall_by_k(folds[name], simulated))}
