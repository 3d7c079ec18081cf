"""Any file, or set of files, as one relation with the columns that were asked for."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import BadInput, suggest
from .database import name, open_database, reading
from .delimited import find_layout, literal_path, scan

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def read_table(path: str | Path, columns: Sequence[str]) -> "pd.DataFrame":
    """These columns of a file as text, whatever the case of its header. An empty cell is missing."""
    path = Path(path)
    if not path.is_file():
        raise BadInput(f"There is no file {path}.")
    with open_database() as database, reading(path.name):
        if path.suffix == ".parquet":
            source = f"read_parquet({literal_path(path)})"
            header = list(database.types(f"FROM {source}"))
            cells = [name(column) for column in header]
        else:
            wanted = {column.casefold() for column in columns}
            layout = find_layout(path, lambda header: len(wanted & {cell.casefold() for cell in header}))
            source, header = scan(database, layout), list(layout.header)
            cells = [f"c{index}" for index in range(len(header))]
        by_name = {column.casefold(): cell for column, cell in zip(header, cells, strict=True)}
        for column in columns:
            if column.casefold() not in by_name:
                raise BadInput(f'{path.name} has no column "{column}". {suggest(column, header)}')
        chosen = ", ".join(f"{by_name[column.casefold()]}::VARCHAR AS {name(column)}" for column in columns)
        return database.connection.execute(f"SELECT {chosen} FROM {source}").df()
