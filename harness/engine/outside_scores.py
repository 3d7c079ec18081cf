"""The scores of a method that was run elsewhere, on the rows and splits that `harness splits` wrote."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.errors import BadInput, suggest
from ..sources.database import Database, open_database, text
from ..sources.database import name as quoted
from ..sources.failures import reading
from ..sources.parsing.tables import find_files, open_table
from ..sources.parsing.values import bad_cell, cleaned
from .fingerprints import short_digest
from .plan import Task
from .splits import row_numbers

Scores = NDArray[np.float64]

KEYS = ["row", "repeat", "fold"]
AGAIN = "Write the splits again with this run's dataset, seed, protocol, folds and repeats, and score those"


def read_scores(name: str, path: Path, task: Task, several: bool) -> list[tuple[Scores, Scores]]:
    """For each split, the scores of its tuning and of its test rows. `several`: the run has other datasets."""
    label, targets = f"--scores {name}: {path.name}", task.cohort.labelled.targets
    with open_database() as database:
        row, repeat, fold, target, score = _columns(database, name, path, task, several)
    training, tested = row_numbers(task.cohort, task.tested)
    parts = [rows for split in task.splits for rows in (training[split.tuning], tested[split.test])]
    owners = np.repeat(
        [(split.repeat, split.fold) for split in task.splits for _ in range(2)], list(map(len, parts)), 0
    )
    shape = (*owners.max(axis=0) + 1, tested.max() + 1, len(targets))
    wanted = np.ravel_multi_index(
        (*owners.T[:, :, None], np.concatenate(parts)[:, None], np.arange(len(targets))), shape
    )
    cells = np.array([repeat, fold, row, target])
    given = np.where(
        ((cells >= 0) & (shape > cells.T).T).all(axis=0), np.ravel_multi_index(cells, shape, "clip"), -1
    )

    def described(repeat: int, fold: int, row: int, target: int) -> str:
        return f"row {row} in repeat {repeat}, fold {fold}" + (
            f", for {targets[target]}" if len(targets) > 1 else ""
        )

    order = np.argsort(given, kind="stable")
    foreign, missing = ~np.isin(given, wanted), ~np.isin(wanted, given)
    if foreign.any() and missing.any():
        first = described(*cells[:, foreign.argmax()])
        raise BadInput(
            f"{label} was made for other splits: {first} is neither a test nor a tuning row. {AGAIN}."
        )
    if foreign.any():
        first = described(*cells[:, foreign.argmax()])
        raise BadInput(
            f"{label} has foreign rows: {first} is neither a test nor a tuning row. Leave those out."
        )
    if missing.any():
        first = described(*np.unravel_index(wanted[missing][0], shape))
        raise BadInput(f"{label} has missing rows, such as {first}. Score every test and tuning row.")
    if len(given) > wanted.size:
        first = described(*cells[:, order[(np.diff(given[order]) == 0).argmax()]])
        raise BadInput(f"{label} has repeated rows, such as {first}. Give one score for each.")
    scores = np.split(
        score[order[np.searchsorted(given[order], wanted)]], np.cumsum(list(map(len, parts)))[:-1]
    )
    return list(zip(scores[::2], scores[1::2], strict=True))


def _columns(database: Database, name: str, path: Path, task: Task, several: bool) -> list[NDArray]:
    """Row, repeat, fold, the target's place, and score."""
    targets = list(task.cohort.labelled.targets)
    needed = ["row", "repeat*", "fold", "score", *["target"] * (len(targets) > 1), *["dataset"] * several]
    optional = [column for column in ("target", "dataset", "method", "digest") if column not in needed]
    table = open_table(database, find_files(Path(), str(path)), needed, optional)
    repeat = min(table.find("repeat*"), key=len)  # R, which reserves the word, calls it "repeat."
    table = table.derive(database, f"SELECT * RENAME ({quoted(repeat)} AS repeat) FROM {table.sql}")
    with reading(table.label):
        filled = " OR ".join(f"{cleaned(f'source.{column}')} IS NOT NULL" for column in (*KEYS, "score"))
        rows = f"{table.sql} source WHERE ({filled})"
        for column, own in {"dataset": task.name, "method": name}.items():
            found = [
                value for (value,) in database.rows(f"SELECT DISTINCT {column}::VARCHAR FROM {rows}") if value
            ]
            if len(found) > 1 or (several and column == "dataset"):
                if own not in found:
                    raise BadInput(
                        f'--scores {name}: {path.name} has no {column} "{own}". {suggest(own, found)}'
                    )
                rows += f" AND {column}::VARCHAR = {text(own)}"
        numbers = {
            column: f"TRY_CAST(replace(source.{column}::VARCHAR, ',', '.') AS DOUBLE)"
            for column in (*KEYS, "score")
        }
        place = (
            f"list_position([{', '.join(map(text, targets))}], target::VARCHAR) - 1" if targets[1:] else "0"
        )
        other_data = f"shows that these scores are for other data than {task.name}. {AGAIN}"
        rules = [
            ("digest", f"coalesce(digest::VARCHAR = '{short_digest(task.digest)}', true)", other_data),
            *(
                (key, f"{numbers[key]} % 1 = 0 AND abs({numbers[key]}) < 1e15", "is not a whole number")
                for key in KEYS
            ),
            ("score", f"isfinite({numbers['score']})", "is not a finite score"),
            ("score", _plain_marks(database, rows), "may hold a thousands separator. Write it without"),
            ("target", f"{place} IS NOT NULL", f"is not a target of {task.name}"),
        ]
        for column, holds, problem in rules:
            for (value,) in database.rows(
                f"SELECT source.{column}::VARCHAR FROM {rows} AND NOT coalesce({holds}, false) LIMIT 1"
            ):
                raise bad_cell(database, table, column, value or "", problem)
        keys = ", ".join(f"{numbers[key]}::BIGINT" for key in KEYS)
        return database.arrays(f"SELECT {keys}, ({place})::BIGINT, {numbers['score']} FROM {rows}")


def _plain_marks(database: Database, rows: str) -> str:
    """SQL for whether a score's comma or point can only be its decimal mark."""
    score = "source.score::VARCHAR"
    grouped = rf"regexp_full_match({score}, '\s*-?[1-9]\d?\d?,\d\d\d\s*')"
    decimal_commas = database.rows(
        f"SELECT 1 FROM {rows} AND contains({score}, ',') AND NOT {grouped} LIMIT 1"
    )
    return f"NOT contains({score}, '.')" if decimal_commas else f"NOT {grouped}"
