"""What the report plots beyond the summary."""

from collections.abc import Mapping, Sequence

from ..core.predictions import Predictions
from ..results.explanation import Tables
from ..results.figures import DatasetFigures, MethodFigures, Points, TrainingCurve
from .calibration import Floats
from .counts import cases_and_controls, fold_headcounts
from .curves import recall_by_k, risk_bands, shared_thresholds
from .evaluation import Evaluation
from .small_counts import SMALL
from .subgroups import by_subgroup

STEPS, MOST_STEPS = ("epoch", "step", "iteration", "tree"), 100

Curves = dict[str, dict[str, Points]]  # by method, and then by kind


def figures(evaluation: Evaluation) -> DatasetFigures:
    """Only the first repeat counts, in which each patient is tested once: ten patients seen twice are still ten."""
    data, first = evaluation.tested.labelled, evaluation.repeats[0]
    folds = {method.name: [method.folds[place] for place in first] for method in evaluation.finished}
    heads = fold_headcounts(evaluation.first_repeat)
    curves = (_risk_curves if len(data.targets) == 1 else _recall_curves)(folds, heads, evaluation.simulated)
    classes = cases_and_controls(evaluation.cohort, evaluation.folds[0].tuning)
    tables = evaluation.tables if evaluation.simulated or min(classes) > SMALL else {}
    methods = {
        name: MethodFigures(
            curves=curves.get(name, {}), subgroups=subgroups, training=_training(tables.get(name, {}))
        )
        for name, subgroups in by_subgroup(evaluation).items()
    }
    return DatasetFigures(name=evaluation.name, digest=evaluation.digest, methods=methods)


def _training(tables: Tables) -> TrainingCurve | None:
    """From a table such as "loss by epoch". Its name and columns show that it is not about single patients."""
    for step in STEPS:
        if steps := tables.get(f"loss by {step}", {}).get(step):
            stride, table = -(-len(steps) // MOST_STEPS), tables[f"loss by {step}"]
            losses = {
                part: [
                    (x, y)
                    for x, y in zip(steps, table.get(f"{part}_loss", ()), strict=False)
                    if isinstance(x, int | float) and isinstance(y, int | float)
                ][::stride]
                for part in ("training", "tuning")
            }
            return TrainingCurve(
                step=step, losses={part: points for part, points in losses.items() if points}
            )
    return None


def _risk_curves(
    folds: Mapping[str, Sequence[Predictions]], heads: Sequence[Floats], simulated: bool
) -> Curves:
    banded = {name: bands for name in folds if (bands := risk_bands(folds[name], heads, simulated))}
    if not banded:
        return {}
    thresholds = shared_thresholds(list(banded.values()))
    return {
        name: {
            "roc": bands.roc(),
            "precision-recall": bands.precision_recall(),
            **bands.calibration(),
            "spread": bands.spread(),
            "decision": bands.net_benefit(thresholds),
        }
        for name, bands in banded.items()
    }


def _recall_curves(
    folds: Mapping[str, Sequence[Predictions]], heads: Sequence[Floats], simulated: bool
) -> Curves:
    return {
        name: {"recall": points} for name in folds if (points := recall_by_k(folds[name], heads, simulated))
    }
