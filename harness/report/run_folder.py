"""A run's folder: aggregates that are safe to share, and `private/` for all that is about single patients."""

import itertools
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..analysis.evaluation import Evaluation
from ..core.errors import BadInput
from ..engine.private import is_foreign, private_file, private_folder
from ..results.summary import Summary
from .formats import Format, render
from .predictions import write_predictions

FORMAT = 1
RUNS = Path("results/runs")
SUMMARY = "summary.json"
PRIVATE = Path("private")
PREDICTIONS = PRIVATE / "predictions.parquet"
TABLES = PRIVATE / "tables.json"
ERRORS = PRIVATE / "errors.txt"
LEADERBOARDS: dict[Format, str] = {
    "csv": "leaderboard.csv",
    "markdown": "leaderboard.md",
    "latex": "leaderboard.tex",
}
WRITTEN = [SUMMARY, *LEADERBOARDS.values(), "report.html", "figures.json", "figures"]


def check_free(out: str | Path | None) -> None:
    check_own(out, WRITTEN, read_summary, "no run wrote")


def check_own(
    out: str | Path | None, written: Sequence[str | Path], read: Callable[[Path], object], foreign: str
) -> None:
    """A command may replace its own earlier output, which `read` accepts, but not anybody else's files."""
    if out is None:
        return
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"--out {folder} is a file. Give a folder.")
    if is_foreign(folder / PRIVATE):
        raise BadInput(f"--out {folder} holds a private folder that {foreign}. Give another folder.")
    if taken := [name for name in written if (folder / name).exists()]:
        try:
            read(folder)
        except BadInput:
            raise BadInput(
                f"--out {folder} holds a {taken[0]} that {foreign}. Give another folder."
            ) from None


@contextmanager
def opened(out: str | Path | None) -> Iterator[Path]:
    """The folder, with its `private/`. A new one that got no results is taken away again."""
    folder = _new_folder() if out is None else Path(out)
    private = private_folder(folder / PRIVATE)
    try:
        yield folder
    except BaseException:
        if out is None and not (folder / SUMMARY).exists():
            with suppress(OSError):
                (private / ".gitignore").unlink()
                private.rmdir()
                folder.rmdir()
        raise


def write_run(folder: Path, summary: dict[str, Any], evaluations: Sequence[Evaluation]) -> None:
    with private_file(folder / PREDICTIONS) as path:
        write_predictions(path, evaluations)
    tables = {one.name: {entrant.name: entrant.tables for entrant in one.entrants} for one in evaluations}
    with private_file(folder / TABLES) as path:
        path.write_text(json.dumps({"format": FORMAT, "datasets": tables}), "utf-8")
    errors = [
        f"== {entrant.name} on {one.name} ==\n{entrant.traceback}\n"
        for one in evaluations
        for entrant in one.entrants
        if entrant.traceback
    ]
    (folder / ERRORS).unlink(missing_ok=True)
    if errors:
        with private_file(folder / ERRORS) as path:
            path.write_text("\n".join(errors), "utf-8")
    (folder / SUMMARY).write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n", "utf-8")
    for form, name in LEADERBOARDS.items():
        (folder / name).write_text(render(typed(summary), form) + "\n", "utf-8")


def typed(summary: dict[str, Any]) -> Summary:
    return Summary.model_validate(Summary.migrated(summary))


def read_summary(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / SUMMARY, FORMAT, "a run's summary", "datasets")


def read_tables(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / TABLES, FORMAT, "a run's tables", "datasets")["datasets"]


def read_versioned(path: Path, newest: int, what: str, *keys: str) -> dict[str, Any]:
    """A JSON file that harness wrote, in a format that this version knows, with these keys."""
    if not path.is_file():
        raise BadInput(f"There is no {path}, which should be {what}.")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > newest:
            raise BadInput(
                f"{path} has format {content['format']}, from a newer harness. Upgrade harness to read it."
            )
        for key in keys:
            content[key]
    except BadInput:
        raise
    except (ValueError, TypeError, KeyError) as error:
        raise BadInput(f"{path} is damaged, or is not {what}.") from error
    return content


def _new_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d-%H%M%S")
    numbers = itertools.count(2)
    folder = RUNS / stamp
    while True:
        try:
            folder.mkdir(parents=True)
            return folder
        except FileExistsError:  # another run began in the same second
            folder = RUNS / f"{stamp}-{next(numbers)}"
