"""From what a user names to a cohort: a registered dataset, a study file or a Cohort."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..core.cohort import Cohort
from ..core.errors import BadInput
from ..core.histories import Histories
from ..core.validation import valid_cohort
from ..engine.guests import guest
from ..engine.parameters import checked
from ..engine.registry import Registry, load_registry

log = logging.getLogger(__name__)

Source = str | Path | Cohort
Sources = Source | Iterable[Source] | Mapping[str, Source]


def load_dataset(dataset: str | Path, seed: int = 0, **parameters: Any) -> Cohort:
    """A registered dataset with its parameters, or a study file with other values for its [design]."""
    return load(load_registry(), dataset, seed, parameters)


def comma_separated(items: Any) -> list[Any]:
    if isinstance(items, str) and not os.path.isfile(items):  # noqa: PTH113  (Path fails on a long list)
        return [item.strip() for item in items.split(",") if item.strip()]
    return list(items) if isinstance(items, list | tuple | set) else [items]


def name_of(source: Source) -> str:
    if isinstance(source, Cohort):
        return "cohort"
    return Path(source).stem if is_study(source) else str(source)


def is_study(source: Source) -> bool:
    return isinstance(source, Path) or (isinstance(source, str) and source.lower().endswith(".toml"))


def named_sources(registry: Registry, sources: Sources) -> dict[str, Source]:
    pairs = (
        sources.items()
        if isinstance(sources, Mapping)
        else [(name_of(one), one) for one in comma_separated(sources)]
    )
    named: dict[str, Source] = {}
    for name, source in pairs:
        if isinstance(source, str) and not is_study(source):
            if source not in registry.entries["dataset"] and Path(source).exists():
                raise BadInput(
                    f"{source} is not a study file. Describe your records in a .toml file and give that."
                )
            registry.dataset(source)
        if named.setdefault(name, source) is not source and named[name] != source:
            raise BadInput(f'Two datasets are named "{name}". Rename one: a study is named by its file.')
    if not named:
        raise BadInput("No dataset is named. Give --dataset ra-synthetic, or a study file; see harness list.")
    return named


def load(registry: Registry, source: Source, seed: int, parameters: Mapping[str, Any]) -> Cohort:
    name = name_of(source)
    log.info("Loading %s", name)
    if isinstance(source, Cohort):
        if parameters:
            raise BadInput(f"A Cohort has no parameters to set: {', '.join(parameters)}.")
        cohort = source
    elif is_study(source):
        from ..cohorts.designs import build_cohort  # DuckDB and pydantic are slow to import
        from ..cohorts.study import read_study

        cohort = build_cohort(read_study(Path(source), parameters), seed)
    else:
        dataset = registry.dataset(name)
        values = checked(name, dataset.load, parameters)
        with guest(f"The dataset {name} will not load"):
            cohort = dataset.load(seed, **values)
    return valid_cohort(cohort, name)


def warn_of_unseen_codes(name: str, histories: Histories, seen: Sequence[str]) -> None:
    known = np.isin(histories.codes, seen)[histories.code]
    if len(known) and known.mean() < 0.5:
        log.warning(
            "%s shares few codes with the training data: %.0f%% of its events have one",
            name,
            100 * known.mean(),
        )
