"""A pandas frame as a table."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..database import Database

if TYPE_CHECKING:
    import pandas as pd


def stage_frame(database: Database, frame: "pd.DataFrame") -> Path:
    """Numbers and times keep their types, without a time's zone. Everything else becomes text."""
    columns = {}
    for column, cells in frame.reset_index(drop=True).items():
        if cells.dtype.kind == "M" and not str(cells.dtype).startswith(("date32", "date64")):
            columns[column] = cells.dt.tz_localize(None)
        else:
            columns[column] = cells if cells.dtype.kind in "iuf" else cells.astype("string")
    with database.connection() as connection:
        connection.register("frame", type(frame)(columns))
    return database.stage("FROM frame")
