"""Every prediction and every score of a run, as Parquet files."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.evaluation import Evaluation
from ..engine.fingerprints import short_digest
from ..engine.splits import row_numbers
from .parquet import coded_text, write_parquet

Part = dict[str, Any]


def write_predictions(path: Path, evaluations: Sequence[Evaluation]) -> None:
    """Of the test rows, by patient."""
    nothing = np.zeros(0, int)
    flags, numbers = nothing.astype(bool), nothing.astype(float)
    empty = _keys(evaluations[0], "", 0, nothing) | {
        "patient": coded_text(nothing, []),
        "target": coded_text(nothing, []),
    }
    empty |= {"label": flags, "at_risk": flags, "score": numbers, "probability": numbers, "decision": flags}
    write_parquet(path, chain([empty], *map(_predictions, evaluations)))


def write_scores(path: Path, evaluations: Sequence[Evaluation]) -> None:
    """Of the tuning and the test rows, as `--scores` reads them."""
    write_parquet(path, chain(*map(_scores, evaluations)))


def _predictions(evaluation: Evaluation) -> Iterator[Part]:
    targets = evaluation.cohort.labelled.targets
    for place, fold in enumerate(evaluation.folds):
        row, target = np.indices((len(fold.rows), len(targets))).reshape(2, -1)
        who = {
            "patient": coded_text(row, np.asarray(evaluation.tested.patient)[fold.rows]),
            "target": coded_text(target, targets),
        }
        for method in evaluation.finished:
            one = method.folds[place]
            cells = {"label": one.labels, "at_risk": one.at_risk, "score": one.scores}
            cells |= {"probability": one.probabilities, "decision": one.decisions}
            yield (
                _keys(evaluation, method.name, place, row)
                | who
                | {name: cell.ravel() for name, cell in cells.items()}
            )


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
    names = {"dataset": coded_text(same, [evaluation.name]), "method": coded_text(same, [method])}
    return names | {"repeat": fold.repeat, "fold": fold.fold}
