"""What a model's training records were like, so that it notices records that it would misread."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...core.errors import BadInput
from ...core.histories import Histories
from ...core.kinds import kind_of
from ...core.lists import first_few
from ...features.vocabulary import by_code, count_matrix

log = logging.getLogger(__name__)

COMMON = 0.1  # of the rows
ENOUGH = 20  # rows with a code, so that neither its absence nor its values are down to chance


@dataclass(frozen=True)
class Usual:
    shares: Mapping[str, float] = field(default_factory=dict)  # of the rows, for each common code
    ranges: Mapping[str, Sequence[float]] = field(default_factory=dict)  # the middle 98 % of a test's values

    @classmethod
    def of(cls, histories: Histories) -> Self:
        shares = np.bincount(count_matrix(histories).indices, minlength=len(histories.codes)) / len(histories)
        return cls(
            {
                histories.codes[code]: round(float(shares[code]), 2)
                for code in np.flatnonzero(shares >= COMMON).tolist()
            },
            {
                code: np.quantile(values, [0.01, 0.99]).tolist()
                for code, values, rows in _tests(histories)
                if rows >= ENOUGH
            },
        )

    def warn_of_absent_codes(self, name: str, histories: Histories) -> None:
        """Of histories that are spelt as in training."""
        held = set(histories.codes)
        absent = [
            code
            for code, share in self.shares.items()
            if code not in held and share * len(histories) >= ENOUGH
        ]
        if absent:
            absent.sort(key=self.shares.__getitem__, reverse=True)
            log.warning("%s has no record of %s, which the training data often had", name, first_few(absent))

    def require_same_units(
        self, name: str, histories: Histories, respell: Callable[[str], str], known: Sequence[str]
    ) -> None:
        """A value in another unit counts as missing, or as extreme if no unit tells it apart. A few may."""
        units: dict[str, list[str]] = {}
        for code in known:
            units.setdefault(_test(code), []).append(code)
        misread, counts = {}, {}
        for code, values, rows in _tests(histories):
            if not (trained := units.get(_test(own := respell(code)))):
                continue
            counts[code], middle = len(values), np.median(values)
            low, high = self.ranges.get(own, (-np.inf, np.inf))
            if own not in trained:
                misread[code] = f"{code} (training had {' and '.join(trained)})"
            elif rows >= ENOUGH and not low <= middle <= high:
                misread[code] = f"{code} (around {middle:.3g}, where training had {low:.3g} to {high:.3g})"
        listed = first_few([misread[code] for code in sorted(misread, key=counts.__getitem__, reverse=True)])
        if sum(map(counts.__getitem__, misread)) > sum(counts.values()) / 2:
            raise BadInput(
                f"Most values in {name} are not in the units of the training data: {listed}. "
                "Nothing is converted, so give them in those units, and with the same unit column."
            )
        if misread:
            log.warning("%s has values that are not in the units of the training data: %s", name, listed)


def _tests(histories: Histories) -> Iterator[tuple[str, NDArray[np.float32], int]]:
    """Each measurement's values, and the number of rows that have one."""
    if not histories.has_values:
        return
    measured = histories.where(~np.isnan(histories.value))
    values = by_code(measured, measured.value)
    for code, (start, stop) in zip(measured.codes, pairwise(values.indptr), strict=True):
        if stop > start and kind_of(code) == "measurement":
            yield code, values.data[start:stop], len(np.unique(values.indices[start:stop]))


def _test(code: str) -> str:
    return code.partition("//")[0]
