"""`harness report`: the page and its plots, from what a run's folder shares."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import UndefinedError

from ..analysis.evaluation import Evaluation
from ..analysis.figures import figures
from ..core.errors import BadInput
from ..report import run_folder
from ..report.page import PAGE_FILES, render_page
from ..results.figures import Figures

Json = dict[str, Any]

FORMAT = 1
PAGE, FIGURES, PLOTS = "report.html", "figures.json", "figures"


def write_report(folder: str | Path) -> Path:
    """Writes report.html and the plot files again, from summary.json and figures.json. Returns the page."""
    folder = Path(folder)
    summary = run_folder.read_summary(folder)
    drawn = run_folder.read_versioned(folder / FIGURES, FORMAT, "the data of a run's plots", "datasets")
    try:
        if _identity(summary) != _identity(drawn):
            raise BadInput(f"{folder / FIGURES} is from another run than {run_folder.SUMMARY}. Run it again.")
        rendered = render(summary, drawn)
    except BadInput:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, UndefinedError) as error:
        raise BadInput(f"{folder}: {run_folder.SUMMARY} or {FIGURES} is damaged. Run it again.") from error
    return _write(folder, rendered)


def add_report(folder: Path, summary: Json, evaluations: Sequence[Evaluation]) -> None:
    drawn = {"format": FORMAT, "datasets": [figures(evaluation) for evaluation in evaluations]}
    (folder / FIGURES).write_text(json.dumps(drawn, separators=(",", ":"), allow_nan=False) + "\n", "utf-8")
    _write(folder, render(summary, drawn))


def remove_report(folder: Path) -> None:
    """So that an earlier run's page never lies beside a later run's summary."""
    for name in (PAGE, FIGURES):
        (folder / name).unlink(missing_ok=True)
    _remove_plots(folder)


def _identity(content: Json) -> list[tuple[str, str]]:
    return [(dataset["name"], dataset["digest"]) for dataset in content["datasets"]]


def render(summary: Json, drawn: Json) -> dict[str, str]:
    return render_page(run_folder.typed(summary), Figures.model_validate(drawn))


def _write(folder: Path, files: dict[str, str]) -> Path:
    _remove_plots(folder)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder / PAGE


def _remove_plots(folder: Path) -> None:
    """Files that somebody else put among them stay."""
    for path in [path for pattern in PAGE_FILES for path in folder.glob(pattern)]:
        path.unlink()
    with suppress(OSError):
        (folder / PLOTS).rmdir()
