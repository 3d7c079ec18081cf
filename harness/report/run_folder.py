"""A run's folder: the published view, and `private/` for exact figures and all that is about single patients."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..analysis.disclosure import published
from ..analysis.evaluation import Evaluation
from ..core.errors import BadInput
from ..results.figures import Figures
from ..results.summary import Summary
from ..store.outputs import PRIVATE, Output
from .formats import Format, render
from .page import PAGE_FILES, render_page

SUMMARY, FIGURES = "summary.json", "figures.json"
EXACT, PREDICTIONS, TABLES, ERRORS = (
    f"{PRIVATE}/{name}" for name in (SUMMARY, "predictions.parquet", "tables.json", "errors.txt")
)
TABLES_FORMAT = 1
LEADERBOARDS: dict[str, Format] = {
    SUMMARY: "json",
    "leaderboard.csv": "csv",
    "leaderboard.md": "markdown",
    "leaderboard.tex": "latex",
}
RUN_FILES = [*LEADERBOARDS, FIGURES, *PAGE_FILES, EXACT, PREDICTIONS, TABLES, ERRORS]


def run_output(folder: Path, patterns: Sequence[str] = RUN_FILES) -> Output:
    return Output("from harness run", folder, patterns, Summary.is_at(folder / SUMMARY))


def write_run(summary: Summary, figures: Figures | None, evaluations: Sequence[Evaluation]) -> None:
    from .predictions import write_predictions  # Arrow is slow to import

    folder, shown = Path(summary.folder), published(summary)
    texts = {name: render(shown, form) + "\n" for name, form in LEADERBOARDS.items()}
    if figures:
        figures = published(figures, summary)
        texts |= {FIGURES: figures.text(indent=None) + "\n", **render_page(shown, figures)}
    tables = {one.name: one.tables for one in evaluations}
    private = {
        EXACT: summary.text() + "\n",
        TABLES: json.dumps({"format": TABLES_FORMAT, "datasets": tables}),
    }
    if errors := [
        f"== {method.name} on {one.name} ==\n{method.traceback}\n"
        for one in evaluations
        for method in one.methods
        if method.traceback
    ]:
        private[ERRORS] = "\n".join(errors)
    with run_output(folder).writing() as files:
        for name, text in (texts | private).items():
            files.text(folder / name, text, private=name in private)
        write_predictions(files.path(folder / PREDICTIONS, private=True), evaluations)


def write_page(folder: Path) -> None:
    """From the published files alone."""
    summary, figures = Summary.read(folder / SUMMARY), Figures.read(folder / FIGURES)
    if [(one.name, one.digest) for one in summary.datasets] != [
        (one.name, one.digest) for one in figures.datasets
    ]:
        raise BadInput(f"{folder / FIGURES} is from another run than {SUMMARY}. Run it again.")
    try:
        texts = render_page(summary, figures)
    except (LookupError, ValueError, ArithmeticError) as error:
        raise BadInput(f"{folder}: {SUMMARY} or {FIGURES} is damaged. Run it again.") from error
    with run_output(folder, PAGE_FILES).writing() as files:
        for name, text in texts.items():
            files.text(folder / name, text)
