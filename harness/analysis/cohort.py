"""A cohort as the summary describes it: the question, the flow from the source, follow-up and Table 1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..codes.names import code_name
from ..core.cohort import Attrition, Cohort, Question
from ..results.cohort import CohortResult, FollowUpResult, LeftOut, Size
from .sizes import cohort_size
from .small_counts import SMALL, is_small, publishable_parts
from .table_one import table_one

MOST_NAMED = 3  # targets, in a sentence


def cohort_result(cohort: Cohort) -> CohortResult:
    size, steps = cohort_size(cohort), cohort.attrition
    has_risk = len(cohort.labelled.targets) == 1 and not cohort.sampling.on_outcome
    follows = {"risk": "cases", "in_source": "patients"}
    withhold = size.withhold | {field for field, count in follows.items() if count in size.withhold}
    everybody = cohort.patients + sum(step.patients for step in steps)
    series = [[step.patients for step in steps], *_behind_rows(steps)]
    if not publishable_parts(*([*counts, everybody] for counts in series), order=range(len(steps) + 1))[-1]:
        withhold |= {"in_source"}  # so few were left out that no other step can hide them
    left_out = _left_out(steps, "in_source" not in withhold)
    return CohortResult(
        **vars(size.but(withhold=withhold)),
        several_rows=cohort.patients < len(cohort),
        question=_question(cohort),
        in_source=everybody,
        risk=float(cohort.risk_among()[0]) if has_risk else None,
        weighted=cohort.weight is not None and bool(np.ptp(cohort.weight)),
        follow_up=_follow_up(cohort, size, left_out),
        attrition=left_out,
        table_one=table_one(cohort),
        notes=list(cohort.notes),
        study=None if cohort.study is None else dict(cohort.study),
    )


def _question(cohort: Cohort) -> Question:
    """Where the dataset does not say, from the names of its targets and from its window."""
    data, window, asked = cohort.labelled, cohort.window, cohort.question
    names = [
        _named(cohort, str(target), codes)
        for target, codes in zip(data.targets, data.target_codes, strict=True)
    ]
    outcome = " or ".join(names) if len(names) <= MOST_NAMED else f"each of {len(names)} diseases"
    period = ""
    if (window.horizon_days or 0) > 1:  # one day is a window's default
        period = f"within {window.horizon_days:,} days"
        period += f" after a gap of {window.gap_days:,} days" * bool(window.gap_days)
    return asked if asked.outcome else replace(asked, outcome=outcome, period=asked.period or period)


def _named(cohort: Cohort, target: str, codes: Sequence[str]) -> str:
    code = codes[0] if len(codes) == 1 else target
    name = code_name(code, cohort.code_names)
    if not name or name.lower() == target.lower():
        return target
    return f"{name} ({code})" if target == code else f"{target} ({name})"


def _behind_rows(steps: Sequence[Attrition]) -> list[list[int]]:
    """A step's rows tell of the patients who lost one, and of those who lost several."""
    return [
        [step.rows and max(step.touched, step.patients, 1) for step in steps],
        [step.rows and step.rows - step.patients for step in steps],
    ]


def _left_out(steps: Sequence[Attrition], source_is_shown: bool) -> list[LeftOut]:
    """Few records mean few patients. With fixed dates, all rows add up to a multiple of the source's patients."""
    shown = {
        "patients": publishable_parts([step.patients for step in steps]).tolist(),
        "records": publishable_parts([step.records for step in steps]).tolist(),
        "rows": [
            not step.rows or (source_is_shown and own)
            for step, own in zip(steps, publishable_parts(*_behind_rows(steps)), strict=True)
        ],
    }
    return [
        LeftOut(
            reason=step.reason,
            **{field: getattr(step, field) for field in shown},
            withhold=frozenset(field for field in shown if not shown[field][place]),
        )
        for place, step in enumerate(steps)
    ]


def _follow_up(cohort: Cohort, size: Size, steps: Sequence[LeftOut]) -> FollowUpResult | None:
    if not (follow_up := cohort.follow_up):
        return None
    # Whose rows died is not known, so they are taken to be those of the patients who have most.
    controls = (size.rows or 0) - (size.cases or 0)
    too_few = np.sort(np.bincount(cohort.person))[-SMALL:].sum()
    few_died = any(0 < rows <= too_few for rows in (follow_up.died, controls - follow_up.died))
    # The lost are a step of the attrition, and are shown where that is.
    counted = {
        getattr(step, field)
        for step in steps
        for field in ["rows" if step.rows else "patients"]
        if field not in step.withhold
    }
    hidden = {
        "lost": follow_up.lost not in {0, *counted} if steps else is_small(follow_up.lost),
        "died": few_died or "cases" in size.withhold,
        "mean_days": "cases" in size.withhold,
    }
    return FollowUpResult(**vars(follow_up), withhold=frozenset(filter(hidden.get, hidden)))
