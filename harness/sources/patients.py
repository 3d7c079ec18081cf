"""The patients of a source: one each, numbered in the order of their ids."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Attrition
from ..core.errors import BadInput
from .database import Database, name
from .parsing.dates import FUTURE, PAST, read_dates
from .parsing.tables import InputTable
from .parsing.values import distinct, identifier, refuse_rounded_ids
from .settings import PatientsSection

log = logging.getLogger(__name__)

SEXES = {
    **dict.fromkeys(("f", "female", "woman", "8532"), 0),  # the numbers are OMOP's concepts
    **dict.fromkeys(("m", "male", "man", "8507"), 1),
    **dict.fromkeys(("u", "unknown", "other", "8551", "8521", "8570"), -1),
}
EpochDays = NDArray[np.int32]  # counted from 1970


@dataclass(frozen=True)
class Patients:
    table: str  # patient, id, born, died
    ids: NDArray[np.str_]
    birth: EpochDays  # the middle of the year where only that is known; PAST if unknown
    born: EpochDays  # the earliest that the birth can have been
    death: EpochDays  # FUTURE if there is none
    sex: NDArray[np.int8]
    enrolment: Sequence[EpochDays]  # patient, start and end of each row; PAST and FUTURE where not given
    attrition: Sequence[Attrition]

    def __len__(self) -> int:
        return len(self.ids)

    def age(self, who: NDArray[np.integer], day: NDArray[np.integer]) -> NDArray[np.float32]:
        birth = self.birth[who]
        return np.where(birth == PAST, np.nan, np.maximum(day - birth, 0) / 365.25).astype(np.float32)

    def birthday(self, years: int) -> EpochDays:
        """The day on which each patient reaches an age. 29 February falls on 1 March in a common year."""
        birth = self.birth.astype("M8[D]")
        month = birth.astype("M8[M]")
        return ((month + 12 * years).astype("M8[D]") + (birth - month)).astype(np.int32)


def read_patients(database: Database, table: InputTable, columns: PatientsSection) -> Patients:
    log.info("Reading the patients")
    rows = _rows(database, table, columns)
    refuse_rounded_ids(database, table, columns.patient, rows)
    merged = database.table(
        f"""SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS patient, id,
            coalesce(min(birth), {PAST}) AS birth, coalesce(min(born), {PAST}) AS born,
            coalesce(min(death), {FUTURE}) AS died, coalesce(min(sex), -1) AS sex,
            CASE WHEN min(birth) < max(birth) THEN 'birth' WHEN min(sex) < max(sex) THEN 'sex' END AS conflict
        FROM {rows} WHERE id IS NOT NULL GROUP BY id ORDER BY patient"""
    )
    for who, fact in database.rows(f"SELECT id, conflict FROM {merged} WHERE conflict IS NOT NULL LIMIT 1"):
        raise BadInput(f'{table.label} has rows for patient "{who}" that disagree on {fact}. Correct one.')
    ids, birth, born, death, sex = database.arrays(f"SELECT id, birth, born, died, sex FROM {merged}")
    if not len(ids):
        raise BadInput(f"{table.label} holds no patients.")
    enrolment = database.arrays(
        f"""SELECT patient, coalesce(start, {PAST}) AS start, coalesce(stop, {FUTURE}) AS stop
        FROM {rows} JOIN {merged} USING (id)"""
    )
    [(nameless,)] = database.rows(f"SELECT count(*) FROM {rows} WHERE id IS NULL")
    attrition = [
        Attrition("patient row with no id", records=nameless),
        Attrition("patient row of unknown sex (kept)", records=int((sex < 0).sum())),
        Attrition("patient row of unknown birth (kept)", records=int((birth == PAST).sum())),
    ]
    return Patients(merged, ids.astype(str), birth, born, death, sex.astype(np.int8), enrolment, attrition)


def _rows(database: Database, table: InputTable, columns: PatientsSection) -> str:
    """A table of raw, id, birth, born, start, stop, death and sex, with NULL where they are not known."""
    named = {"birth": columns.birth, "start": columns.start, "stop": columns.end, "death": columns.death}
    dates = read_dates(database, table, [*filter(None, named.values())], columns.date_format, columns.birth)
    cells = dict.fromkeys([*named, "born", "sex"], "NULL")
    joins = []
    for fact, column in named.items():
        if column:
            cells[fact] = dates[column].day(f"{fact}s")
            joins.append(dates[column].join(f"{fact}s"))
    if columns.birth:
        cells["born"] = dates[columns.birth].day("births", "first")
    if columns.sex:
        cells["sex"] = "nullif(sexes.sex, -1)"
        lookup = _sexes(database, table, columns.sex, columns.sex_codes)
        joins.append(f"LEFT JOIN {lookup} sexes ON sexes.raw = source.{name(columns.sex)}")
    patient = f"source.{name(columns.patient)}"
    return database.table(
        f"""SELECT {patient} AS raw, {identifier(patient, table.type_of(columns.patient))} AS id,
            {", ".join(f"{cell}::INTEGER AS {fact}" for fact, cell in cells.items())}
        FROM {table.sql} source {" ".join(joins)}"""
    )


def _sexes(database: Database, table: InputTable, column: str, given: Mapping[str, str]) -> str:
    meanings = SEXES | {value.casefold(): SEXES[sex] for value, sex in given.items()}
    found = distinct(database, table.sql, name(column), identifier("raw"))
    sexes = [meanings.get(value.casefold(), -1) for value in found.values]
    if unclear := sorted({value for value in found.values if value.casefold() not in meanings}):
        log.warning(
            "%s: sex %s is read as unknown. If it is not, set sex_codes, such as %s.",
            table.label,
            ", ".join(f'"{value[:20]}"' for value in unclear[:5]),
            '{ 1 = "male", 2 = "female" }',
        )
    return found.lookup(sex=sexes)
