"""A fitted model's description, turned into ordinary units."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import expit, logit

from ...analysis.calibration import ROUNDING, Calibration
from ...codes.names import code_name
from ...core.kinds import kind_of
from ...features.columns import Column
from ...features.description import Condition, Description
from ...results.model_card import Bound, Equation, Line, ModelCard, ScoredRule, TargetCard, Term
from ..plan import as_json
from .saved import FittedModel

NEAR = 5e-7  # relative: what float32, or a bound's seven printed digits, may not tell apart


def model_card(model: FittedModel) -> ModelCard:
    calibration, described = model.calibration, model.model.describe()
    intercepts = logit(calibration.probabilities(np.zeros(len(model.targets)), model.sampling.reweight_to))
    has_line = model.gives_risk and calibration.kind != "risk"
    targets = [
        TargetCard(
            name=name,
            codes=list(model.target_codes[place]),
            equation=None if (own := described[place]) is None else _equation(own, model.names),
            calibration=Line(slope=calibration.slope[place], intercept=intercepts[place])
            if has_line
            else None,
            decision_above=_threshold(calibration, place),
        )
        for place, name in enumerate(model.targets)
    ]
    return ModelCard(
        method=model.method,
        parameters=as_json(model.parameters),
        simulated=model.simulated,
        question=model.question,
        study=model.study,
        ages=model.ages,
        **asdict(model.window),
        codes=Counter(map(kind_of, model.codes)),
        scores=calibration.kind,
        gives_risk=model.gives_risk,
        targets=targets,
        notes=list(model.notes),
    )


def _threshold(calibration: Calibration, target: int) -> float | None:
    with np.errstate(all="ignore"):
        edge = (logit(calibration.prevalence) + ROUNDING - calibration.intercept)[target] / calibration.slope[
            target
        ]
    return float(expit(edge) if calibration.kind == "risk" else edge) if np.isfinite(edge) else None


def _equation(description: Description, names: Mapping[str, str]) -> Equation:
    def about(column: Column) -> dict[str, Any]:
        own = {key: getattr(column, key) for key in ("of", "measure", "missing", "low", "high")}
        return own | {"name": code_name(column.of, names)}

    def bound(condition: Condition) -> Bound:
        column = condition.column
        above, at_most = (
            None if edge is None else _in_units(edge, column) for edge in (condition.above, condition.at_most)
        )
        return Bound(**about(column), above=above, at_most=at_most)

    terms = [(column, weight / column.scale) for column, weight in description.terms if weight]
    return Equation(
        intercept=description.intercept - sum(column.centre * weight for column, weight in terms),
        terms=[Term(**about(column), coefficient=weight) for column, weight in terms],
        rules=[
            ScoredRule(when=list(map(bound, rule.when)), points=rule.points, confidence=rule.confidence)
            for rule in description.rules
        ],
        note=description.note,
    )


def _in_units(edge: float, column: Column) -> float:
    """A missing value, or a round one, can lie on a tree's edge. The bound leaves it on the model's side."""
    bound = round(edge * column.scale + column.centre, 12)
    rounded, slack = float(f"{bound:.6g}"), NEAR * (max(abs(bound), abs(column.centre)) or column.scale)
    for near, held in ((column.missing, column.missing), (rounded, float(np.float32(rounded)))):
        if near is not None and held is not None and abs(bound - near) <= slack:
            below = float(np.float32((held - column.centre) / column.scale)) <= edge
            return near if below else near - 4 * slack
    return bound
