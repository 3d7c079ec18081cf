"""A metric."""

from harness import Metric, Predictions, hookimpl


def youden(fold: Predictions) -> float:
    """Youden's J: sensitivity + specificity - 1."""
    labels, decisions = fold.labels[fold.at_risk], fold.decisions[fold.at_risk]
    cases, controls = (fold.weights[fold.at_risk] * among for among in (labels, ~labels))
    return cases @ decisions / cases.sum() - controls @ decisions / controls.sum()


@hookimpl
def harness_metrics() -> list[Metric]:
    return [Metric("youden", youden, applies="one", bounds=(-1, 1))]
