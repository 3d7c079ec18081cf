"""SAS and Stata files. A date in them is a number, and its display format says of what."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import BadInput
from ..database import Database
from .pandas_frames import stage_frame

if TYPE_CHECKING:
    import pandas as pd

STATISTICAL = {".sas7bdat": "sas", ".xpt": "sas", ".dta": "stata"}
READERS = {".sas7bdat": "read_sas7bdat", ".xpt": "read_xport", ".dta": "read_dta"}
MILLISECONDS = {  # in one unit since 1960, for the formats that start so. The first that fits holds
    r"%-?t[cC]": 1,
    r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|EURDFDT|(E|B|IS)8601(D[TNZX]|LX)": 1000,
    r"%-?t?d|DATE|DAY|DDMMYY|MMDDYY|MMYY|YYM|YYQ|YEAR|MON|QTR|WEEK|WORDDAT|DOWNAME|JUL|NLDATE|EURDF|MINGUO|NENGO"
    r"|(E|B|IS)8601DA": 86_400_000,
}
CHUNK = 2_000_000  # rows
Choose = Callable[[Sequence[str]], list[str]]


def stage_statistical(database: Database, path: Path, choose: Choose) -> list[Path]:
    """The columns that `choose` picks from the header. Older files name no encoding, and mean Windows's."""
    import pyreadstat

    errors = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError)
    with suppress(UnicodeError, *errors):
        return _stage(database, path, choose, None)
    try:
        return _stage(database, path, choose, "WINDOWS-1252")
    except errors as error:
        raise BadInput(f"{path.name} cannot be read: {error}.") from error


def _stage(database: Database, path: Path, choose: Choose, encoding: str | None) -> list[Path]:
    import pyreadstat

    read = getattr(pyreadstat, READERS[path.suffix.lower()])
    empty, about = read(str(path), metadataonly=True, encoding=encoding)
    chosen = choose(about.column_names)
    options = {"usecols": chosen, "encoding": encoding, "disable_datetime_conversion": True}
    staged = []
    for offset in count(0, CHUNK):  # pyreadstat's own loop forgets the encoding
        frame, _ = read(str(path), row_offset=offset, row_limit=CHUNK, **options)
        if frame.empty:
            break
        for column in chosen:
            if about.readstat_variable_types[column] != "string":
                frame[column] = _as_shown(frame[column], about.original_variable_types[column] or "", path)
        staged.append(stage_frame(database, frame))
        if len(frame) < CHUNK:
            break
    return staged or [stage_frame(database, empty[chosen].astype("string"))]


def _as_shown(cells: "pd.Series", display: str, path: Path) -> "pd.Series | np.ndarray":
    numbers = cells.astype(float).to_numpy()
    if re.match(r"%-?t[wqhb]", display):
        raise BadInput(
            f'{path.name}: column "{cells.name}" is neither days nor months ({display}). Convert it to %td.'
        )
    if re.match(r"%-?tm", display):
        return (np.datetime64("1960-01") + numbers.astype("m8[M]")).astype(str)
    for formats, milliseconds in MILLISECONDS.items():
        if re.match(formats, display if display.startswith("%") else display.upper()):
            return np.datetime64("1960-01-01") + (numbers * milliseconds).astype("m8[ms]")
    return cells.infer_objects()
