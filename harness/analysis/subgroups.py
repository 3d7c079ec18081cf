"""The default ranking metric by sex and by age band."""

import numpy as np
from numpy.typing import NDArray

from ..results.figures import AGE_BANDS, SEXES, SUBGROUPS, SubgroupResult
from .counts import cases_and_controls
from .evaluation import Evaluation
from .instability import TuningUnits
from .small_counts import SMALL
from .units import Units


def membership(age: NDArray, sex: NDArray) -> NDArray[np.bool_]:
    """Subgroups x patients. Unknown age or sex is in none of its kind."""
    bands = [(low <= age) & (age < high) for low, high in AGE_BANDS.values()]
    return np.array([*(sex == code for code in SEXES.values()), *bands])


def by_subgroup(evaluation: Evaluation) -> dict[str, dict[str, SubgroupResult]]:
    """For each method, and each subgroup with more than 10 cases and, for AUROC, controls. From the first repeat.

    Patients are compared only within their fold, as each fold's model has a scale of its own.
    """
    first, histories = evaluation.first_repeat, evaluation.tested.labelled.histories
    metric, tuning = first.default_ranking, TuningUnits(first, Units.of(first))
    results: dict[str, dict[str, SubgroupResult]] = {method.name: {} for method in first.finished}
    if not (influence := metric.influence):
        return results
    inflations = [
        tuning.instability(method, metric, [influence(fold, fold) for fold in method.folds]).inflation
        for method in first.finished
    ]
    for name, member in zip(SUBGROUPS, membership(histories.age, histories.sex), strict=True):
        member, shares = _comparable(first, member)
        if not shares:
            continue
        units, rows = Units.of(first, member), [np.flatnonzero(member[fold.rows]) for fold in first.folds]
        for method, inflation in zip(first.finished, inflations, strict=True):
            value, influences = 0.0, []
            for place, share in shares.items():
                part = method.folds[place][rows[place]]
                value += share * metric.compute(part)
                influences.append(share * influence(part, part))
            if ci := units.estimate(value, inflation * units.variance(influences)).ci_within(0, 1):
                mean, low, high = (round(figure, 3) for figure in (value, *ci))
                results[method.name][name] = SubgroupResult(mean=mean, ci=(low, high))
    return results


def _comparable(
    evaluation: Evaluation, member: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], dict[int, float]]:
    """The members in folds where the metric is defined, and those folds' shares of the cases, if they are enough."""
    data, kept = evaluation.tested.labelled, np.zeros_like(member)
    one_target, events, counts = len(data.targets) == 1, {}, np.zeros(2, int)
    for place, fold in enumerate(evaluation.folds):
        rows = fold.rows[member[fold.rows]]
        cases, controls = cases_and_controls(data, rows)
        if cases and (controls or not one_target):
            kept[rows], events[place] = True, int((data.labels[rows] & data.at_risk[rows]).sum())
            counts += cases, controls
    if counts[0] <= SMALL or (one_target and counts[1] <= SMALL):
        return kept, {}
    return kept, {place: count / sum(events.values()) for place, count in events.items()}
