"""The patients of a source: one each, numbered in the order of their ids."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from ..core.cohort import Attrition
from ..core.errors import BadInput
from .database import Database, name
from .parsing.dates import DateColumn, read_dates
from .parsing.days import FUTURE, PAST, date_of, day_of
from .parsing.tables import InputTable
from .parsing.values import distinct, identifier, refuse_rounded
from .settings import PatientsSection

log = logging.getLogger(__name__)

SEXES = {
    **dict.fromkeys(("f", "female", "woman", "8532"), 0),  # the numbers are OMOP's concepts
    **dict.fromkeys(("m", "male", "man", "8507"), 1),
    **dict.fromkeys(("u", "unknown", "other", "-1", "8551", "8521", "8570"), -1),
}
UNKNOWN_BIRTH = "patient row of unknown birth (kept)"
CENTURY = 36_525  # days, across the year 2000
EpochDays = NDArray[np.int32]  # counted from 1970


@dataclass(frozen=True)
class Stratum:
    table: str  # id, and the place of its category
    categories: Sequence[str]


@dataclass(frozen=True)
class Patients:
    table: str  # patient, id, born, died, and century_unknown for a birth whose year has two digits
    ids: NDArray[np.str_]
    birth: EpochDays  # the middle of the year where only that is known; PAST if unknown
    born: EpochDays  # the earliest that the birth can have been
    death: EpochDays  # the last day of the month where only that is known; FUTURE if there is none
    dying: EpochDays  # the earliest that the death can have been
    sex: NDArray[np.int8]
    enrolment: Sequence[EpochDays]  # patient, start and end of each row; PAST and FUTURE where not given
    attrition: Sequence[Attrition]
    strata: Mapping[str, NDArray[np.str_]] = field(default_factory=dict)  # "" where unknown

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


def read_patients(
    database: Database, table: InputTable, columns: PatientsSection, strata: Mapping[str, Stratum]
) -> Patients:
    log.info("Reading the patients")
    rows = _rows(database, table, columns)
    refuse_rounded(database, table, columns.patient, rows)
    merged = database.table(
        f"""SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS patient, id,
            coalesce(min(birth), {PAST}) AS birth, coalesce(min(born), {PAST}) AS born,
            coalesce(min(death), {FUTURE}) AS died, coalesce(max(dying), {FUTURE}) AS dying,
            coalesce(min(sex), -1) AS sex,
            min(short_birth) = 1 AND min(born) >= {day_of(date(2000, 1, 1))} AS century_unknown,
            CASE WHEN min(birth) < max(birth) THEN 'birth' WHEN min(sex) < max(sex) THEN 'sex'
                WHEN min(death) < max(dying) THEN 'death' END AS conflict
        FROM {rows} WHERE id IS NOT NULL GROUP BY id ORDER BY patient"""
    )
    for who, fact in database.rows(f"SELECT id, conflict FROM {merged} WHERE conflict IS NOT NULL LIMIT 1"):
        raise BadInput(f'{table.label} has rows for patient "{who}" that disagree on {fact}. Correct one.')
    for day, count in database.rows(
        f"""SELECT died, count(*) AS patients FROM {merged}
        WHERE (died < born AND NOT century_unknown) OR died <= {day_of(date(1900, 1, 1))}
        GROUP BY died HAVING patients > 1 ORDER BY patients DESC LIMIT 1"""
    ):
        raise BadInput(
            f"{table.label} has {date_of(day)} as the death of {count:,} patients who were born later. "
            "If that stands for alive, leave it empty."
        )
    ids, *life, sex = database.arrays(f"SELECT id, birth, born, died, dying, sex FROM {merged}")
    birth, born, death, dying = life
    if not len(ids):
        raise BadInput(f"{table.label} holds no patients.")
    # Unlike other dates, an end may lie in the future: 31/12/30 is not 1930.
    later = f"CASE WHEN short_stop = 1 AND stop < greatest(start, 0) THEN {CENTURY} ELSE 0 END"
    enrolment = database.arrays(
        f"""SELECT patient, coalesce(start, {PAST}) AS start, coalesce(stop + {later}, {FUTURE}) AS stop
        FROM {rows} JOIN {merged} USING (id)"""
    )
    [(nameless,)] = database.rows(f"SELECT count(*) FROM {rows} WHERE id IS NULL")
    attrition = [
        Attrition("patient row with no id", records=nameless),
        Attrition("patient row of unknown sex (kept)", records=int((sex < 0).sum())),
        Attrition(UNKNOWN_BIRTH, records=int((birth == PAST).sum())),
    ]
    groups = {key: _categories(database, merged, stratum) for key, stratum in strata.items()}
    return Patients(
        merged, ids.astype(str), birth, born, death, dying, sex.astype(np.int8), enrolment, attrition, groups
    )


def with_centuries(database: Database, patients: Patients, record_days: str) -> Patients:
    """A birth whose year has two digits is not after the patient's records. `record_days` is SQL for patient, day."""
    if not database.rows(f"FROM {patients.table} WHERE century_unknown LIMIT 1"):
        return patients
    # A baby may have records from before its birth, but not only those, nor a year before.
    earlier = database.table(
        f"""SELECT patient FROM {patients.table} LEFT JOIN ({record_days}) USING (patient) WHERE century_unknown
        GROUP BY patient, born, died HAVING min(day) < born - 366 OR max(day) < born OR died < born"""
    )
    database.run(f"UPDATE {patients.table} SET born = born - {CENTURY} WHERE patient IN (FROM {earlier})")
    shift = np.zeros(len(patients), np.int32)
    shift[database.arrays(f"FROM {earlier}")[0]] = CENTURY
    return replace(patients, birth=patients.birth - shift, born=patients.born - shift)


