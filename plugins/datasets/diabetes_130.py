"""Real stays of people with diabetes in 130 US hospitals, 1999-2008.

Clore, Cios, DeShazo and Strack; UCI Machine Learning Repository, data set 296. The file has no dates, so a
higher `encounter_id` is taken to be a later stay. For a diagnosis, the history is the first stay and the outcome the
second. For readmission, each stay is a row.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

import harness
from harness import Attrition, BadInput, Cohort, Dataset, Histories, Labelled, Question, Window

if TYPE_CHECKING:
    import pandas as pd

TARGETS = 39
DIAGNOSES = ["diag_1", "diag_2", "diag_3"]
DRUGS = {
    "insulin": "atc:A10A",
    "metformin": "atc:A10BA02",
    "glyburide": "atc:A10BB01",
    "chlorpropamide": "atc:A10BB02",
    "tolbutamide": "atc:A10BB03",
    "tolazamide": "atc:A10BB05",
    "glipizide": "atc:A10BB07",
    "glimepiride": "atc:A10BB12",
    "acetohexamide": "atc:A10BB31",
    "glyburide-metformin": "atc:A10BD02",
    "glipizide-metformin": "atc:A10BD02",
    "metformin-rosiglitazone": "atc:A10BD03",
    "metformin-pioglitazone": "atc:A10BD05",
    "glimepiride-pioglitazone": "atc:A10BD06",
    "acarbose": "atc:A10BF01",
    "miglitol": "atc:A10BF02",
    "troglitazone": "atc:A10BG01",
    "rosiglitazone": "atc:A10BG02",
    "pioglitazone": "atc:A10BG03",
    "repaglinide": "atc:A10BX02",
    "nateglinide": "atc:A10BX03",
    "examide": "drug:examide",
    "citoglipton": "drug:citoglipton",
}
AGES = {f"[{age}-{age + 10})": age + 5 for age in range(0, 100, 10)}
USE_OF_CARE = ["time_in_hospital", "number_inpatient", "number_emergency", "number_outpatient"]
DEATH_OR_HOSPICE = ["11", "13", "14", "19", "20", "21"]
PAGE = "https://archive.ics.uci.edu/dataset/296"
PEOPLE = "people with diabetes in 130 US hospitals"
NOTE = "The source has no dates: stays are ordered by encounter_id, and each history is a single day."

Outcome = Annotated[
    str,
    Field(
        coerce_numbers_to_str=True,
        pattern=r"^(next|readmission|\d{1,3}|[Vv]\d\d|[Ee]\d{3})$",
        description='Give a three-digit ICD-9 code, "next" or "readmission".',
    ),
]


def load(seed: int, path: Path, outcome: Outcome = "585") -> Cohort:
    """Real: a diagnosis at the second hospital stay of people with diabetes, or readmission after each."""
    if not path.exists():
        raise BadInput(f"There is no file {path}. Download diabetic_data.csv from {PAGE}.")
    return _readmission(path) if outcome == "readmission" else _diagnosis(path, outcome)


def _readmission(path: Path) -> Cohort:
    stays = _read_stays(path, "discharge_disposition_id", "readmitted", "race", *USE_OF_CARE)
    alive = stays[~stays["discharge_disposition_id"].isin(DEATH_OR_HOSPICE)]
    patients, gone = stays["patient_nbr"], stays["patient_nbr"].drop(alive.index)
    left_out = Attrition(
        "the stay ended in death or a hospice",
        patients.nunique() - alive["patient_nbr"].nunique(),
        rows=len(gone),
        touched=gone.nunique(),
    )
    labels = (alive[["readmitted"]] == "<30").to_numpy(bool)
    return Cohort(
        Labelled(
            _histories(alive, USE_OF_CARE),
            labels,
            np.ones_like(labels),
            ["readmission"],
            [["event:admission"]],
        ),
        alive["patient_nbr"].to_numpy(str),
        attrition=[left_out],
        window=Window(horizon_days=30),
        notes=[NOTE],
        strata={"race": alive["race"].fillna("?").replace("?", "").to_numpy(str)},
        question=Question(
            "Readmission in diabetes", "readmission", "within 30 days", PEOPLE, "each discharge"
        ),
    )


def _diagnosis(path: Path, outcome: str) -> Cohort:
    stays = _read_stays(path)
    number = stays.groupby("patient_nbr").cumcount()
    second = stays[number == 1].set_index("patient_nbr").sort_index()
    first = stays[number == 0].set_index("patient_nbr").loc[second.index]
    if first.empty:
        raise BadInput(f"Nobody in {path.name} has two stays. Give the whole of diabetic_data.csv.")

    histories, later = _histories(first), _histories(second)
    categories = sorted({_category(code) for code in later.codes if code.startswith("icd9:")})
    before, after = _has(histories, categories), _has(later, categories)
    new = after & ~before
    if outcome == "next":
        chosen = np.argsort(-new.sum(axis=0), kind="stable")[:TARGETS]
    elif (wanted := _icd9(outcome)) in categories:
        chosen = np.array([categories.index(wanted)])
    else:
        raise BadInput(f"No second stay in {path.name} has {wanted}. Give another diabetes-130.outcome.")

    targets = [categories[index] for index in chosen]
    codes = [sorted({target, *(c for c in histories.codes if _category(c) == target)}) for target in targets]
    eligible = np.full(len(first), True) if outcome == "next" else ~before[:, chosen[0]]
    asked = f"which of {len(targets)} diagnoses are new"
    if outcome != "next":
        asked = f"a new diagnosis of {harness.code_name(wanted) or 'the category'} ({wanted})"
    attrition = [
        Attrition("only one stay", int((number == 0).sum()) - len(first)),
        Attrition("had the outcome at the first stay", int((~eligible).sum())),
    ]
    return Cohort(
        Labelled(histories, new[:, chosen], ~before[:, chosen], targets, codes),
        first.index.to_numpy(str),
        attrition=[step for step in attrition if step.patients],
        notes=[NOTE],
        question=Question(
            "The next hospital stay in diabetes", asked, "at the second stay", PEOPLE, "the first stay"
        ),
    )[eligible]


def _read_stays(path: Path, *more: str) -> "pd.DataFrame":
    """In order, each once."""
    stays = harness.read_table(
        path, ["encounter_id", "patient_nbr", "gender", "age", *DIAGNOSES, *DRUGS, *more]
    )
    for column in ("encounter_id", "patient_nbr"):
        if not stays[column].fillna("").str.fullmatch(r"\d{1,18}").all():
            raise BadInput(f"Every {column} in {path.name} must be a whole number. Give the original file.")
    return stays.astype({"encounter_id": "int64"}).drop_duplicates("encounter_id").sort_values("encounter_id")


def _histories(stays: "pd.DataFrame", numbers: Sequence[str] = ()) -> Histories:
    cells = stays[DIAGNOSES].fillna("?").to_numpy(str)
    row, column = np.nonzero(cells != "?")
    values, diagnosis = np.unique(cells[row, column], return_inverse=True)
    taker, drug = np.nonzero(stays[list(DRUGS)].isin(["Steady", "Up", "Down"]).to_numpy())
    amounts = stays[list(numbers)].astype(float).to_numpy()
    owner, number = np.nonzero(np.isfinite(amounts))
    return Histories.from_events(
        [*map(_icd9, values.tolist()), *DRUGS.values(), *(f"attr:{name}" for name in numbers)],
        np.concatenate([row, taker, owner]),
        np.concatenate([diagnosis, len(values) + drug, len(values) + len(DRUGS) + number]),
        np.zeros(len(row) + len(taker) + len(owner)),
        1,
        stays["age"].map(AGES).to_numpy(float),
        stays["gender"].map({"Female": 0, "Male": 1}).fillna(-1).to_numpy(int),
        np.append(np.full(len(row) + len(taker), np.nan), amounts[owner, number]),
    )


def _icd9(value: str) -> str:
    """The file has lost its leading zeros: 38 is 038."""
    return harness.normalise_code(f"icd9:{value.zfill(3)}")


def _category(code: str) -> str:
    return harness.roll_up(code, "category")


def _has(histories: Histories, categories: list[str]) -> np.ndarray:
    """Patients x categories."""
    position = {category: index for index, category in enumerate(categories)}
    column = np.array([position.get(_category(code), -1) for code in histories.codes], int)
    has = np.zeros((len(histories), len(categories) + 1), bool)  # the last column takes the rest
    has[histories.row, column[histories.code]] = True
    return has[:, :-1]


DATASET = Dataset("diabetes-130", load)
