"""The counts of patients that figures rest on, by which `disclosure` decides what may be published."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.predictions import Predictions
from ..results.summary import Cells, DatasetCounts, MethodCounts
from .calibration import Floats
from .evaluation import Evaluation, MethodPredictions
from .small_counts import headcounts, patients_among
from .top_k import Standings


def cases_and_controls(cohort: Cohort, rows: NDArray[np.integer]) -> tuple[int, int]:
    """With several targets or several rows, a patient can be both."""
    labels, at_risk, person = cohort.labelled.labels[rows], cohort.labelled.at_risk[rows], cohort.person[rows]
    cases, controls = (patients_among(person[(at_risk & kind).any(axis=1)]) for kind in (labels, ~labels))
    return cases, controls


def patients_by_target(cohort: Cohort, cells: NDArray[np.bool_]) -> NDArray[np.int64]:
    """How many have a marked row, in each column."""
    if cohort.patients < len(cohort):
        starts = np.flatnonzero(np.diff(cohort.person[cohort.order], prepend=-1))
        cells = np.logical_or.reduceat(cells[cohort.order], starts)
    return cells.sum(axis=0)


def is_tested(evaluation: Evaluation) -> NDArray[np.bool_]:
    rows = np.concatenate([evaluation.folds[place].rows for place in evaluation.repeats[0]])
    return np.bincount(rows, minlength=len(evaluation.tested)) > 0


def dataset_counts(evaluation: Evaluation) -> DatasetCounts:
    cohort, tested, fold = evaluation.cohort, evaluation.tested, evaluation.folds[0]
    rows = np.flatnonzero(is_tested(evaluation))
    trained = np.append(fold.train, fold.tuning) if len(evaluation.folds) == 1 else np.arange(len(cohort))
    classes = [
        patients_by_target(one, one.labelled.at_risk & (one.labelled.labels == ill))
        for one in dict.fromkeys([cohort, tested])
        for ill in (True, False)
    ]
    return DatasetCounts(
        tested=cases_and_controls(tested, rows),
        trained=cases_and_controls(cohort, trained),
        targets=np.transpose(classes).tolist(),
        with_several_diseases=patients_among(
            tested.person[rows][tested.labelled.cases[rows].sum(axis=1) > 1]
        ),
    )


def fold_headcounts(evaluation: Evaluation) -> list[Floats]:
    """For each fold's rows. A patient's tested rows that are cases count one together, and so do the others."""
    cohort, among = evaluation.tested, is_tested(evaluation)
    case = cohort.labelled.cases.any(axis=1)
    heads = headcounts(cohort.person, among & case) + headcounts(cohort.person, among & ~case)
    return [heads[fold.rows] for fold in evaluation.folds]


def method_counts(evaluation: Evaluation, method: MethodPredictions, heads: Sequence[Floats]) -> MethodCounts:
    repeats = [[(method.folds[place], heads[place]) for place in places] for places in evaluation.repeats]
    cells = [[_cells(fold, fold.decisions, own) for fold, own in folds] for folds in repeats]
    if method.folds[0].labels.shape[1] > 1:
        found = [sum(found_by_k(fold, own[:, None]) for fold, own in folds) for folds in repeats]
        return MethodCounts(cells=cells, found=np.array(found).tolist())
    counts = MethodCounts(cells=cells, discordant=_discordant(evaluation, method, heads))
    if not _has_two_scores(method):
        return counts
    higher = [
        [_cells(fold, fold.scores > fold.scores.min(), own) for fold, own in folds] for folds in repeats
    ]
    return counts.but(two_scores=list(map(tuple, np.sum(higher, axis=1).tolist())))


def ranking_cells(evaluation: Evaluation, method: MethodPredictions) -> list[NDArray[np.bool_]]:
    """The classes of tested rows whose sizes the default ranking metric gives away, in the first repeat.

    Recall counts the new diseases that were found and missed, and the AUROC of two scores the four cells.
    """
    data, k = evaluation.tested.labelled, list_length(evaluation.default_ranking.name)
    if not k and not _has_two_scores(method):
        return []
    cells = np.zeros((4, len(data)), bool)
    for place in evaluation.repeats[0]:
        fold, rows = method.folds[place], evaluation.folds[place].rows
        if k:
            standings = Standings.of(fold.labels, fold.at_risk, fold.scores)
            for cell, which in enumerate([standings.in_top(k) > 0, standings.in_top(k) < 1]):
                cells[cell, rows[standings.row[which]]] = True
        else:
            cells[(2 * fold.labels + (fold.scores > fold.scores.min()))[:, 0], rows] = True
    return list(cells)


def list_length(metric: str) -> int:
    """The k of a metric such as recall@5, or 0."""
    match = re.search(r"@(\d{1,9})$", metric)
    return int(match[1]) if match else 0


def _has_two_scores(method: MethodPredictions) -> bool:
    """Or one, in each fold."""
    return not any(
        ((fold.scores > fold.scores.min()) & (fold.scores < fold.scores.max())).any() for fold in method.folds
    )


def found_by_k(fold: Predictions, weights: Floats) -> Floats:
    """The weight of the new diseases that are in their row's top k, for k from 0 to the number of targets."""
    standings = Standings.of(fold.labels, fold.at_risk, fold.scores)
    own = np.broadcast_to(weights, fold.labels.shape)[fold.labels & fold.at_risk]
    return np.array([standings.in_top(k) @ own for k in range(fold.labels.shape[1] + 1)])


def _discordant(evaluation: Evaluation, method: MethodPredictions, heads: Sequence[Floats]) -> list[float]:
    """In the first repeat."""
    reference = next(one for one in evaluation.methods if one.name == evaluation.reference)
    counts = np.zeros(4)
    for place in evaluation.repeats[0] if reference.folds else ():
        ours, theirs = method.folds[place], reference.folds[place]
        differ = (ours.at_risk & (ours.decisions != theirs.decisions))[:, 0]
        counts += np.bincount((2 * ours.labels + ours.decisions)[differ, 0], heads[place][differ], 4)
    return counts.tolist()


def _cells(fold: Predictions, flagged: NDArray[np.bool_], heads: Floats) -> Cells:
    cases, controls = fold.at_risk & fold.labels, fold.at_risk & ~fold.labels
    a, b, c, d = (
        float(heads @ (among & flags).sum(axis=1))
        for among in (cases, controls)
        for flags in (flagged, ~flagged)
    )
    return a, b, c, d
