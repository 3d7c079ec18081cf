"""Claims that were taken back."""

from dataclasses import replace

from ..database import Database
from .scans import CANCELLED, REVERSED, Scan

CLAIM = "raw_patient, raw_code, day"


def with_reversals(database: Database, scan: Scan) -> Scan:
    """A patient's claims of a code are cancelled where that day's reversals take back their whole amount.

    A reversal of a later day cancels nothing, since it may follow the cut-off.
    """
    reversals = database.table(f"SELECT DISTINCT {CLAIM} FROM ({scan.rows}) WHERE amount < 0")
    if not database.rows(f"FROM {reversals} LIMIT 1"):
        return scan
    cancelled = database.table(
        f"""SELECT {CLAIM}, true AS cancelled FROM ({scan.rows}) SEMI JOIN {reversals} USING ({CLAIM})
        GROUP BY ALL HAVING sum(amount::DOUBLE) <= 0"""
    )
    rows = f"FROM ({scan.rows}) LEFT JOIN {cancelled} USING ({CLAIM})"
    return replace(scan, rows=rows).with_faults(REVERSED, CANCELLED)
