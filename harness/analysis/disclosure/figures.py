"""The published view of what the report plots."""

import numpy as np

from ...results.figures import RISK_CURVES, DatasetFigures, Figures
from ...results.summary import (
    DatasetResult,
    Summary,
)
from .methods import publishable_ks
from .records import rounded
from .summary import dataset_view, tells_of_few

RARE = 0.02  # below this prevalence, three decimals of a risk would not draw a curve


def figures_view(figures: Figures, exact: Summary) -> Figures:
    return figures.but(datasets=list(map(_dataset_figures, figures.datasets, exact.datasets)))


def _dataset_figures(figures: DatasetFigures, dataset: DatasetResult) -> DatasetFigures:
    """Bands of risk and subgroups are made large enough to publish, since that needs the patients."""
    if dataset.simulated:
        return figures
    prevalence = max(
        (point[1] for name in figures.methods for point in figures.curve(name, "decision")[:1]), default=1
    )
    per = 1 if prevalence >= RARE else 10 ** int(-np.log10(prevalence))
    view, methods = dataset_view(dataset), {}
    shown = {one.name: one for one in view.finished}
    groups = {
        one.label: one for one in dataset.subgroups if not one.unlisted and "methods" not in one.withhold
    }
    for method in dataset.finished:
        if not shown[method.name].metrics[dataset.ranking_metric].hidden:
            drawn, ks, curves = (
                figures.methods[method.name],
                publishable_ks(method, dataset.ranking_metric),
                {},
            )
            for kind, points in drawn.curves.items():
                across, up = (per**is_risk for is_risk in RISK_CURVES.get(kind, (0, 0)))
                curves[kind] = [(x * across, y * up) for x, y in points if kind != "recall" or x in ks]
            subgroups = {
                label: figure
                for label, figure in drawn.subgroups.items()
                if label in groups and not tells_of_few(groups[label], method.name, figure)
            }
            methods[method.name] = drawn.but(curves=curves, subgroups=subgroups)
    return rounded(figures.but(methods=methods, per=per))
