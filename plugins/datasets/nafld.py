"""Real adults of Olmsted County, Minnesota: those with non-alcoholic fatty liver disease, and matched others.

Allen et al., Hepatology 67:1726-1736, 2018; from the R package `survival`. Times are days from each person's entry.
"""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import harness
from harness import BadInput, Cohort, Dataset, Question

if TYPE_CHECKING:
    import pandas as pd

URL = "https://raw.githubusercontent.com/therneau/survival/a2533a920092db6fd9f8b03fabd13177e47c9769/data/nafld.rda"
SHA256 = "2d1be17cedd442e5dc19dce92b123292fa3deb64f7265dccfb25edf77527414b"
ADVICE = f"Download {URL} and give it as nafld.path."
HORIZON = 1826
NAMES = {
    "afib": "atrial fibrillation",
    "ang/isc": "angina or ischaemia",
    "htn": "hypertension",
    "MI": "myocardial infarction",
    "nafld": "non-alcoholic fatty liver disease",
}
Outcome = Literal[
    "heart failure",
    "diabetes",
    "afib",
    "ang/isc",
    "cardiac arrest",
    "dyslipidemia",
    "htn",
    "MI",
    "nafld",
    "stroke",
    "death",
]


def load(seed: int, path: Path | None = None, outcome: Outcome = "heart failure") -> Cohort:
    """Real: a new diagnosis or death within five years, from diagnoses, measurements and body mass index."""
    people, tests, diagnoses = _read(path or _download())
    people = people.assign(
        birth=_date(-people["age"] * 365.25),
        end=_date(people["futime"]),
        sex=people["male"].map({0: "F", 1: "M"}),
    )
    people["death"] = people["end"].where(people["status"] == 1)
    diagnoses = diagnoses.assign(
        date=_date(diagnoses["days"]), name=diagnoses["event"].astype(str).replace(NAMES)
    )
    dated = {"patient": "id", "date": "date"}
    cohort = harness.cohort(
        {
            "source": {
                "shifted_dates": True,
                "patients": {
                    "frame": people.assign(start=people["birth"]),
                    "patient": "id",
                    "attributes": ["bmi"],
                }
                | {column: column for column in ("birth", "sex", "start", "end", "death")},
                "events": [
                    dated | {"frame": diagnoses, "code": "event", "system": "diagnosis", "name": "name"},
                    dated
                    | {
                        "frame": tests.assign(date=_date(tests["days"])),
                        "code": "test",
                        "system": "lab",
                        "value": "value",
                    },
                ],
            },
            "outcome": {"codes": ["event:death" if outcome == "death" else f"diagnosis:{outcome}"]},
            "design": {
                "kind": "given",
                "frame": people[["id"]].set_axis(["patient"], axis=1).assign(cutoff=_date(0)),
                "horizon_days": HORIZON,
                "min_events": 0,
            },
        }
    )
    name = NAMES.get(outcome, outcome)
    question = Question(
        f"{name.capitalize()} within five years, in Olmsted County",
        name if outcome == "death" else f"a first diagnosis of {name}",
        f"within {HORIZON:,} days",
        "adults with non-alcoholic fatty liver disease, and others of their age and sex",
        "entry to the study",
    )
    return replace(cohort, question=question)


def _date(days: Any) -> Any:
    """On an invented calendar."""
    import numpy as np
    import pandas as pd

    return pd.Timestamp("2000-01-01") + pd.to_timedelta(np.round(days), unit="D")


def _download() -> Path:
    import pooch

    try:
        return Path(pooch.retrieve(URL, SHA256, "nafld.rda", pooch.os_cache("harness-datasets")))
    except (OSError, ValueError) as error:  # the latter for another hash
        raise BadInput(f"nafld.rda could not be fetched whole ({type(error).__name__}). {ADVICE}") from error


def _read(path: Path) -> "list[pd.DataFrame]":
    import rdata

    if not path.is_file():
        raise BadInput(f"There is no file {path}. {ADVICE}")
    try:
        with warnings.catch_warnings(action="ignore"):  # of the text's encoding, which is ASCII
            tables = rdata.read_rda(path)
        return [tables[f"nafld{number}"] for number in (1, 2, 3)]
    except Exception as error:  # rdata and its decompressors each have several ways to say it
        raise BadInput(f"{path.name} is not the nafld.rda of the R package survival. {ADVICE}") from error


DATASET = Dataset("nafld", load)
