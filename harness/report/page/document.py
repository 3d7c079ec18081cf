"""Puts the page together from a run's summary and figures."""

import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...analysis.subgroups import NAMES
from .. import leaderboards
from . import curves, intervals, scatter, tables
from .cast import Cast
from .svg import Plot

Json = dict[str, Any]

PLOTS: dict[str, Callable[[Cast], Plot | None]] = {
    "leaderboard": intervals.leaderboard,
    "differences": intervals.differences,
    "time": scatter.quality_against_time,
    "roc": curves.roc,
    "precision-recall": curves.precision_recall,
    "calibration": curves.calibration,
    "decision": curves.decision,
    "recall": curves.recall,
    "subgroups": intervals.subgroups,
}
PLOT_FILE = re.compile(rf"\d+-[a-z0-9-]*-({'|'.join(PLOTS)})\.svg")


def render(summary: Json, figures: Json) -> tuple[str, dict[str, str]]:
    """The page, and each plot as a file under its name."""
    casts = [Cast(*pair) for pair in zip(summary["datasets"], figures["datasets"], strict=True)]
    plots = [{kind: plot for kind, draw in PLOTS.items() if (plot := draw(cast))} for cast in casts]
    css = {name: files(__package__).joinpath(f"{name}.css").read_text("utf-8") for name in ("page", "plots")}
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"summary": summary, "words": leaderboards, "tables": tables, "all_subgroups": NAMES}
    page = templates.get_template("page.jinja").render(casts=casts, plots=plots, css=css)
    saved = {
        f"{number}-{_slug(cast.dataset['name'])}-{kind}.svg": plot.file(css["plots"])
        for number, (cast, drawn) in enumerate(zip(casts, plots, strict=True), 1)
        for kind, plot in drawn.items()
    }
    return page + "\n", saved


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")
