"""The file of a `given` design: ours, which `harness cohort --export` writes, or MEDS's labels."""

import csv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..core.errors import BadInput
from ..core.spreadsheets import spreadsheet_text
from ..sources.database import Database, name, text
from ..sources.failures import reading
from ..sources.parsing.amounts import read_amounts
from ..sources.parsing.dates import read_dates, time_of_day
from ..sources.parsing.tables import InputTable
from ..sources.parsing.values import bad_cell, identifier

LABELS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1, "control": 0, "case": 1}
ROLES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("tuning", "validation", "valid", "val"), "tuning"),
    **dict.fromkeys(("test", "held_out"), "test"),
}
TARGET = "label:"  # with several targets each has a column, empty where the patient is not at risk
OURS, MEDS = ("patient", "cutoff", "label"), ("subject_id", "prediction_time", "boolean_value")
OTHER_LABELS = ("integer_value", "float_value", "categorical_value")  # MEDS's
OPTIONAL = ("set", "weight", "split", f"{TARGET}*")

Opener = Callable[[Sequence[str], Sequence[str]], InputTable]  # from the needed and the optional columns


@dataclass(frozen=True)
class GivenRows:
    label: str  # what messages call it
    table: str  # id, cutoff, its time or -1, set number, weight, role, and for each label 1, 0 or -1 if not at risk
    targets: Sequence[str]  # where each has a column
    has_labels: bool
    has_sets: bool
    has_weights: bool
    has_roles: bool
    timed: bool
    of_meds: bool


def write(cohort: Cohort, path: Path) -> None:
    labelled, histories = cohort.labelled, cohort.labelled.histories
    blank = [""] * len(cohort)
    columns: dict[str, Any] = {
        "patient": list(map(spreadsheet_text, cohort.patient.tolist())),
        "cutoff": blank if cohort.cutoff is None else _written(cohort.cutoff),
        "label": labelled.cases.any(axis=1).astype(int),
        "set": blank if cohort.matched_set is None else cohort.matched_set,
        "age": ["" if np.isnan(age) else f"{age:.2f}" for age in histories.age],
        "sex": np.array(["female", "male", ""])[histories.sex],
        "events": np.diff(histories.indptr),
    }
    if len(labelled.targets) > 1 or not labelled.at_risk.all():
        for target, labels, at_risk in zip(
            labelled.targets, labelled.labels.T, labelled.at_risk.T, strict=True
        ):
            columns[TARGET + target] = np.where(at_risk, np.where(labels, "1", "0"), "")
    columns |= {
        title: own for title, own in (("weight", cohort.weight), ("split", cohort.role)) if own is not None
    }
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def _written(cutoff: NDArray[np.datetime64]) -> NDArray[np.str_]:
    """Times that are all midnight would be read as whole days, so they are written a millisecond late."""
    days = cutoff.astype("M8[D]")
    return (cutoff + 1 if cutoff.dtype == "M8[ms]" and (cutoff == days).all() else cutoff).astype(str)


def read(database: Database, opener: Opener, date_format: str | None) -> GivenRows:
    try:
        table = opener(OURS[:2], [OURS[2], *OPTIONAL])
    except BadInput as error:
        try:
            table = opener(MEDS[:2], [MEDS[2], *OTHER_LABELS, *OPTIONAL])
        except BadInput as other:
            raise (error if f'"{MEDS[0]}"' in str(other) else other) from None
    return given_rows(database, table, date_format)


def given_rows(database: Database, table: InputTable, date_format: str | None = None) -> GivenRows:
    with reading(table.label):
        return _rows(database, table, date_format, *(OURS if table.find(OURS[0]) else MEDS))


