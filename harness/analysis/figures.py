"""What the report plots beyond the summary."""

from collections.abc import Mapping, Sequence

from ..core.predictions import Predictions
from ..results.figures import DatasetFigures, MethodFigures, Points
from .curves import recall_by_k, risk_bands, shared_thresholds
from .evaluation import Evaluation
from .subgroups import by_subgroup

Curves = dict[str, dict[str, Points]]  # by method, and then by kind


def figures(evaluation: Evaluation) -> DatasetFigures:
    """Only the first repeat counts, in which each patient is tested once: ten patients seen twice are still ten."""
    data, first = evaluation.tested.labelled, evaluation.repeats[0]
    folds = {method.name: [method.folds[place] for place in first] for method in evaluation.finished}
    curves = (_risk_curves if len(data.targets) == 1 else _recall_curves)(folds, evaluation.simulated)
    methods = {
        name: MethodFigures(curves=curves.get(name, {}), subgroups=subgroups)
        for name, subgroups in by_subgroup(evaluation).items()
    }
    return DatasetFigures(name=evaluation.name, digest=evaluation.digest, methods=methods)


def _risk_curves(folds: Mapping[str, Sequence[Predictions]], simulated: bool) -> Curves:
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


def _recall_curves(folds: Mapping[str, Sequence[Predictions]], simulated: bool) -> Curves:
    return {name: {"recall": points} for name in folds if (points := recall_by_k(folds[name], simulated))}
