"""Simulated records as tables, and the study file that reads them."""

import json
import logging
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from ..core.kinds import Kind
from .records import SimulatedRecords
from .scenario import Scenario

log = logging.getLogger(__name__)

FileFormat = Literal["csv", "parquet"]

TABLES: dict[Kind, str] = {"diagnosis": "diagnoses", "drug": "drugs", "attribute": "attributes"}


def event_tables(scenario: Scenario) -> dict[str, str]:
    """The name of each table of events, with its code system."""
    tables = {"diagnoses": str(scenario.system)}
    if scenario.drugs:
        tables["drugs"] = "atc"
    if isinstance(scenario.outcome, Scenario.Progression) and scenario.outcome.attributes:
        tables["attributes"] = "attr"
    return tables


def write_tables(
    batches: Iterable[SimulatedRecords], paths: Mapping[str, Path], form: FileFormat, people: int
) -> int:
    """Holds one batch at a time, and returns the number of events."""
    done = events = 0
    with ExitStack() as stack:
        writers: dict[str, Any] = {}
        for batch in batches:
            for name, table in _tables(batch, first_id=done + 1).items():
                if name in paths:
                    if name not in writers:
                        writers[name] = stack.enter_context(_writer(paths[name], table.schema, form))
                    writers[name].write_table(table)
            done, events = done + len(batch.histories), events + len(batch.histories.code)
            log.info(
                "Wrote %s of %s people", f"{done:,}", f"{people:,}", extra={"done": done, "total": people}
            )
    return events


def _writer(path: Path, schema: pa.Schema, form: FileFormat) -> Any:
    if form == "csv":
        return csv.CSVWriter(path, schema, write_options=csv.WriteOptions(quoting_style="none"))
    return parquet.ParquetWriter(path, schema, store_schema=False)  # so that codes read back as plain text


def _tables(batch: SimulatedRecords, first_id: int) -> dict[str, pa.Table]:
    def dates(days: np.ndarray) -> pa.Array:
        return pa.array(days.astype(np.int32), pa.date32())

    histories = batch.histories
    tables = {
        "patients": {
            "patient": np.arange(len(histories)) + first_id,
            "birth": dates(batch.birth),
            "sex": pa.DictionaryArray.from_arrays(histories.sex, ["F", "M"]),
            "start": dates(batch.start),
            "end": dates(batch.end),
        }
    }
    values = pa.array([code.partition(":")[2] for code in histories.codes], pa.string())
    for kind, name in TABLES.items():
        events = histories.where(histories.is_kind(kind))
        row = events.row
        tables[name] = {
            "patient": row.astype(np.int64) + first_id,
            "date": dates(batch.end[row] - events.days_before),
            "code": pa.DictionaryArray.from_arrays(events.code, values),
            **({"days_supplied": events.amount.astype(np.int16)} if kind == "drug" else {}),
        }
    return {name: pa.table(columns) for name, columns in tables.items()}


def study_text(scenario: Scenario, form: FileFormat) -> str:
    sections: list[tuple[str, Mapping[str, Any]]] = [("[source]", {"format": "tables", "simulated": True})]
    columns = {column: column for column in ("patient", "birth", "sex", "start", "end")}
    sections.append(("[source.patients]", {"path": f"patients.{form}", **columns}))
    for table, system in event_tables(scenario).items():
        columns = {column: column for column in ("patient", "date", "code")}
        amount = {"amount": "days_supplied"} if table == "drugs" else {}
        sections.append(
            ("[[source.events]]", {"path": f"{table}.{form}", **columns, "system": system, **amount})
        )

    outcome, window = scenario.outcome, scenario.window
    if isinstance(outcome, Scenario.Onset):
        among = {"among": [outcome.among]} if outcome.among else {}
        sections.append(
            ("[outcome]", {"codes": outcome.codes.split(), "min_records": outcome.min_records, **among})
        )
        days = {"history_days": window.history_days, "gap_days": window.gap_days}
        sections.append(
            ("[design]", {"kind": "case-control", **days, "controls": 4, "match": ["age", "sex"]})
        )
    else:
        sections.append(("[outcome.targets]", {json.dumps(one.name): [one.code] for one in outcome.diseases}))
        sections.append(("[design]", {"kind": "next-disease"}))

    lines = [f"# Simulated records of {scenario.name}, from harness synth. Nobody in them is real."]
    for header, keys in sections:
        lines += [
            "",
            header,
            *(f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None),
        ]
    return "\n".join(lines) + "\n"
