"""A saved model, untouched, on new labelled data: the same evaluation as a run's, with nothing trained."""

import logging
import math
import time
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...analysis.calibration import calibrated, weight_of
from ...analysis.evaluation import Evaluation, MethodPredictions
from ...core.cohort import Cohort
from ...results.summary import MethodResult
from ..evaluating import evaluation_of
from ..external import Predicted, on_targets_of
from ..plan import Plan, as_json
from .saved import FittedModel

log = logging.getLogger(__name__)

NOT_A_VALIDATION = (
    "This is not a validation: {} the patients that the model was trained on, so the figures are better than "
    "new patients would give"
)
CANNOT_TELL = (
    "The model's file is from an earlier release, and cannot tell whether it was trained on these patients. "
    "If it was, this is not a validation"
)
TOO_FEW = "There are too few patients to tell whether the model was trained on them. If so, this is not a validation"
OTHER_AGES = (
    "Many of these patients are younger or older than the model is for, and predict would not score them"
)


def validation(plan: Plan, model: FittedModel) -> Evaluation:
    task = plan.testing_task(lambda name, cohort: _prepared(name, cohort, model))
    cohort, rows = task.cohort, task.splits[0].test
    log.info("Scoring")
    data, start = cohort.labelled[rows], time.perf_counter()
    scores = model.scores(data.histories)
    result = MethodResult(
        name=model.method,
        status="ok",
        scores=model.calibration.kind,
        notes=list(model.notes),
        parameters=as_json([model.parameters]),
        predict_seconds=time.perf_counter() - start,
    )
    populations = model.sampling.reweight_to, cohort.sampling.reweight_to
    fold = calibrated(
        scores, model.calibration, data.labels, data.at_risk, *populations, weight_of(cohort, rows)
    )
    return evaluation_of(plan, task, [MethodPredictions(result, [fold], [np.zeros((0, len(model.targets)))])])


def _prepared(name: str, cohort: Cohort, model: FittedModel) -> Cohort:
    """With the model's targets and length of history, and with notes on all that weakens the test."""
    days, data = model.window.history_days, cohort.labelled
    if days and days < (cohort.window.history_days or math.inf):
        data = replace(data, histories=data.histories.where(data.histories.days_before < days))
        cohort = replace(cohort, labelled=data, window=replace(cohort.window, history_days=days))
    cohort = on_targets_of(
        Predicted("the model", model.targets, model.target_codes, model.window, model.study), cohort, name
    )
    model.check_records(name, cohort.labelled.histories)
    notes = []
    if model.patients is None:
        notes.append(CANNOT_TELL)
    elif share := model.patients.share_in(cohort):
        notes.append(NOT_A_VALIDATION.format("these are" if share > 0.9 else "some of these are"))
    elif not model.patients.can_tell(cohort):
        notes.append(TOO_FEW)
    if _has_other_ages(model, cohort.labelled.histories.age):
        notes.append(OTHER_AGES)
    for note in notes:
        log.warning("%s", note, extra={"wording": note})
    if model.simulated and not cohort.simulated:
        notes.append("the model was trained on simulated data")
    if not model.gives_risk and not cohort.sampling.at_sampled_ratio:
        notes.append(
            "the model was trained at a sampled ratio of cases to controls, so its probabilities are not risks"
        )
    return replace(cohort, notes=(*notes, *cohort.notes))


def _has_other_ages(model: FittedModel, age: NDArray[np.float32]) -> bool:
    """In over a tenth of the rows."""
    design = (model.study or {}).get("design", {})
    youngest, oldest = model.ages or (design.get("min_age") or 0, design.get("max_age") or math.inf)
    return int(((age < youngest - 0.01) | (age > oldest + 1.01)).sum()) > len(age) / 10
