"""`report.html` and its plots: plain HTML and SVG, with no script and nothing to fetch."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ...results.figures import Figures
from ...results.summary import Summary
from .. import across, cohort_tables, groups, leaderboards, markup, numbers, plots, wording
from ..plots import across as across_charts
from ..plots import curves, estimates
from ..plots.dataset import PlottedDataset
from . import checklist, repeating, tables

if TYPE_CHECKING:
    from jinja2 import Template

CHARTS = {
    "leaderboard": estimates.leaderboard,
    "differences": estimates.differences,
    "time": estimates.quality_against_time,
    "roc": curves.roc,
    "precision-recall": curves.precision_recall,
    "calibration": curves.calibration,
    "spread": curves.spread,
    "decision": curves.decision,
    "recall": curves.recall,
    "subgroups": estimates.subgroups,
}
PAGE = "report.html"
NUMBERS = ["[1-9]", "[1-9][0-9]"]


def page_files(summary: Summary | None) -> list[str]:
    """Patterns for the page and the plots of this run, or of any."""
    kinds = [*CHARTS, *(f"training-{number}" for number in NUMBERS)]
    names = [start + kind for start in (_starts(summary) if summary else ["[1-9]*-*-"]) for kind in kinds]
    names += ["critical-difference", *(f"sweep-{number}" for number in NUMBERS)]
    return [PAGE, *(f"figures/{name}.{form}" for name in names for form in plots.FORMS)]


def preload() -> None:
    """Pays for all that is slow only in the first `render_page`. Any thread may call it."""
    plots.preload()
    _template()


def render_page(summary: Summary, figures: Figures) -> dict[str, bytes]:
    """Each file, by its path in the run's folder."""
    datasets = [PlottedDataset(*pair) for pair in zip(summary.datasets, figures.datasets, strict=True)]
    charts = {"": {"critical-difference": across_charts.critical_difference(summary)}}
    charts[""] |= {f"sweep-{number}": chart for number, chart in enumerate(across_charts.sweeps(summary), 1)}
    for start, dataset in zip(_starts(summary), datasets, strict=True):
        own = charts[start] = {kind: describe(dataset) for kind, describe in CHARTS.items()}
        own |= {f"training-{place}": chart for place, chart in enumerate(curves.training(dataset), 1)}
    files = plots.export(
        {
            f"figures/{start}{kind}": chart
            for start, own in charts.items()
            for kind, chart in own.items()
            if chart
        }
    )
    whole, *drawn = (
        {kind: files[f"figures/{start}{kind}.svg"].decode() for kind, chart in own.items() if chart}
        for start, own in charts.items()
    )
    page = _template().render(summary=summary, whole=whole, parts=list(zip(datasets, drawn, strict=True)))
    return {PAGE: f"{page}\n".encode(errors="backslashreplace"), **files}


def _starts(summary: Summary) -> list[str]:
    """Of the names of each dataset's plots."""
    slugs = [re.sub(r"[^a-z0-9]+", "-", one.name.lower())[:40].strip("-") for one in summary.datasets]
    return [f"{number}-{slug}-" for number, slug in enumerate(slugs, 1)]


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__name__, ".")
    templates = Environment(
        loader=loader,
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "words": wording,
        "boards": leaderboards,
        "tables": tables,
        "sizes": cohort_tables,
        "groups": groups,
        "numbers": numbers,
        "checklist": checklist,
        "repeating": repeating,
        "html": markup.html,
        "across": across,
    }
    for part in ("parts.jinja", "cohort.jinja", "dataset.jinja", "page.css"):
        templates.get_template(part)
    return templates.get_template("page.jinja")
