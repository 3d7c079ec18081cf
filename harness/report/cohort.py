"""Who is in a cohort: its size, who was left out, and Table 1."""

import json
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from ..analysis.table_one import table_one
from ..core.cohort import Cohort
from . import markup
from .cohort_tables import attrition_table, characteristics_table


def render_cohort(name: str, cohort: Cohort, form: Literal["table", "json", "html"]) -> str:
    histories, cases = cohort.labelled.histories, int(cohort.labelled.cases.any(axis=1).sum())
    sizes = {
        "patients": cohort.patients,
        "rows": len(cohort),
        "cases": cases,
        "controls": len(cohort) - cases,
    }
    sizes |= {
        "events": len(histories.code),
        "codes": len(histories.codes),
        "targets": len(cohort.labelled.targets),
    }
    attrition, rows = cohort.attrition, table_one(cohort)
    if form == "json":
        lists = {
            "attrition": [
                {key: getattr(step, key) for key in ("reason", "patients", "records", "rows")}
                for step in attrition
            ],
            "table_one": [row.model_dump() for row in rows],
            "notes": list(cohort.notes),
        }
        return json.dumps(
            {"format": 1, "simulated": cohort.simulated, **sizes, **_fates(cohort), **lists}, indent=2
        )
    plain = [("targets", 1), ("rows", cohort.patients)]
    counted = ", ".join(f"{size:,} {unit}" for unit, size in sizes.items() if (unit, size) not in plain)
    blocks: list[markup.Table | str] = [
        f"{name}{' (simulated)' * cohort.simulated}: {counted}",
        *_fates_in_words(cohort),
        *([attrition_table(attrition)] if attrition else []),
        characteristics_table(rows),
        *(f"Note: {note}" for note in cohort.notes),
    ]
    return markup.html(blocks) if form == "html" else markup.terminal(blocks)


def _fates(cohort: Cohort) -> dict[str, Any]:
    """A sample that was drawn on the outcome has no risk. With several targets, `risk` is that of any of them."""
    observed, follow_up = not cohort.sampling.on_outcome, cohort.follow_up
    risks = dict(zip(cohort.labelled.targets, cohort.risk_among().tolist(), strict=True))
    return {
        "risk": float(np.average(cohort.labelled.cases.any(axis=1), weights=cohort.weight))
        if observed
        else None,
        **({"risks": risks} if observed and len(risks) > 1 else {}),
        "lost": follow_up and follow_up.lost,
        "died": follow_up and follow_up.died,
        "mean_follow_up_days": follow_up and follow_up.mean_days,
    }


def _fates_in_words(cohort: Cohort) -> Iterator[str]:
    if (risk := _fates(cohort)["risk"]) is not None:
        of_any = " of any target" * (len(cohort.labelled.targets) > 1)
        yield f"Risk{of_any}: {100 * risk:.2f} %{', weighted' * (cohort.weight is not None)}"
    if fate := cohort.follow_up:
        died = f", and {fate.died:,} died without the outcome" * bool(fate.died)  # the source may record none
        yield f"Follow-up: {fate.mean_days:,.0f} days on average. {fate.lost:,} were lost before the horizon{died}"
