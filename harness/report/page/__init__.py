"""`report.html` and its plots: plain HTML and SVG, with no script and nothing to fetch."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ...results.figures import SUBGROUPS, Figures
from ...results.summary import Summary
from .. import cohort, leaderboards, plots
from ..plots import curves, estimates
from ..plots.dataset import PlottedDataset
from . import tables

if TYPE_CHECKING:
    from jinja2 import Template

CHARTS = {
    "leaderboard": estimates.leaderboard,
    "differences": estimates.differences,
    "time": estimates.quality_against_time,
    "roc": curves.roc,
    "precision-recall": curves.precision_recall,
    "calibration": curves.calibration,
    "decision": curves.decision,
    "recall": curves.recall,
    "subgroups": estimates.subgroups,
}
PAGE = "report.html"
# No file matches two patterns: that of "recall" covers "precision-recall".
PAGE_FILES = (PAGE, *(f"figures/[1-9]*-*-{kind}.svg" for kind in CHARTS if kind != "precision-recall"))


def preload() -> None:
    """Pays for all that is slow only in the first `render_page`. Any thread may call it."""
    plots.preload()
    _template()


def render_page(summary: Summary, figures: Figures) -> dict[str, str]:
    """Each file's text, by its path in the run's folder."""
    files, parts = {}, []
    for number, pair in enumerate(zip(summary.datasets, figures.datasets, strict=True), 1):
        dataset, drawn = PlottedDataset(*pair), {}
        slug = re.sub(r"[^a-z0-9]+", "-", dataset.result.name.lower())[:40].strip("-")
        for kind, describe in CHARTS.items():
            if chart := describe(dataset):
                path = f"figures/{number}-{slug}-{kind}.svg"
                files[path] = drawn[kind] = plots.export(chart, "svg", path).decode()
        parts.append((dataset, drawn))
    return {PAGE: _template().render(summary=summary, parts=parts) + "\n", **files}


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__name__, ".")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals |= {
        "words": leaderboards,
        "tables": tables,
        "cohort": cohort,
        "all_subgroups": SUBGROUPS,
    }
    for part in ("parts.jinja", "dataset.jinja", "page.css"):
        templates.get_template(part)
    return templates.get_template("page.jinja")
