"""A run's summary in each of the formats of `--format`."""

from typing import Literal

from ..results.record import Interval
from ..results.summary import Summary
from . import markup
from .leaderboards import blocks
from .wording import NOT_ISOLATED, WHY_HIDDEN

Format = Literal["table", "json", "csv", "markdown", "latex"]

AS_THEY_ARE = ("fit_seconds", "predict_seconds", "peak_memory_mb", "cached", "tuned")


def render(summary: Summary, form: Format) -> str:
    if form == "json":
        return summary.text()
    if form == "csv":
        return markup.csv_text(flat_rows(summary))
    setter = {"table": markup.terminal, "markdown": markup.markdown, "latex": markup.latex}[form]
    return setter(blocks(summary, brief=form == "table"))


def flat_rows(summary: Summary) -> list[dict[str, object]]:
    """One row for each dataset and method. A hidden figure is empty, and the notes say so."""
    rows = []
    for dataset in summary.datasets:
        for method in dataset.methods:
            row: dict[str, object] = {
                "dataset": dataset.name,
                "method": method.name,
                "status": method.status,
            }
            for name, figure in method.metrics.items():
                row |= {name: figure.mean, f"{name}_sd": figure.sd, **_ends(name, figure.ci)}
            test = method.versus_reference
            row |= {"reference": dataset.reference, "difference": test.difference if test else None}
            row |= _ends("difference", test.ci if test else None)
            row |= {"p": test.p if test else None, "verdict": test.verdict if test else None}
            row |= {key: getattr(method, key) for key in AS_THEY_ARE}
            row |= {"simulated": dataset.simulated, "at_sampled_ratio": dataset.at_sampled_ratio}
            hidden = dataset.hidden or any(figure.hidden for figure in method.metrics.values())
            notes = [*method.notes, *[NOT_ISOLATED] * (not summary.isolated), *[WHY_HIDDEN] * hidden]
            rescaled = method.scores == "rank" if method.status == "ok" else None
            rows.append(row | {"notes": "; ".join(notes), "error": method.error, "rescaled": rescaled})
    return rows


def _ends(name: str, ci: Interval | None) -> dict[str, object]:
    return {f"{name}_low": ci[0] if ci else None, f"{name}_high": ci[1] if ci else None}
