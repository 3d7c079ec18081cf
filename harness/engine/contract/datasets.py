"""What every dataset must do."""

from functools import cached_property
from typing import Any

import numpy as np

from ...core.cohort import Cohort
from ...core.plugins import Dataset
from ...core.validation import valid_cohort
from ..fingerprints import data_digest, digest
from ..splits import make_splits
from .rules import Broken, Skipped

SEED = 7


class DatasetRules:
    def __init__(self, dataset: Dataset, parameters: dict[str, Any]) -> None:
        self._dataset, self._parameters = dataset, parameters

    def cohort(self) -> None:
        """returns a valid cohort, with nothing after the cut-off"""
        histories = self._cohort.labelled.histories
        if ((np.diff(histories.days_before) > 0) & (np.diff(histories.row) == 0)).any():
            raise Broken("a patient's events must come oldest first; see Histories.from_events")

    def seed(self) -> None:
        """gives the same cohort for the same seed"""
        first, second = (
            digest(data_digest(one.labelled), list(one.patient)) for one in (self._cohort, self._load())
        )
        if first != second:
            raise Broken(
                "two loads with the same seed gave different cohorts; take all randomness from load's seed"
            )

    def splits(self) -> None:
        """has enough cases and controls for five folds"""
        make_splits(self._dataset.name, self._cohort)

    def outcome(self) -> None:
        """keeps the outcome out of the histories of patients at risk"""
        if (self._cohort.study or {}).get("outcome", {}).get("recurrent"):
            raise Skipped("its outcome is recurrent")
        data = self._cohort.labelled
        for target, codes in enumerate(data.target_codes):
            holders = data.histories.row[np.isin(data.histories.codes, codes)[data.histories.code]]
            if data.at_risk[holders, target].any():
                raise Broken(
                    f"a patient at risk of {data.targets[target]} already has one of its target_codes"
                )

    @cached_property
    def _cohort(self) -> Cohort:
        return self._load()

    def _load(self) -> Cohort:
        return valid_cohort(self._dataset.load(SEED, **self._parameters), self._dataset.name)
