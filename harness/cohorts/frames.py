"""A cohort from two pandas frames."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.cohort import Attrition, Cohort, Sampling
from ..core.errors import BadInput, suggest
from ..core.histories import Histories, Labelled

SEXES = {"0": 0, "f": 0, "female": 0, "1": 1, "m": 1, "male": 1, "-1": -1, "u": -1, "unknown": -1, "": -1}
LABELS = {"0": False, "false": False, "1": True, "true": True}


def cohort_from_frames(patients: pd.DataFrame, events: pd.DataFrame) -> Cohort:
    _require(patients, "patients", ["patient", "cutoff", "label"])
    _require(events, "events", ["patient", "date", "code"])
    patients = patients.assign(patient=_text(patients["patient"])).drop_duplicates().sort_values("patient")
    ids = patients["patient"].to_numpy(str)
    if (ids == "").any():
        raise BadInput('The patients frame has a row with no "patient". Give it an id or leave it out.')
    cutoff = _days(patients["cutoff"])

    if patients["patient"].duplicated().any():
        raise BadInput("The patients frame has rows that disagree about one patient. Keep one row a patient.")
    row = pd.Index(ids).get_indexer(_text(events["patient"]))
    known = row >= 0
    if known.sum() < len(known) / 2:
        raise BadInput("Most events belong to nobody in the patients frame. Do both frames use the same ids?")
    days_before = np.zeros(len(row), np.int64)
    days_before[known] = (cutoff[row[known]] - _days(events["date"])[known]).astype(np.int64)
    names = _text(events["code"])
    coded = known & (names != "")
    kept = coded & (days_before >= 0)
    left_out = {
        "records of nobody in the cohort": ~known,
        "records without a code": known & ~coded,
        "records after the cut-off": coded & ~kept,
    }

    code, codes = pd.factorize(names[kept])
    amount = _numbers(events, "amount", default=1)[kept]
    sex = _choice(patients["sex"], SEXES) if "sex" in patients else np.full(len(ids), -1)
    age = _numbers(patients, "age", default=np.nan)
    histories = Histories.from_events(list(codes), row[kept], code, days_before[kept], amount, age, sex)
    labels = _choice(patients["label"], LABELS).reshape(-1, 1)
    sets = _sets(patients["set"]) if "set" in patients else None
    return Cohort(
        Labelled(histories, labels, np.ones_like(labels), ["outcome"], [[]]),
        ids,
        cutoff,
        sets,
        [Attrition(reason, records=int(rows.sum())) for reason, rows in left_out.items() if rows.any()],
        Sampling(on_outcome=sets is not None),
    )


def _require(frame: pd.DataFrame, name: str, columns: list[str]) -> None:
    for column in columns:
        if column not in frame:
            raise BadInput(f'The {name} frame has no column "{column}". {suggest(column, map(str, frame))}')


def _text(column: pd.Series) -> NDArray[np.object_]:
    """Empty where missing. 123.0 is 123: pandas makes floats of integers as soon as one is missing."""
    index, values = pd.factorize(column)
    whole = [int(value) if isinstance(value, float) and value.is_integer() else value for value in values]
    return np.array([*(str(value).strip() for value in whole), ""], object)[index]


def _days(column: pd.Series) -> NDArray[np.datetime64]:
    """The day as written, whatever the time and its zone."""
    index, values = pd.factorize(_text(column))
    days = pd.to_datetime(
        [value.replace("T", " ").split(" ")[0] for value in values], format="ISO8601", errors="coerce"
    )
    unread = days.isna() | (np.char.str_len(values.astype(str)) < len("20080304"))  # pandas takes "2008" too
    if unread.any():
        raise BadInput(
            f'Column "{column.name}" holds "{values[unread][0]}", which is not a date like 2008-03-04. '
            "Convert it with pandas.to_datetime(column, format=...)."
        )
    return days.to_numpy().astype("datetime64[D]")[index]


def _choice(column: pd.Series, meanings: dict[str, Any]) -> NDArray:
    index, values = pd.factorize(_text(column))
    for value in values:
        if value.lower() not in meanings:
            raise BadInput(
                f'Column "{column.name}" holds "{value}". Use {", ".join(filter(None, meanings))}.'
            )
    return np.array([meanings[value.lower()] for value in values])[index]


def _numbers(frame: pd.DataFrame, column: str, default: float) -> NDArray[np.float64]:
    if column not in frame:
        return np.full(len(frame), default, np.float64)
    try:
        return pd.to_numeric(frame[column]).to_numpy(np.float64, na_value=default)
    except (ValueError, TypeError, OverflowError) as error:
        raise BadInput(f'Column "{column}" must hold numbers: {error}.') from error


def _sets(column: pd.Series) -> NDArray[np.int64] | None:
    """A patient without a set is a set of one."""
    names = _text(column)
    alone = names == ""
    if alone.all():
        return None
    return np.where(alone, len(names) + np.arange(len(names)), pd.factorize(names)[0])