def _rows(
    database: Database, table: InputTable, date_format: str | None, patient: str, cutoff: str, label: str
) -> GivenRows:
    def filled(column: str) -> bool:
        return bool(database.rows(f"FROM {table.sql} WHERE {identifier(name(column))} IS NOT NULL LIMIT 1"))

    of_meds, targets = label == MEDS[2], table.find(f"{TARGET}*")
    columns = targets or [label] * filled(label)
    for other in filter(filled, OTHER_LABELS if of_meds and not columns else ()):
        raise BadInput(f"{table.label} has its labels in {other}. Only a task with boolean_value can be run.")
    labels = [
        f"coalesce({meaning(database, table, one, LABELS, 'is not a label. Write 1 or 0')}, -1)"
        for one in columns
    ]
    role = meaning(database, table, "split", ROLES, "is not a split. Write train, tuning or test")
    weight, weights = read_amounts(database, table, "weight")
    when = read_dates(database, table, [cutoff], date_format)[cutoff]
    unescaped = rf"""regexp_replace({identifier(f"source.{patient}")}, '^''(\s*''*[-=+@])', '\1')"""
    given = database.table(
        f"""SELECT DISTINCT {unescaped} AS id, {when.day("days")} AS cutoff,
            coalesce({time_of_day(table, cutoff)}, -1) AS time, {identifier('source."set"')} AS matched,
            {weight}::DOUBLE AS weight, {role} AS role {"".join(f", {one} AS label{n}" for n, one in enumerate(labels))}
        FROM {table.sql} source {when.join("days")} {weights}
        WHERE coalesce(id, source.{cutoff}::VARCHAR) IS NOT NULL"""
    )
    has_sets, has_weights, has_roles = map(filled, ("set", "weight", "split"))
    [(latest,)] = database.rows(f"SELECT coalesce(max(time), -1) FROM {given}")
    timed = latest >= 0 if of_meds else latest > 0  # else they are days, which a timestamp writes as midnight
    faults = {
        "lacks its patient or cutoff": "id IS NULL OR cutoff IS NULL",
        "lacks its label": "label0 < 0" if columns and not targets else "false",
        "needs a weight above 0": "coalesce(weight, 0) <= 0" if has_weights else "false",
    }
    for fault, holds in faults.items():
        for (who,) in database.rows(f"SELECT id FROM {given} WHERE {holds} ORDER BY id LIMIT 1"):
            raise BadInput(f'{table.label}: the row of patient "{who or ""}" {fault}.')
    given = database.table(f"SELECT DISTINCT * REPLACE ({'time' if timed else '-1'} AS time) FROM {given}")
    for (who,) in database.rows(
        f"SELECT id FROM {given} GROUP BY id, cutoff, time HAVING count(*) > 1 ORDER BY id LIMIT 1"
    ):
        raise BadInput(f'{table.label} has rows for patient "{who}" at one cut-off that differ. Keep one.')
    # A patient with no set is a set of one.
    order = "TRY_CAST(matched AS BIGINT), matched, CASE WHEN matched IS NULL THEN id END"
    rows = database.table(
        f"""SELECT id, cutoff, time, dense_rank() OVER (ORDER BY {order}) - 1 AS number, coalesce(weight, 1) AS weight,
            coalesce(role, '') AS role {"".join(f", label{n}" for n in range(len(labels)))} FROM {given}"""
    )
    names = [target[len(TARGET) :] for target in targets]
    return GivenRows(
        table.label, rows, names, bool(columns), has_sets, has_weights, has_roles, timed, of_meds
    )


def meaning(
    database: Database, table: InputTable, column: str, words: Mapping[str, Any], advice: str = ""
) -> str:
    """SQL over `source` for what a column's words mean. With `advice`, any other word is refused."""
    cell = f"lower({identifier(f'source.{name(column)}')})"
    pairs = ", ".join(
        f"{text(word)}: {text(to) if isinstance(to, str) else to}" for word, to in words.items()
    )
    meant = f"MAP {{{pairs}}}[{cell}]"
    unread = f"FROM {table.sql} source WHERE {cell} IS NOT NULL AND {meant} IS NULL"
    for (value,) in database.rows(f"SELECT {name(column)}::VARCHAR {unread} LIMIT 1") if advice else ():
        raise bad_cell(database, table, column, value, advice)
    return meant
