"""A source's tables of events as one relation of numbers: patient, day, time, code, term, amount, value and weight.

Nothing is copied. Each query scans the tables and joins small lookups to them, in the order written here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, Self

from ..parsing.days import FUTURE, PAST, day_of

BLANK, ORPHAN, NO_CODE = "blank row", "record of no known patient", "record with no code"
NOT_A_CODE, RULED_OUT = (
    "record whose cell is no code of its system",
    "record of a diagnosis that was ruled out",
)
REVERSED, CANCELLED = "record that reverses a claim", "record of a claim that was reversed"
AFTER_DEATH, AFTER_TODAY = "record after death", "record dated after today"
NO_DISCHARGE, UNDISCHARGED = "record of a stay with no discharge", FUTURE - 1  # and its day
# SQL. A record of such a stay is known no sooner than its own day. Any other that is unusable may lie anywhere.
NOT_BEFORE = f"CASE WHEN day = {UNDISCHARGED} THEN coalesce(own_day, {PAST}) ELSE {PAST} END"
NO_CODE_NUMBERS = {NOT_A_CODE: -1, RULED_OUT: -2}  # in place of a code's index
FILED_LATE_DAYS = 60
PLAUSIBLE = day_of(date(1800, 1, 1)), day_of(date(2900, 12, 31))
CODE_FAULTS = {NO_CODE: "code IS NULL"} | {
    fault: f"code = {number}" for fault, number in NO_CODE_NUMBERS.items()
}
DATE_FAULTS = {
    "record with no date": "day IS NULL",
    NO_DISCHARGE: f"day = {UNDISCHARGED}",
    "record before birth": "day < born",
    AFTER_DEATH: "day > died",
    "record dated before 1800 or after 2900": f"day NOT BETWEEN {PLAUSIBLE[0]} AND {PLAUSIBLE[1]}",
    AFTER_TODAY: "day > {today}",
}
CLAIM_FAULTS = {REVERSED: "amount < 0", CANCELLED: "cancelled IS NOT NULL"}
FAULTS = {  # a record is counted under the first that holds
    BLANK: "raw_patient IS NULL AND day IS NULL",
    ORPHAN: "patient IS NULL",
    **CODE_FAULTS,
    **CLAIM_FAULTS,
    **DATE_FAULTS,
}
# "filed late" adds to the sound records those of soon after death, dated at death. "unusable" is all the rest,
# with the stray codes of the other ICD version that are likely to mean a term.
Dates = Literal["sound", "filed late", "unusable"]


@dataclass(frozen=True)
class Scan:
    """One table of events."""

    rows: str  # SQL for raw_patient, raw_code, form, day, time, own_day, amount, value, weight and stay
    patients: str  # a table from raw_patient to patient, born and died
    codes: str  # a table from `code_key` to code and term, with a row for each code in a cell
    faults: Sequence[str]  # those that its records may have
    several_a_cell: bool = False
    today: int = FUTURE
    code_key: str = "raw_code"  # the columns on which `codes` joins `rows`

    def with_faults(self, *more: str) -> Self:
        return replace(self, faults=[fault for fault in FAULTS if fault in (*self.faults, *more)])

    @property
    def has_unusable(self) -> bool:
        return any(fault in (*DATE_FAULTS, NOT_A_CODE) for fault in self.faults)

    def survey(self) -> str:
        """SQL for the number of records on each day. A fault counts as the day FUTURE + its place in `faults`."""
        cases = " ".join(
            f"WHEN {self._holds(fault)} THEN {FUTURE + place}" for place, fault in enumerate(self.faults)
        )
        codes = f"LEFT JOIN {self.codes} USING ({self.code_key})" if self._needs_codes else ""
        return f"""SELECT CASE {cases} ELSE day END, count(*)
            FROM ({self.rows}) LEFT JOIN {self.patients} USING (raw_patient) {codes} GROUP BY 1"""

    def select(
        self, columns: Sequence[str], patients: str | None, terms: str | None, where: str, dates: Dates
    ) -> str:
        patient_join = f"JOIN {_narrowed(self.patients, patients, 'patient')} USING (raw_patient)"
        codes = f"(FROM {self.codes} WHERE {'term' if dates == 'unusable' else 'code'} >= 0)"
        code_join = f"JOIN {_narrowed(codes, terms, 'term')} USING ({self.code_key})"
        joins = [code_join, patient_join] if terms else [patient_join, code_join]  # the choosier goes first
        if not (terms or "code" in columns or dates == "unusable" or self._needs_codes):
            joins.remove(code_join)
        bad_dates = {fault: self._holds(fault) for fault in self.faults if fault in DATE_FAULTS}
        if dates != "sound" and AFTER_DEATH in bad_dates:
            bad_dates[AFTER_DEATH] += f" + {FILED_LATE_DAYS}"
            columns = ["least(day, died) AS day" if column == "day" else column for column in columns]
        bad_date = f"({' OR '.join(bad_dates.values()) or 'false'})"
        conditions = [where, f"({bad_date} OR code < 0)" if dates == "unusable" else f"NOT {bad_date}"]
        conditions += [f"NOT {FAULTS[fault]}" for fault in self.faults if fault in CLAIM_FAULTS]
        return f"SELECT {', '.join(columns)} FROM ({self.rows}) {' '.join(joins)} WHERE {' AND '.join(conditions)}"

    @property
    def _needs_codes(self) -> bool:
        return self.several_a_cell or any(fault in CODE_FAULTS for fault in self.faults)

    def _holds(self, fault: str) -> str:
        return FAULTS[fault].format(today=self.today)


def select(
    scans: Sequence[Scan],
    *columns: str,
    patients: str | None = None,
    terms: str | None = None,
    where: str = "true",
    dates: Dates = "sound",
) -> str:
    """SQL for the sound records. `patients` and `terms` are tables that choose among them and add columns."""
    return f"({' UNION ALL '.join(scan.select(columns, patients, terms, where, dates) for scan in scans)})"


def _narrowed(lookup: str, chosen: str | None, column: str) -> str:
    return f"(FROM {lookup} JOIN {chosen} USING ({column}))" if chosen else lookup
