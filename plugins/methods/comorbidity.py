"""The Charlson and Elixhauser comorbidity indices, with the code lists of Quan et al. (2005).

The lists and the weights are pycomorb's. Its tables are read as files, since importing it loads Polars.
docs/methods.md says how codes cut to three characters count.
"""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from harness import (
    Column,
    Description,
    FitReport,
    Histories,
    Labelled,
    Method,
    Model,
    State,
    code_name,
    log_odds,
)

SYSTEMS = ("icd9", "icd10")
MILDER = {  # where a patient has both, only the severe form counts
    "Diabetes with chronic complication": "Diabetes without chronic complication",
    "Moderate or severe liver disease": "Mild liver disease",
    "Metastatic solid tumor": "Any malignancy",
    "Diabetes complicated": "Diabetes uncomplicated",
    "Hypertension complicated": "Hypertension uncomplicated",
    "Metastatic cancer": "Solid tumor without metastasis",
}


def charlson(seed: int, weights: Literal["charlson", "quan"] = "charlson", age: bool = False) -> Model:
    """The Charlson comorbidity index: published points for 17 conditions."""
    return Index(published_conditions("CHARLSON", weights), age)


def elixhauser(seed: int, weights: Literal["van-walraven", "swiss"] = "van-walraven") -> Model:
    """The Elixhauser comorbidity index: published points for 31 conditions."""
    return Index(published_conditions("ELIXHAUSER", weights.replace("-", "_")))


@dataclass(frozen=True)
class Condition:
    points: int
    prefixes: tuple[str, ...]  # without dots: "icd10:I252"


def published_conditions(index: str, weights: str) -> dict[str, Condition]:
    def table(name: str) -> dict[str, dict[str, str]]:
        file = Path(str(distribution("pycomorb").locate_file(f"pycomorb/common/{index}_{name}.csv")))
        rows = csv.DictReader(file.read_text("utf-8").splitlines())
        return {row["category"].partition(", including")[0]: row for row in rows if row["category"] != "Age"}

    points = table("WEIGHTS")
    return {
        name: Condition(
            int(points[name][f"{weights}_weights"]),
            tuple(f"{system}:{code}" for system in SYSTEMS for code in row[f"{system}_codes"].split("|")),
        )
        for name, row in table("QUAN").items()
    }


@dataclass
class Index:
    conditions: Mapping[str, Condition]
    age: bool = False  # a point for each decade from 50, up to 4
    shift: NDArray[np.float64] = field(default_factory=lambda: np.zeros(1))  # orders a patient's targets

    def fit(self, train: Labelled, tuning: Labelled) -> FitReport:
        prior = log_odds(train.prevalence)
        self.shift = prior - prior.mean()
        table = {
            "condition": list(self.conditions),
            "points": [condition.points for condition in self.conditions.values()],
            "patients": self._present(train.histories).sum(axis=0),
        }
        return FitReport(self._notes(train.histories), {"conditions": table})

    def predict(self, histories: Histories) -> NDArray[np.float64]:
        points = self._present(histories) @ np.array([one.points for one in self.conditions.values()])
        if self.age:
            points = points + np.clip(np.nan_to_num(histories.age) // 10 - 4, 0, 4)
        return points[:, np.newaxis] + self.shift

    def describe(self) -> list[Description]:
        terms = [(Column(name, "1 if recorded"), one.points) for name, one in self.conditions.items()]
        terms += [(Column("age", "0 below 50, and 1 more for each decade, up to 4", missing=0), 1)] * self.age
        note = "The conditions are Quan et al.'s (2005). Of a mild and a severe form, only the severe one counts."
        return [Description(shift, terms, note=note) for shift in self.shift]

    def state(self) -> State:
        return {"shift": self.shift}

    def restore(self, state: State) -> None:
        self.shift = state["shift"]

    def _present(self, histories: Histories) -> NDArray[np.bool_]:
        """Patients x conditions."""
        names = list(self.conditions)
        shown = np.array([[name in found for name in names] for found in map(self._shown, histories.codes)])
        events = sparse.csr_array(
            (np.ones(len(histories.code), bool), histories.code, histories.indptr),
            shape=(len(histories), len(histories.codes)),
        )
        present = (events @ sparse.csr_array(shown.reshape(-1, len(names)), dtype=bool)).toarray()
        for severe in MILDER.keys() & names:
            present[:, names.index(MILDER[severe])] &= ~present[:, names.index(severe)]
        return present

    def _shown(self, code: str) -> set[str]:
        """A category alone also shows what most of its subcategories do, in its milder form."""
        found = self._listed(code)
        if self._lacks_detail(code):
            votes = [{MILDER.get(name, name) for name in self._listed(one)} for one in _subcategories(code)]
            found |= {name for name in self.conditions if 2 * sum(name in one for one in votes) > len(votes)}
        return found

    def _listed(self, code: str) -> set[str]:
        code = code.replace(".", "")
        return {name for name, condition in self.conditions.items() if code.startswith(condition.prefixes)}

    def _lacks_detail(self, code: str) -> bool:
        """Whether it is a bare category, of which the lists name a part."""
        if "." in code or not _is_icd(code):
            return False
        prefixes = (prefix for condition in self.conditions.values() for prefix in condition.prefixes)
        return any(prefix != code and prefix.startswith(code) for prefix in prefixes)

    def _notes(self, histories: Histories) -> list[str]:
        codes = [histories.codes[index] for index in np.unique(histories.code)]
        if not any(map(_is_icd, codes)):
            scores = "only age counts" if self.age else "every patient gets the same score"
            return [f"found no ICD-9 or ICD-10 diagnosis, so {scores}"]
        if any(map(self._lacks_detail, codes)):
            return ["some codes have only three characters, so the index is approximate"]
        return []


def _is_icd(code: str) -> bool:
    return code.partition(":")[0] in SYSTEMS


def _subcategories(category: str) -> list[str]:
    """Those of the American edition, in which only full codes have names; all ten if it has none."""
    endings = ["", *"0123456789", "10", "11", "10A"]
    every = [f"{category}.{digit}" for digit in range(10)]
    return [one for one in every if any(code_name(one + ending, exact=True) for ending in endings)] or every


# Floors, in that their points are fixed: they cannot learn a planted code.
CHARLSON = Method("charlson", charlson, grid={"weights": ["charlson", "quan"]}, floor=True, reusable=True)
ELIXHAUSER = Method(
    "elixhauser", elixhauser, grid={"weights": ["van-walraven", "swiss"]}, floor=True, reusable=True
)
