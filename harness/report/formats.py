"""A run's summary in each of the formats of `--format`."""

import json
from typing import Any, Literal

from . import markup
from .leaderboards import blocks

Format = Literal["table", "json", "csv", "markdown", "latex"]


def render(summary: dict[str, Any], form: Format) -> str:
    if form == "json":
        return json.dumps(summary, indent=1, allow_nan=False)
    if form == "csv":
        return markup.csv_text(flat_rows(summary))
    setter = {"table": markup.terminal, "markdown": markup.markdown, "latex": markup.latex}[form]
    return setter(blocks(summary, brief=form == "table"))


def flat_rows(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """One row for each dataset and method."""
    rows = []
    for dataset in summary["datasets"]:
        for method in dataset["methods"]:
            row = {"dataset": dataset["name"], "method": method["name"], "status": method["status"]}
            for name, figure in method["metrics"].items():
                row |= {name: figure["mean"], f"{name}_sd": figure["sd"], **_ends(name, figure["ci"])}
            test = method["versus_reference"] or {}
            row |= {"reference": dataset["reference"], "difference": test.get("difference")}
            row |= {**_ends("difference", test.get("ci")), "p": test.get("p"), "verdict": test.get("verdict")}
            row |= {
                key: method[key]
                for key in ("fit_seconds", "predict_seconds", "peak_memory_mb", "cached", "tuned")
            }
            row |= {key: dataset[key] for key in ("simulated", "at_sampled_ratio")}
            rows.append(row | {"notes": "; ".join(method["notes"]), "error": method["error"]})
    return rows


def _ends(name: str, ci: list[float] | None) -> dict[str, float | None]:
    low, high = ci or (None, None)
    return {f"{name}_low": low, f"{name}_high": high}
