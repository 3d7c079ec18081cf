"""A pandas frame as a table."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..database import Database

if TYPE_CHECKING:
    import pandas as pd

MAY_BE_LISTS = ("mixed", "mixed-integer", "unknown-array")


def stage_frame(database: Database, frame: "pd.DataFrame") -> Path:
    """Numbers and times keep their types, without a time's zone. Everything else becomes text.

    A column with lists becomes lists of text.
    """
    columns = {}
    for column, cells in frame.reset_index(drop=True).items():
        if cells.dtype.kind == "M" and not str(cells.dtype).startswith(("date32", "date64")):
            columns[column] = cells.dt.tz_localize(None)
        elif cells.dtype.kind in "iuf":
            columns[column] = cells.sparse.to_dense() if hasattr(cells, "sparse") else cells
        else:
            columns[column] = _lists(cells) if _holds_lists(cells) else cells.astype("string")
    with database.connection() as connection:
        connection.register("frame", type(frame)(columns))
    return database.stage("FROM frame")


def _holds_lists(cells: "pd.Series") -> bool:
    from pandas.api.types import infer_dtype, is_list_like

    return cells.dtype.kind == "O" and infer_dtype(cells) in MAY_BE_LISTS and any(map(is_list_like, cells))


def _lists(cells: "pd.Series") -> "pd.arrays.ArrowExtensionArray":
    import pandas as pd
    import pyarrow as pa

    items = cells.explode().astype("string")
    starts = items.index.searchsorted(range(len(cells) + 1))
    return pd.arrays.ArrowExtensionArray(
        pa.LargeListArray.from_arrays(starts, pa.array(items.to_numpy(na_value=None), pa.string()))
    )
