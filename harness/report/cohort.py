"""Who is in a cohort: its size, who was left out, and Table 1."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from ..analysis.table_one import table_one
from ..core.cohort import Cohort
from ..results.summary import HIDDEN, Characteristic, LeftOut
from . import markup
from .markup import Table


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
    attrition, rows = [LeftOut(**asdict(step)) for step in cohort.attrition], table_one(cohort)
    if form == "json":
        lists = {
            "attrition": [step.model_dump() for step in attrition],
            "table_one": [row.model_dump(exclude={"kind", "counts"}) for row in rows],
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
    return markup.terminal(blocks)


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
        yield (
            f"Follow-up: {fate.mean_days:,.0f} days on average. {fate.died:,} died without the outcome, "
            f"and {fate.lost:,} were lost before the horizon"
        )


def attrition_table(steps: Sequence[LeftOut]) -> Table:
    def count(value: int | None) -> str:
        return HIDDEN if value is None else f"{value:,}" if value else ""

    rows = [[step.reason, count(step.patients), count(step.records)] for step in steps]
    return Table("Who and what was left out", ["reason", "patients", "records"], rows)


def characteristics_table(characteristics: Sequence[Characteristic]) -> Table:
    rows = [
        [row.characteristic, row.cases, row.controls, "" if gap is None else f"{gap:+z.2f}"]
        for row in characteristics
        for gap in [row.standardised_difference]
    ]
    header = ["characteristic", "cases", "controls", "standardised difference"]
    return Table("Table 1: cases and controls", header, rows)
