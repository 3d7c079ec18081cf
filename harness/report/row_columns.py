"""What tells a patient's rows apart in an exported file, and their strata. Patient data."""

from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..core.cohort import Cohort
from ..engine.protocols import has_times
from .parquet import coded_text


class RowColumns:
    """The same columns, of the same types, for every cohort of a file."""

    def __init__(self, cohorts: Iterable[Cohort]) -> None:
        cohorts = list(dict.fromkeys(cohorts))
        self._time = np.dtype("M8[us]" if any(map(has_times, cohorts)) else "M8[D]")
        self._strata = sorted({name for cohort in cohorts for name in cohort.strata})

    def identity(
        self, cohort: Cohort, rows: NDArray[np.integer], line: NDArray[np.integer]
    ) -> dict[str, object]:
        """`line` has, for each line of the file, its place in `rows`."""
        cutoff = np.full(len(rows), "NaT", self._time) if cohort.cutoff is None else cohort.cutoff[rows]
        return {
            "patient": coded_text(line, np.asarray(cohort.patient)[rows]),
            "cutoff": pa.array(cutoff.astype(self._time)[line], from_pandas=True),
        }

    def strata(
        self, cohort: Cohort, rows: NDArray[np.integer], line: NDArray[np.integer], taken: Collection[str]
    ) -> dict[str, object]:
        """Empty where unknown. A name that the file has `taken` gets a prefix."""
        return {
            f"stratum:{name}" if name.lower() in taken else name: coded_text(line, cohort.strata[name][rows])
            if name in cohort.strata
            else coded_text(0 * line, [""])
            for name in self._strata
        }
