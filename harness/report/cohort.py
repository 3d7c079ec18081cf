"""Who is in a cohort: its size, who was left out, and Table 1."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal

from ..analysis.table_one import table_one
from ..core.cohort import Cohort
from ..results.summary import HIDDEN, Characteristic, LeftOut
from . import markup
from .markup import Table


def render_cohort(name: str, cohort: Cohort, form: Literal["table", "json"]) -> str:
    histories, cases = cohort.labelled.histories, int(cohort.labelled.cases.any(axis=1).sum())
    sizes = {"patients": len(cohort), "cases": cases, "controls": len(cohort) - cases}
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
        return json.dumps({"format": 1, "simulated": cohort.simulated, **sizes, **lists}, indent=2)
    counted = ", ".join(f"{size:,} {unit}" for unit, size in sizes.items() if (unit, size) != ("targets", 1))
    return markup.terminal(
        [
            f"{name}{' (simulated)' * cohort.simulated}: {counted}",
            *([attrition_table(attrition)] if attrition else []),
            characteristics_table(rows),
            *(f"Note: {note}" for note in cohort.notes),
        ]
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
