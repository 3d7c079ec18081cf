"""Every prediction and every score of a run, as Parquet files."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.evaluation import Evaluation
from ..core.predictions import Predictions
from ..engine.fingerprints import short_digest
from ..engine.splits import row_numbers
from .parquet import coded_text, write_parquet
from .row_columns import RowColumns

Part = dict[str, Any]

KEYS = "dataset", "method", "repeat", "fold"
CELLS = "label", "at_risk", "score", "probability", "decision", "weight"  # the fields of Predictions


def write_predictions(path: Path, evaluations: Sequence[Evaluation]) -> None:
    """Of the test rows. With no method that finished, the file still has its columns."""
    columns, first = RowColumns(one.tested for one in evaluations), evaluations[0]
    nobody, cells = np.zeros(0, int), np.zeros((0, 1), bool)
    empty = _keys(first, "", 0, nobody) | _who(first, columns, nobody, nobody)
    empty |= _cells(Predictions.of_scores(cells, cells, cells))
    write_parquet(path, chain([empty], *(_predictions(one, columns) for one in evaluations)))


def write_scores(path: Path, evaluations: Sequence[Evaluation]) -> None:
    """Of the tuning and the test rows, as `--scores` reads them."""
    write_parquet(path, chain(*map(_scores, evaluations)))


def _predictions(evaluation: Evaluation, columns: RowColumns) -> Iterator[Part]:
    numbers = row_numbers(evaluation.cohort, evaluation.tested)[1]
    for place, fold in enumerate(evaluation.folds):
        who = _who(evaluation, columns, fold.rows, numbers[fold.rows])
        for method in evaluation.finished:
            yield _keys(evaluation, method.name, place, who["row"]) | who | _cells(method.folds[place])


def _who(evaluation: Evaluation, columns: RowColumns, rows: np.ndarray, numbers: np.ndarray) -> Part:
    tested, targets = evaluation.tested, evaluation.cohort.labelled.targets
    line, target = np.indices((len(rows), len(targets))).reshape(2, -1)
    fixed = {
        "row": numbers[line],
        **columns.identity(tested, rows, line),
        "target": coded_text(target, targets),
    }
    return fixed | columns.strata(tested, rows, line, [*KEYS, *fixed, *CELLS])


def _cells(fold: Predictions) -> Part:
    return {name: cells.ravel() for name, cells in zip(CELLS, vars(fold).values(), strict=True)}


def _scores(evaluation: Evaluation) -> Iterator[Part]:
    targets, (training, tested) = (
        evaluation.cohort.labelled.targets,
        row_numbers(evaluation.cohort, evaluation.tested),
    )
    for place, fold in enumerate(evaluation.folds):
        rows = np.concatenate([training[fold.tuning], tested[fold.rows]])
        row, target = np.indices((len(rows), len(targets))).reshape(2, -1)
        who = {"row": rows[row], "target": coded_text(target, targets)}
        who["digest"] = coded_text(0 * row, [short_digest(evaluation.digest)])
        for method in evaluation.finished:
            scores = np.concatenate([method.tuning_scores[place], method.folds[place].scores])
            yield _keys(evaluation, method.name, place, row) | who | {"score": scores.ravel()}


def _keys(evaluation: Evaluation, method: str, place: int, rows: np.ndarray) -> Part:
    same, fold = np.zeros_like(rows), evaluation.folds[place]
    names = (coded_text(same, [name]) for name in (evaluation.name, method))
    return dict(zip(KEYS, (*names, fold.repeat, fold.fold), strict=True))
