"""The counts of patients that figures rest on, by which `disclosure` decides what may be published."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.histories import Labelled
from ..core.predictions import Predictions
from ..results.summary import Cells, DatasetCounts, MethodCounts
from .evaluation import Evaluation, MethodPredictions
from .top_k import Standings


def cases_and_controls(data: Labelled, rows: NDArray[np.integer]) -> tuple[int, int]:
    """With several targets a patient can be both."""
    labels, at_risk = data.labels[rows], data.at_risk[rows]
    return int((at_risk & labels).any(axis=1).sum()), int((at_risk & ~labels).any(axis=1).sum())


def dataset_counts(evaluation: Evaluation) -> DatasetCounts:
    cohorts = (evaluation.cohort, evaluation.tested)
    rows = np.concatenate([evaluation.folds[place].rows for place in evaluation.repeats[0]])
    cells = [
        (one.labelled.at_risk & (one.labelled.labels == ill)) for one in cohorts for ill in (True, False)
    ]
    return DatasetCounts(
        tested=cases_and_controls(evaluation.tested.labelled, rows),
        targets=np.transpose([cell.sum(axis=0) for cell in cells]).tolist(),
        on_outcome=any(one.sampling.on_outcome for one in cohorts),
    )


def method_counts(evaluation: Evaluation, method: MethodPredictions) -> MethodCounts:
    repeats = [[method.folds[place] for place in places] for places in evaluation.repeats]
    cells = [[_cells(fold, fold.decisions) for fold in folds] for folds in repeats]
    if method.folds[0].labels.shape[1] > 1:
        return MethodCounts(cells=cells, found=[found_by_k(folds).tolist() for folds in repeats])
    counts = MethodCounts(cells=cells, discordant=_discordant(evaluation, method))
    if any(
        ((fold.scores > fold.scores.min()) & (fold.scores < fold.scores.max())).any() for fold in method.folds
    ):
        return counts
    higher = [[_cells(fold, fold.scores > fold.scores.min()) for fold in folds] for folds in repeats]
    return counts.but(two_scores=list(map(tuple, np.sum(higher, axis=1).tolist())))


def found_by_k(folds: Sequence[Predictions]) -> NDArray[np.float64]:
    """The new diseases that are in their patient's top k, for k from 0 to the number of targets."""
    standings = [Standings.of(fold.labels, fold.at_risk, fold.scores) for fold in folds]
    return np.array(
        [sum(one.in_top(k).sum() for one in standings) for k in range(folds[0].labels.shape[1] + 1)]
    )


def _discordant(evaluation: Evaluation, method: MethodPredictions) -> list[int]:
    """In the first repeat."""
    reference, counts = (
        next(one for one in evaluation.methods if one.name == evaluation.reference),
        np.zeros(4, int),
    )
    for place in evaluation.repeats[0] if reference.folds else ():
        ours, theirs = method.folds[place], reference.folds[place]
        differ = ours.at_risk & (ours.decisions != theirs.decisions)
        counts += np.bincount((2 * ours.labels + ours.decisions)[differ], minlength=4)
    return counts.tolist()


def _cells(fold: Predictions, flagged: NDArray[np.bool_]) -> Cells:
    return tuple(np.bincount((2 * ~fold.labels + ~flagged)[fold.at_risk], minlength=4).tolist())
