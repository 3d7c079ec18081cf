"""A source's tables of events as one relation of numbers: patient, day, code, amount and weight.

Nothing is copied. Each query scans the tables and joins small lookups to them, in the order written here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from .parsing.dates import day_of

BLANK, ORPHAN, NO_CODE = "blank row", "record of no known patient", "record with no code"
PLAUSIBLE = day_of(date(1800, 1, 1)), day_of(date(2900, 12, 31))
FAULTS = {  # a record is counted under the first that holds
    BLANK: "raw_patient IS NULL AND day IS NULL",
    ORPHAN: "patient IS NULL",
    NO_CODE: "code IS NULL",
    "record with no date": "day IS NULL",
    "record before birth": "day < born",
    "record after death": "day > died",
    "record dated before 1800 or after 2900": f"day NOT BETWEEN {PLAUSIBLE[0]} AND {PLAUSIBLE[1]}",
}


@dataclass(frozen=True)
class Scan:
    """One table of events."""

    rows: str  # SQL for raw_patient, raw_code, day, amount and weight
    patients: str  # a table from raw_patient to patient, born and died
    codes: str  # a table from raw_code to code
    faults: Sequence[str]  # those that its records may have

    def survey(self) -> str:
        """SQL for each fault's place in `faults`, from 1, or else 0, with its records and their span."""
        cases = " ".join(f"WHEN {FAULTS[fault]} THEN {place}" for place, fault in enumerate(self.faults, 1))
        codes = f"LEFT JOIN {self.codes} USING (raw_code)" if NO_CODE in self.faults else ""
        return f"""SELECT CASE {cases} ELSE 0 END, count(*), min(day), max(day)
            FROM ({self.rows}) LEFT JOIN {self.patients} USING (raw_patient) {codes} GROUP BY 1"""

    def select(self, columns: Sequence[str], patients: str | None, codes: str | None, where: str) -> str:
        patient_join = f"JOIN {_narrowed(self.patients, patients, 'patient')} USING (raw_patient)"
        code_join = f"JOIN {_narrowed(self.codes, codes, 'code')} USING (raw_code)"
        joins = [code_join, patient_join] if codes else [patient_join, code_join]  # the choosier goes first
        if not (codes or "code" in columns or NO_CODE in self.faults):
            joins.remove(code_join)
        sound = [f"NOT ({FAULTS[fault]})" for fault in self.faults if fault not in (BLANK, ORPHAN, NO_CODE)]
        conditions = " AND ".join([where, *sound])
        return f"SELECT {', '.join(columns)} FROM ({self.rows}) {' '.join(joins)} WHERE {conditions}"


def select(
    scans: Sequence[Scan],
    *columns: str,
    patients: str | None = None,
    codes: str | None = None,
    where: str = "true",
) -> str:
    """SQL for the sound records. `patients` and `codes` are tables that choose among them and add columns."""
    return f"({' UNION ALL '.join(scan.select(columns, patients, codes, where) for scan in scans)})"


def _narrowed(lookup: str, chosen: str | None, column: str) -> str:
    return f"(FROM {lookup} JOIN {chosen} USING ({column}))" if chosen else lookup
