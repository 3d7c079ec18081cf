"""A cohort that was made elsewhere, and the file that carries one."""

import csv
from pathlib import Path

import numpy as np

from ...core.cohort import Cohort, Sampling
from ...core.errors import BadInput
from ...core.spreadsheets import spreadsheet_text
from ...sources.database import Database, name
from ...sources.failures import reading
from ...sources.parsing.dates import DAY_MS, read_dates, time_of_day
from ...sources.parsing.days import PAST
from ...sources.parsing.tables import InputTable, find_files, open_table
from ...sources.parsing.values import bad_cell, identifier
from .rules import ALREADY_ILL, CohortRules, DesignSample, Selection

LABELS = "{'0': 0, '1': 1, 'false': 0, 'true': 1, 'no': 0, 'yes': 1, 'control': 0, 'case': 1}"
TARGET = "label:"  # with several targets each has a column, empty where the patient is not at risk
COLUMNS, OPTIONAL = ("patient", "cutoff", "label"), ("set", f"{TARGET}*")


def write(cohort: Cohort, path: Path) -> None:
    """Writes patient, cutoff, label, set, age, sex and events."""
    labelled, histories = cohort.labelled, cohort.labelled.histories
    blank = [""] * len(cohort)
    columns = {
        "patient": list(map(spreadsheet_text, cohort.patient.tolist())),
        "cutoff": blank if cohort.cutoff is None else cohort.cutoff.astype(str),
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
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def open_file(database: Database, folder: Path, pattern: str) -> InputTable:
    return open_table(database, find_files(folder, pattern), COLUMNS, OPTIONAL)


def select(rules: CohortRules, table: InputTable) -> DesignSample:
    design, patients, database = rules.design, rules.records.patients, rules.records.database
    targets = table.find(f"{TARGET}*")
    with reading(table.label):
        rows = _rows(database, table, patients.table, targets)
    who, days, times, sets, *cells = database.arrays(
        f"SELECT * EXCLUDE (id) FROM {rows} WHERE patient IS NOT NULL"
    )
    [(strangers, example)] = database.rows(f"SELECT count(*), min(id) FROM {rows} WHERE patient IS NULL")
    if strangers > len(who):
        raise BadInput(
            f'Most patients of {table.label} are not in the source. It has ids such as "{example}", '
            f'and the source has "{patients.ids[0]}".'
        )

    cutoff, matched_set = np.full(len(patients), PAST), np.zeros(len(patients), np.int64)
    states = np.zeros((len(patients), len(cells)), np.int8)
    cutoff[who], matched_set[who], states[who] = days, sets, np.transpose(cells)
    cutoff_time = None
    if (times > 0).any():  # else they are days, which a timestamp writes as midnight
        cutoff_time = np.zeros(len(patients), np.int32)
        cutoff_time[who] = np.where(times < 0, DAY_MS, times)
    selection = Selection(rules, cutoff)
    selection.left_out.append(("given, but not in the source", np.arange(strangers)))
    selection.leave_out("not in the given cohort", cutoff == PAST)
    selection.leave_out("dead before the cut-off", patients.death < cutoff)
    selection.apply_rules(until=PAST)  # follow-up is the business of whoever made the labels
    if not targets and len(rules.targets) == 1:
        selection.leave_out(ALREADY_ILL, rules.first_record <= cutoff + design.gap_days)

    [(has_sets,)] = database.rows(f"SELECT count({identifier(name('set'))}) > 0 FROM {table.sql}")
    on_outcome = has_sets or design.prevalence is not None or bool(design.match)
    return DesignSample(
        selection,
        states == 1,
        states >= 0,
        [target[len(TARGET) :] for target in targets] or ["outcome"],
        matched_set if has_sets else None,
        Sampling(on_outcome, bool(design.match), design.prevalence),
        []
        if on_outcome
        else ["The given share of cases is taken to be the population's. If it is not, set prevalence."],
        cutoff_time,
    )


def _rows(database: Database, table: InputTable, patients: str, targets: list[str]) -> str:
    """A table of id, patient, cut-off, its time or -1, set number, and for each target 1, 0 or -1 where not at risk."""
    labels = []
    for column in targets or ["label"]:
        cell = f"lower({identifier(f'source.{name(column)}')})"
        labels.append(f"coalesce(MAP {LABELS}[{cell}], -1)")
        unread = f"FROM {table.sql} source WHERE {cell} IS NOT NULL AND {labels[-1]} < 0"
        for (value,) in database.rows(f"SELECT {name(column)}::VARCHAR {unread} LIMIT 1"):
            raise bad_cell(database, table, column, value, "is not a label. Write 1 or 0")
    when = read_dates(database, table, ["cutoff"], None)["cutoff"]
    unescaped = rf"""regexp_replace({identifier("source.patient")}, '^''(\s*''*[-=+@])', '\1')"""
    given = database.table(
        f"""SELECT DISTINCT {unescaped} AS id, {when.day("days")} AS cutoff,
            coalesce({time_of_day(table, "cutoff")}, -1) AS time, {identifier('source."set"')} AS matched,
            {", ".join(f"{label} AS label{index}" for index, label in enumerate(labels))}
        FROM {table.sql} source {when.join("days")} WHERE coalesce(id, source.cutoff::VARCHAR) IS NOT NULL"""
    )
    incomplete = "id IS NULL OR cutoff IS NULL" + ("" if targets else " OR label0 < 0")
    for (who,) in database.rows(f"SELECT id FROM {given} WHERE {incomplete} ORDER BY id LIMIT 1"):
        raise BadInput(f'{table.label}: the row of patient "{who or ""}" lacks its patient, cutoff or label.')
    for (who,) in database.rows(
        f"SELECT id FROM {given} GROUP BY id HAVING count(*) > 1 ORDER BY id LIMIT 1"
    ):
        raise BadInput(f'{table.label} has rows for patient "{who}" that differ. A patient is one row.')
    # A patient with no set is a set of one.
    order = "TRY_CAST(matched AS BIGINT), matched, CASE WHEN matched IS NULL THEN id END"
    return database.table(
        f"""SELECT id, patient, cutoff, time, dense_rank() OVER (ORDER BY {order}) - 1 AS number, COLUMNS('^label')
        FROM {given} LEFT JOIN {patients} USING (id)"""
    )
