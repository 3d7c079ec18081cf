"""Hospital stays. All that is recorded of one, but its admission, is known only from its discharge.

Diagnoses are assigned at discharge. On their own dates, a stay's drugs and tests would give them away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...core.kinds import ADMISSION, DEATH, DISCHARGE
from ..database import Database, name
from ..parsing.tables import InputTable
from ..patients import Patients
from .code_columns import Term
from .scans import NO_DISCHARGE, PLAUSIBLE, UNDISCHARGED, Scan
from .tables import EventTable

AT_DISCHARGE = "Every record of a hospital stay is dated by its discharge."
OWN_TIMES = (
    "The cut-offs have times of day, so the records of a stay keep their own times. "
    "Its diagnoses and billed procedures are dated by its discharge."
)
LONGEST_STAY = 3660  # days. A discharge that is further from its admission stands for none
LONGEST_OPEN_STAY = 365  # days for which a stay with no discharge hides the records that name no stay


@dataclass(frozen=True)
class Stays:
    """Tables that end in a discharge's `day` and `time`. The day is UNDISCHARGED if there is none yet."""

    by_id: str  # patient, stay
    by_day: str  # patient, during


def stay_id(table: InputTable, column: str | None) -> str:
    """SQL over `source` for a stay's id as a number, which need only differ among one patient's stays."""
    if not column:
        return "NULL::BIGINT"
    cell = f"source.{name(column)}"
    if table.is_numeric(column):
        return f"TRY_CAST({cell} AS BIGINT)"
    return (
        f"coalesce(TRY_CAST({cell} AS BIGINT), CASE WHEN {cell} <> '' THEN (hash({cell}) >> 1)::BIGINT END)"
    )


def find_stays(
    database: Database, scans: Sequence[Scan], patients: Patients, terms: Sequence[Term]
) -> Stays | None:
    """From the admissions and discharges among the records. Without discharges there are no stays."""
    steps = {
        index: 1 if term.code == ADMISSION else -1
        for index, term in enumerate(terms)
        if term.code in (ADMISSION, DISCHARGE)
    }
    if -1 not in steps.values():
        return None
    chosen = database.upload(term=list(steps), step=list(steps.values()))
    moves = " UNION ALL ".join(
        f"""SELECT patient, stay, day, time, step FROM ({scan.rows})
        JOIN (FROM {scan.codes} JOIN {chosen} USING (term)) USING ({scan.code_key})
        JOIN {scan.patients} USING (raw_patient) JOIN {patients.table} USING (patient)
        WHERE day BETWEEN greatest(born, {PLAUSIBLE[0]}) AND {PLAUSIBLE[1]}"""
        for scan in scans
        if database.rows(f"FROM {scan.codes} JOIN {chosen} USING (term) LIMIT 1")
    )
    stays = database.table(
        f"""WITH paired AS ({_paired(database.table(moves))}),
        spans AS (
            SELECT *, least(admitted + {LONGEST_OPEN_STAY}, min(admitted) OVER later - 1) AS at_most FROM paired
            WINDOW later AS (PARTITION BY patient ORDER BY admitted RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING))
        SELECT patient, stay, admitted, time,
            CASE WHEN abs(discharged - coalesce(admitted, discharged)) <= {LONGEST_STAY}
                THEN greatest(least(discharged, died), admitted)
                WHEN died BETWEEN admitted AND at_most THEN died ELSE {UNDISCHARGED} END AS day,
            CASE WHEN day = {UNDISCHARGED} THEN at_most ELSE day END AS last
        FROM spans JOIN {patients.table} USING (patient)"""
    )
    return Stays(
        database.table(_latest("stay", f"{stays} WHERE stay IS NOT NULL")),
        database.table(
            _latest(
                "during", f"(SELECT *, unnest(range(admitted, last + 1))::INTEGER AS during FROM {stays})"
            )
        ),
    )