def _rows(database: Database, table: InputTable, columns: PatientsSection) -> str:
    """A table of raw, id, sex and the facts below, with NULL where they are not known."""
    named = {"birth": columns.birth, "start": columns.start, "stop": columns.end, "death": columns.death}
    found = read_dates(database, table, [*filter(None, named.values())], columns.date_format, vague=True)
    dates = {fact: found[column] if column else DateColumn("NULL") for fact, column in named.items()}
    joins = [column.join(f"{fact}s") for fact, column in dates.items()]
    cells = {
        "birth": dates["birth"].day("births", "middle"),
        "born": dates["birth"].day("births", "first"),
        "short_birth": dates["birth"].short_year("births"),
        "start": dates["start"].day("starts", "first"),
        "stop": dates["stop"].day("stops", "last"),
        "short_stop": dates["stop"].short_year("stops"),
        "dying": dates["death"].day("deaths", "first"),
        "death": dates["death"].day("deaths", "last"),
        "sex": "NULL",
    }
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


def _categories(database: Database, patients: str, stratum: Stratum) -> NDArray[np.str_]:
    [places] = database.arrays(
        f"SELECT coalesce(place, -1) FROM {patients} LEFT JOIN {stratum.table} USING (id) ORDER BY patient"
    )
    return np.array([*stratum.categories, ""])[places]


def _sexes(database: Database, table: InputTable, column: str, given: Mapping[str, str]) -> str:
    meanings = SEXES | {value.casefold(): SEXES[sex] for value, sex in given.items()}
    found = distinct(database, table.sql, name(column), identifier("raw"))
    sexes = [meanings.get(value.casefold(), -1) for value in found.values]
    if unclear := sorted({value for value in found.values if value.casefold() not in meanings}):
        log.warning(
            '%s: sex %s is read as unknown. If it is not, set sex_codes, such as { 1 = "male", 2 = "female" }.',
            table.label,
            ", ".join(f'"{value[:20]}"' for value in unclear[:5]),
        )
    return found.lookup(sex=sexes)
