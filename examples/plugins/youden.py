"""A metric."""

from harness import Metric, Predictions, hookimpl


def youden(fold: Predictions) -> float:
    """Youden's J: sensitivity + specificity - 1."""
    labels, decisions = fold.labels[fold.at_risk], fold.decisions[fold.at_risk]
    return decisions[labels].mean() - decisions[~labels].mean()


@hookimpl
def harness_metrics() -> list[Metric]:
    return [Metric("youden", youden, applies="one", bounds=(-1, 1))]
