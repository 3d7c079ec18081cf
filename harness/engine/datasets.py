"""From what a user names to a cohort: a registered dataset, a study or a Cohort."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.cohort import Cohort
from ..core.errors import BadInput
from ..core.histories import Histories
from ..core.validation import valid_cohort
from ..results.experiment import is_study_file
from .parameters import checked
from .plugin_errors import calling_plugin
from .registry import Registry

log = logging.getLogger(__name__)

DatasetSpec = str | Path | Cohort | Mapping[str, Any]  # the last is a study, as a dict


def name_of(spec: DatasetSpec) -> str:
    if isinstance(spec, Cohort):
        return "cohort"
    if isinstance(spec, Mapping):
        return "study"
    return Path(spec).stem if is_study(spec) else str(spec)


def is_study(spec: DatasetSpec) -> bool:
    return isinstance(spec, Path | Mapping) or (isinstance(spec, str) and is_study_file(spec))


def checked_spec(registry: Registry, spec: Any) -> DatasetSpec:
    if not isinstance(spec, str | Path | Cohort | Mapping):
        raise BadInput(f"A dataset is a name, a study or a Cohort, not a {type(spec).__name__}.")
    if isinstance(spec, str) and not is_study(spec):
        if spec not in registry.entries["dataset"] and os.path.exists(spec):  # noqa: PTH110  (Path fails on a long text)
            raise BadInput(
                f"{spec} is not a study file. Describe your records in a .toml file and give that."
            )
        registry.dataset(spec)
    return spec


def load_cohort(registry: Registry, spec: DatasetSpec, seed: int, parameters: Mapping[str, Any]) -> Cohort:
    name = name_of(spec)
    log.info("Loading %s", name)
    if isinstance(spec, Cohort):
        if parameters:
            raise BadInput(f"A Cohort has no parameters to set: {', '.join(parameters)}.")
        cohort = spec
    elif is_study(spec):
        from ..cohorts.designs import build_cohort  # DuckDB is slow to import
        from ..cohorts.study import read_study

        cohort = build_cohort(read_study(spec, parameters), seed)
    else:
        dataset = registry.dataset(name)
        values = checked(name, dataset.load, parameters)
        with calling_plugin(f"The dataset {name} will not load"):
            cohort = dataset.load(seed, **values)
    cohort = valid_cohort(cohort, name)
    if cohort.patients == len(cohort):
        return cohort
    return replace(cohort, labelled=replace(cohort.labelled, groups=cohort.person))


def warn_of_unseen_codes(name: str, histories: Histories, seen: Sequence[str]) -> None:
    known = np.isin(histories.codes, seen)[histories.code]
    if len(known) and known.mean() < 0.5:
        log.warning(
            "%s shares few codes with the training data: %.0f%% of its events have one",
            name,
            100 * known.mean(),
        )
