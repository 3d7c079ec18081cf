"""A dataset from two pandas frames."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from harness import Cohort, Dataset, hookimpl

CODES = ["icd10:I10", "icd10:E11.9", "icd10:J06.9", "icd10:M54.5", "icd10:K21.9", "icd10:R06.0"]


def load(seed: int, patients: Annotated[int, Field(ge=2, le=1_000_000)] = 600) -> Cohort:
    """Simulated: a clinic where breathlessness (R06.0) comes before the outcome."""
    random, cutoff = np.random.default_rng(seed), pd.Timestamp("2021-06-30")
    events = pd.DataFrame(
        {
            "patient": random.integers(patients, size=6 * patients),
            # Some lie after the cut-off; from_frames drops those.
            "date": cutoff + pd.to_timedelta(random.integers(-700, 100, 6 * patients), unit="D"),
            "code": random.choice(CODES, 6 * patients),
        }
    )
    breathless = np.isin(
        range(patients), events.query("code == 'icd10:R06.0' and date <= @cutoff")["patient"]
    )
    people = pd.DataFrame(
        {
            "patient": range(patients),
            "cutoff": cutoff,
            "label": random.random(patients) < np.where(breathless, 0.5, 0.1),
            "age": random.integers(40, 90, patients),
            "sex": random.choice(["F", "M"], patients),
        }
    )
    return Cohort.from_frames(people, events, simulated=True)


@hookimpl
def harness_datasets() -> list[Dataset]:
    return [Dataset("clinic", load)]
