"""A saved model's scores, as a frame and as a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.spreadsheets import spreadsheet_text
from ..store.outputs import Output, starts_with

Columns = Mapping[str, NDArray | None]  # each patients x targets
HEADERS = b"patient,target,score,probability,decision\n", b"patient,target,score,decision\n"


def scores_file(path: str | Path) -> Output:
    return Output.file("a file of scores", path, starts_with(*HEADERS))


def scores_frame(patients: Sequence[str], targets: Sequence[str], columns: Columns) -> pd.DataFrame:
    keys = {"patient": np.repeat(patients, len(targets)), "target": np.tile(targets, len(patients))}
    return pd.DataFrame(keys | {name: cells.ravel() for name, cells in columns.items() if cells is not None})


def write_scores(path: Path, patients: Sequence[str], targets: Sequence[str], columns: Columns) -> None:
    frame = scores_frame(list(map(spreadsheet_text, patients)), list(map(spreadsheet_text, targets)), columns)
    with scores_file(path).writing() as files:
        frame.to_csv(files.path(path, private=True), index=False, compression=None)
