"""A saved model's scores, as a frame and as a file."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis.reasons import Reasons
from ..core.spreadsheets import spreadsheet_text
from ..store.outputs import Output

Columns = Mapping[str, NDArray | None]  # each patients x targets
HEADER = re.compile(
    rb"patient,target,score(,probability)?,decision(,reason_\d+(_(name|direction|effect|value))?)*\n"
)


def scores_file(path: str | Path) -> Output:
    def holds_scores(file: Path) -> bool:
        with file.open("rb") as stream:
            return bool(HEADER.match(stream.readline(2**16)))

    return Output.file("a file of scores", path, holds_scores)


def reason_columns(reasons: Reasons, codes: Sequence[str], name: Callable[[str], str | None]) -> Columns:
    """Blank where a patient has fewer."""
    used = set(np.unique(reasons.code).tolist())
    names = [name(code) if place in used else None for place, code in enumerate(codes)]
    parts = {
        "": np.array([*codes, None], object)[reasons.code],
        "_name": np.array([*names, None], object)[reasons.code],
        "_direction": np.array(["raises", "lowers", None])[np.where(reasons.code < 0, 2, reasons.effect < 0)],
        "_effect": reasons.effect,
        "_value": reasons.value,
    }
    places = range(reasons.code.shape[2])
    return {
        f"reason_{place + 1}{part}": cells[..., place] for place in places for part, cells in parts.items()
    }


def scores_frame(
    patients: NDArray, targets: Sequence[str], at_risk: NDArray[np.bool_], columns: Columns
) -> pd.DataFrame:
    """A row for each patient and each target of which they are at risk."""
    row, target = np.nonzero(at_risk)
    keys = {"patient": patients[row], "target": np.array(targets)[target]}
    return pd.DataFrame(keys | {name: cells[at_risk] for name, cells in columns.items() if cells is not None})


def write_scores(path: Path, frame: pd.DataFrame) -> None:
    def as_text(column: pd.Series) -> pd.Series:
        return column.map({text: spreadsheet_text(text) for text in column.dropna().unique()})

    safe = frame.assign(**{name: as_text(frame[name]) for name in frame.select_dtypes(exclude="number")})
    with scores_file(path).writing() as files:
        safe.to_csv(files.path(path, private=True), index=False, compression=None)
