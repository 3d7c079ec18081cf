"""A run's folder: the published view, and `private/` for exact figures and all that is about single patients."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..analysis.disclosure import published
from ..analysis.evaluation import Evaluation
from ..core.errors import BadInput
from ..engine.experiment_file import PLACES
from ..results.figures import Figures
from ..results.summary import Summary
from ..store.outputs import PRIVATE, Output, starts_with
from . import across
from .experiment_file import EXPERIMENT, OPENING, render_experiment
from .formats import Format, render
from .page import page_files, render_page

SUMMARY, FIGURES, PAPER_TABLE = "summary.json", "figures.json", "table.tex"
EXACT, PREDICTIONS, SCORES, TABLES, ERRORS = (
    f"{PRIVATE}/{name}"
    for name in (SUMMARY, "predictions.parquet", "scores.parquet", "tables.json", "errors.txt")
)
TABLES_FORMAT = 1
LEADERBOARDS: dict[str, Format] = {
    SUMMARY: "json",
    "leaderboard.csv": "csv",
    "leaderboard.md": "markdown",
    "leaderboard.tex": "latex",
}
RUN_FILES = [
    *LEADERBOARDS,
    PAPER_TABLE,
    EXPERIMENT,
    FIGURES,
    EXACT,
    PREDICTIONS,
    SCORES,
    TABLES,
    ERRORS,
    PLACES,
]


OPENINGS = {PAPER_TABLE: across.OPENING, EXPERIMENT: OPENING}  # users give their own files these names too


def run_output(folder: Path, beside_page: Sequence[str] = RUN_FILES) -> Output:
    earlier = Summary.read(folder / SUMMARY) if Summary.is_at(folder / SUMMARY) else None
    for name, opening in OPENINGS.items():
        if name in beside_page:
            Output.file("from harness run", folder / name, starts_with(opening.encode())).check()
    return Output("from harness run", folder, [*beside_page, *page_files(earlier)], earlier is not None)


def write_run(summary: Summary, figures: Figures | None, evaluations: Sequence[Evaluation]) -> None:
    from .predictions import write_predictions, write_scores  # Arrow is slow to import

    folder, shown = Path(summary.folder), published(summary)
    texts: dict[str, str | bytes] = {name: render(shown, form) + "\n" for name, form in LEADERBOARDS.items()}
    texts[PAPER_TABLE] = across.paper_table(shown) + "\n"
    if not summary.settings.model:
        texts |= render_experiment(summary.settings, folder)
    if figures:
        figures = published(figures, summary)
        texts |= {FIGURES: figures.text(indent=None) + "\n", **render_page(shown, figures)}
    tables = {one.name: one.tables for one in evaluations}
    texts |= {
        EXACT: summary.text() + "\n",
        TABLES: json.dumps({"format": TABLES_FORMAT, "datasets": tables}),
    }
    if errors := [
        f"== {method.name} on {one.name} ==\n{method.traceback}\n"
        for one in evaluations
        for method in one.methods
        if method.traceback
    ]:
        texts[ERRORS] = "\n".join(errors)
    with run_output(folder).writing() as files:
        for name, text in texts.items():
            files.write(folder / name, text, private=name.startswith(PRIVATE))
        write_predictions(files.path(folder / PREDICTIONS, private=True), evaluations)
        if any(one.finished for one in evaluations):
            write_scores(files.path(folder / SCORES, private=True), evaluations)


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
    with run_output(folder, []).writing() as files:
        for name, text in texts.items():
            files.write(folder / name, text)
