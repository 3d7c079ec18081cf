"""Whether a cohort shares patients with a model's training data, which the model's file must not give away.

Each patient adds 1 or -1 to one of some counters, both chosen by a hash (a count sketch). Every counter then gets
noise, so much that one patient's presence changes the odds of any sketch by a factor of e at most (differential
privacy with epsilon 1). So it says next to nothing about one patient, but the sum over many gives their overlap.
"""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...core.cohort import Cohort
from ..fingerprints import digest

FEWEST_COUNTERS = 256
STANDARD_ERRORS = 4  # so that one validation in 30,000 is doubted by chance
DOUBT = 2  # standard errors
LEAST_SHARE = 0.01  # different people now and then have the same id, sex and birth


@dataclass(frozen=True, eq=False)
class PatientSketch:
    counters: NDArray[np.int16]
    whole: str  # a digest of all the patients together, for a cohort too small for the counters
    # Unlike them it is exact: whoever knows all the other patients can test for one.

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        hashes = _hashes(cohort)
        size = max(len(hashes), FEWEST_COUNTERS)
        place, sign = _cells(hashes, size)
        histories = cohort.labelled.histories
        secret = digest("noise", hashes, histories.code, histories.days_before)  # no output gives this one
        random = np.random.default_rng(int(secret, 16))
        noise = np.subtract(*random.geometric(1 - np.exp(-1), (2, size)))
        return cls((np.bincount(place, sign, size) + noise).astype(np.int16), digest(hashes))

    def share_in(self, cohort: Cohort) -> float:
        """Roughly, the share of this cohort's patients who are in the sketch. 0 unless it is beyond doubt."""
        hashes = _hashes(cohort)
        if digest(hashes) == self.whole:
            return 1.0
        shared, error = self._shared(hashes)
        share = min(shared / len(hashes), 1.0)
        return share if shared > STANDARD_ERRORS * error and share > LEAST_SHARE else 0.0

    def can_tell(self, cohort: Cohort) -> bool:
        """Whether its patients are surely not mostly in the sketch, which a small cohort leaves open."""
        shared, error = self._shared(hashes := _hashes(cohort))
        return shared + DOUBT * error < len(hashes) / 2

    def _shared(self, hashes: NDArray[np.uint64]) -> tuple[float, float]:
        """An estimate of how many of these are in the sketch, and its standard error."""
        theirs = np.bincount(*_cells(hashes, len(self.counters)), len(self.counters))
        return float(theirs @ self.counters), float(np.linalg.norm(theirs) * self.counters.std())


def _hashes(cohort: Cohort) -> NDArray[np.uint64]:
    """Of each patient's id, sex and day of birth, since two sources may both count their ids from 1."""
    rows = cohort.order[np.diff(cohort.person[cohort.order], prepend=-1) > 0]
    histories = cohort.labelled.histories
    day = 0 if cohort.cutoff is None else cohort.cutoff[rows].astype("M8[D]").astype(float)
    birth = np.rint(day - histories.age[rows].astype(float) * 365.25) + 0.0
    keys = zip(
        np.asarray(cohort.patient)[rows].tolist(), histories.sex[rows].tolist(), birth.tolist(), strict=True
    )
    hashed = (hashlib.blake2b(repr(key).encode(), digest_size=8).digest() for key in keys)
    return np.frombuffer(b"".join(hashed), "<u8")


def _cells(hashes: NDArray[np.uint64], size: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    return ((hashes >> 1) % size).astype(np.int64), (hashes & 1) * 2.0 - 1