def _paired(moves: str) -> str:
    """SQL for patient, stay, admitted, discharged and time.

    Where no id pairs them, a discharge ends the latest stay that is still open, as brackets close. On a day with
    both, somebody who is in hospital leaves first.
    """
    return f"""WITH by_id AS (
            SELECT patient, stay, min(day) FILTER (step = 1) AS admitted, max(day) FILTER (step = -1) AS discharged,
                arg_max_null(time, day) FILTER (step = -1) AS time
            FROM {moves} WHERE stay IS NOT NULL GROUP BY patient, stay HAVING discharged IS NOT NULL),
        unpaired AS (
            SELECT *, CASE WHEN step = 1 THEN 1
                WHEN row_number() OVER (PARTITION BY patient, day, step ORDER BY time) <= sum(step) OVER earlier
                THEN 0 ELSE 2 END AS turn
            FROM {moves} ANTI JOIN by_id USING (patient, stay)
            WINDOW earlier AS (PARTITION BY patient ORDER BY day RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)),
        nested AS (
            SELECT *, row_number() OVER so_far AS place, sum(step) OVER so_far + (step = -1)::INTEGER AS depth
            FROM unpaired
            WINDOW so_far AS (PARTITION BY patient ORDER BY day, turn, time, stay ROWS UNBOUNDED PRECEDING)),
        by_order AS (
            SELECT patient, stay, day AS admitted, lead(day) OVER level AS discharged, lead(time) OVER level AS time
            FROM nested WINDOW level AS (PARTITION BY patient, depth ORDER BY place) QUALIFY step = 1)
        FROM by_id UNION ALL
        SELECT patient, stay, admitted, max(discharged), arg_max_null(time, discharged) FROM by_order
        GROUP BY patient, stay, admitted"""


def _latest(key: str, stays: str) -> str:
    return f"""SELECT patient, {key}, unnest(max({{day: day, time: time}})) FROM {stays} GROUP BY patient, {key}"""


def at_discharge(
    database: Database, source: EventTable, scan: Scan, stays: Stays, terms: Sequence[Term]
) -> Scan:
    """With each record of a stay dated by its discharge: that of its id, or else the last of those that span its day.

    No record moves to an earlier date.
    """
    own = database.arrays(f"SELECT DISTINCT term FROM {scan.codes} WHERE term >= 0")[0].tolist()
    fixed = [
        term
        for term in own
        if terms[term].code in (ADMISSION, DISCHARGE, DEATH)
        or (source.keeps_date and source.keeps_date(terms[term].code))
    ]
    keys = {"by_id": (stays.by_id, "stay", "stay")} if source.stay else {}
    if source.columns.code_is == DISCHARGE:  # which its id keeps from lying before its admission
        fixed = []
    else:
        keys["by_day"] = (stays.by_day, "during", "day")
    if source.timeless or not keys or len(fixed) == len(own):
        return scan

    rows, who = f"({scan.rows})", "rows.raw_patient"
    if fixed:
        cells = f"SELECT raw_code FROM {scan.codes} JOIN {database.upload(term=fixed)} USING (term)"
        who = f"CASE WHEN rows.raw_code NOT IN ({cells}) THEN {who} END"
        rows, who = f"(SELECT *, {who} AS who FROM {rows} rows)", "rows.who"
    joins = " ".join(
        f"""LEFT JOIN (FROM {table} JOIN {scan.patients} USING (patient)) {alias}
        ON {alias}.raw_patient = {who} AND {alias}.{key} = rows.{column}"""
        for alias, (table, key, column) in keys.items()
    )
    day, time = (
        f"CASE {' '.join(f'WHEN {alias}.day IS NOT NULL THEN {alias}.{part}' for alias in keys)} END"
        for part in ("day", "time")
    )
    return replace(
        scan.with_faults(NO_DISCHARGE),
        rows=f"""SELECT rows.* REPLACE (
            greatest(rows.day, {day}) AS day,
            CASE WHEN rows.day = {day} THEN greatest(rows.time, {time})
                WHEN rows.day > {day} OR {day} IS NULL THEN rows.time ELSE {time} END AS time)
        FROM {rows} rows {joins}""",
    )
