"""A task's rows, events and splits as Parquet files. Patient data."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..engine.fingerprints import short_digest
from ..engine.plan import Task
from ..engine.splits import row_numbers
from ..store.outputs import Output
from .parquet import coded_text, write_parquet
from .row_columns import RowColumns

FILES = ROWS, EVENTS, SPLITS = "rows.parquet", "events.parquet", "splits.parquet"
MARK = {"harness": "splits"}
BLOCK = 50_000  # rows


def splits_output(folder: Path) -> Output:
    def is_ours(file: Path) -> bool:
        try:
            return (pq.read_metadata(file).metadata or {}).get(b"harness") == b"splits"
        except (OSError, pa.ArrowException):
            return False

    present = [folder / name for name in FILES if (folder / name).is_file()]
    return Output("from harness splits", folder, FILES, all(map(is_ours, present)))


def write_splits(folder: Path, task: Task) -> None:
    training, tested = row_numbers(task.cohort, task.tested)
    cohorts = {task.cohort: training, task.tested: tested}
    splits = (
        {"row": rows, "repeat": split.repeat, "fold": split.fold}
        | {"role": coded_text(0 * rows, [role]), "digest": coded_text(0 * rows, [short_digest(task.digest)])}
        for split in task.splits
        for role, rows in {
            "train": training[split.train],
            "tuning": training[split.tuning],
            "test": tested[split.test],
        }.items()
    )
    is_new = not any(folder.glob("*"))
    with splits_output(folder).writing() as files:
        if is_new:
            files.private_folder(folder)
        for name, parts in {
            ROWS: map(partial(_rows, RowColumns(cohorts)), _blocks(cohorts)),
            EVENTS: map(_events, _blocks(cohorts)),
            SPLITS: splits,
        }.items():
            write_parquet(files.path(folder / name, private=True), parts, MARK)


def _blocks(cohorts: dict[Cohort, NDArray[np.int64]]) -> Iterator[tuple[Cohort, NDArray[np.int64]]]:
    for cohort, numbers in cohorts.items():
        for rows in np.split(np.argsort(numbers), range(BLOCK, len(numbers), BLOCK)):
            yield cohort[rows], numbers[rows]


def _rows(columns: RowColumns, block: tuple[Cohort, NDArray[np.int64]]) -> dict[str, object]:
    cohort, numbers = block
    data = cohort.labelled
    row, target = np.indices(data.labels.shape).reshape(2, -1)
    everybody = np.arange(len(cohort))
    fixed = {
        "row": numbers[row],
        **columns.identity(cohort, everybody, row),
        "target": coded_text(target, data.targets),
        "label": data.labels.ravel(),
        "at_risk": data.at_risk.ravel(),
        "age": data.histories.age[row],
        "sex": data.histories.sex[row],
        "weight": np.ones(len(row)) if cohort.weight is None else np.asarray(cohort.weight, float)[row],
    }
    return fixed | columns.strata(cohort, everybody, row, fixed)


def _events(block: tuple[Cohort, NDArray[np.int64]]) -> dict[str, object]:
    histories, numbers = block[0].labelled.histories, block[1]
    return {
        "row": numbers[histories.row],
        "code": coded_text(histories.code, histories.codes),
        "days_before": histories.days_before,
        "amount": histories.amount,
        "value": pa.array(np.ascontiguousarray(histories.value), from_pandas=True),
    }
