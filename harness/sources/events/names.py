"""What a source calls its codes. Names reach shared reports, so notes on patients must not pass for them."""

import logging

from ..database import Database, name
from ..parsing.values import cleaned
from .code_columns import CodeColumn
from .tables import EventTable, LongTable

log = logging.getLogger(__name__)

LONGEST = 255  # characters, as in OMOP


def read_names(database: Database, source: EventTable, long: LongTable, codes: CodeColumn) -> dict[int, str]:
    """By the place of each cell that holds one code."""
    if source.columns.name:
        names = _most_common(database, source, long, codes)
    else:
        names = {place: source.describe(cell) or "" for place, cell in enumerate(codes.cells.values)}
    return {
        place: "".join(filter(str.isprintable, " ".join(text.split())))[:LONGEST]
        for place, text in names.items()
        if text and len(codes.meanings[place]) == 1
    }


def _most_common(
    database: Database, source: EventTable, long: LongTable, codes: CodeColumn
) -> dict[int, str]:
    """A tie goes to the first in the alphabet."""
    column = source.columns.name or ""
    found = database.rows(
        f"""WITH cells AS (
            SELECT {name(long.code)} AS raw, {name(column)} AS said, count(*) AS records,
                approx_count_distinct({name(source.columns.patient)}) AS patients
            FROM {long.table.sql} GROUP BY ALL),
        texts AS (SELECT raw, {cleaned("said")} AS text, sum(records) AS records, sum(patients) AS patients
            FROM cells GROUP BY ALL)
        SELECT place, arg_min(text, (-records, text)), count(*), sum(patients)
        FROM texts JOIN {codes.cells.lookup(place=range(len(codes.meanings)))} USING (raw)
        WHERE text IS NOT NULL GROUP BY place"""
    )
    if _is_free_text(sum(row[2] - 1 for row in found), sum(row[3] - 1 for row in found)):
        log.warning(
            '%s: column "%s" says something else for most patients with a code, so it is not used as names.',
            source.table.label,
            column,
        )
        return {}
    return {
        place: text for place, text, texts, patients in found if not _is_free_text(texts - 1, patients - 1)
    }


def _is_free_text(further_texts: int, further_patients: int) -> bool:
    """Both are counted beyond the first of each code. One other text may be a new wording."""
    return further_texts > 1 and 2 * further_texts > further_patients
