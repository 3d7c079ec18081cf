"""Each method against the reference, in the ranking metric."""

from collections.abc import Mapping
from dataclasses import replace

from ..results.summary import Difference, Verdict
from .evaluation import Evaluation, MethodPredictions, is_distance
from .measured import Measured
from .statistics import LEVEL, ROUNDING, Estimate, holm, mcnemar

POWER = 0.8


def versus_reference(evaluation: Evaluation, measured: Mapping[str, Measured]) -> dict[str, Difference]:
    """`measured` has the methods that finished. Those that failed still count in Holm's adjustment."""
    if evaluation.reference not in measured:
        return {}
    reference = next(one for one in evaluation.methods if one.name == evaluation.reference)
    family = [one for one in evaluation.methods if one is not reference]
    sign = 1 if evaluation.ranking.higher_is_better else -1
    compare = _of_distances if is_distance(evaluation.ranking, evaluation.metrics) else _difference
    estimates = [
        compare(measured[one.name], measured[reference.name]) if one.folds else Estimate() for one in family
    ]
    differs = holm([estimate.p() for estimate in estimates])
    within = holm([_p_no_worse(estimate, sign, evaluation.margin) for estimate in estimates])
    return {
        method.name: Difference(
            difference=estimate.value,
            ci=estimate.ci,
            p=p,
            p_unadjusted=estimate.p(),
            p_no_worse=p_no_worse,
            test=_test_name(evaluation),
            verdict=_verdict(sign * (estimate.value or 0), p, p_no_worse),
            mcnemar_p=_mcnemar_p(evaluation, method, reference),
            detectable=smallest_difference(estimate, len(family)),
        )
        for method, estimate, p, p_no_worse in zip(family, estimates, differs, within, strict=True)
        if method.folds
    }


def smallest_difference(difference: Estimate, comparisons: int) -> float | None:
    """The true difference that gets a verdict four times in five, at this standard error.

    It is held to Holm's first and strictest step, which is the one that applies if no other method differs.
    """
    if difference.error is None or difference.error < ROUNDING:
        return None
    return difference.error * (
        difference.quantile(1 - (1 - LEVEL) / (2 * comparisons)) + difference.quantile(POWER)
    )


def _difference(ours: Measured, theirs: Measured) -> Estimate:
    return (ours - theirs).estimate()


def _of_distances(ours: Measured, theirs: Measured) -> Estimate:
    """A figure near its ideal may truly lie on the other side of it, which turns the difference into the sum.

    So both must be shown to differ from 0: the error is widened until t is the smaller of the two.
    """
    difference, total = _difference(ours, theirs), _difference(ours, -theirs)
    if difference.value and difference.error is not None and total.value and total.error:
        return replace(
            difference, error=max(difference.error, total.error * abs(difference.value / total.value))
        )
    return difference


def _p_no_worse(difference: Estimate, sign: int, margin: float | None) -> float | None:
    """Twice the one-sided p: below 0.05 just when the whole 95 % interval is on the good side of the margin."""
    if margin is None or difference.value is None or (p := difference.p(-sign * margin)) is None:
        return None
    return p if sign * difference.value > -margin else 1.0


def _verdict(gain: float, p: float | None, p_no_worse: float | None) -> Verdict:
    differs, within = (one is not None and one < 1 - LEVEL for one in (p, p_no_worse))
    if differs and gain > 0:
        return "better"
    if within:
        return "no worse"
    return "worse" if differs else "no evidence"


def _test_name(evaluation: Evaluation) -> str:
    spread = "influence" if evaluation.ranking.influence else "bootstrap"
    if evaluation.by is not None:
        return f"{spread} and jackknife over {evaluation.by}"
    if len(evaluation.folds) > 1:
        return f"cross-validated {spread}"
    return "DeLong" if evaluation.ranking.name == "auroc" else spread


def _mcnemar_p(
    evaluation: Evaluation, method: MethodPredictions, reference: MethodPredictions
) -> float | None:
    """It counts rows, so each must be one patient of weight 1."""
    tested = evaluation.tested
    plain = tested.weight is None and tested.patients == len(tested)
    if len(method.folds) > 1 or method.folds[0].labels.shape[1] > 1 or not plain:
        return None
    return mcnemar(*((one.decisions == one.labels)[one.at_risk] for one in (*method.folds, *reference.folds)))
