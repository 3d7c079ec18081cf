"""What every recipe works with: the user's choices, and the public API with those filled in."""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..api.comparison import Comparison, run
from ..api.datasets import Source, load, name_of
from ..api.explaining import Explanation, explain
from ..core.cohort import Cohort, Sampling
from ..core.errors import BadInput
from ..engine.registry import load_registry
from ..report.reproduction import Section

Json = dict[str, Any]
Rows = NDArray[np.intp]
Variants = Mapping[str, tuple[str, Json]]  # a row's name: its method and parameters

FEWEST = 24  # cases, and controls: enough for two samples in ten folds, with no small count to publish
SMALL_NETWORK = {"filters": 4, "units": 16, "epochs": 2, "max_codes": 64}  # one shape, compiled once


@dataclass(frozen=True)
class Paper:
    title: str
    dataset: str  # the simulated one, used unless the user names another
    methods: Sequence[str]
    recipe: Callable[["Bench"], Iterable[Section]]
    quick: Mapping[str, Json] = field(default_factory=dict)  # methods' parameters in a quick run


@dataclass
class Bench:
    paper: Paper
    source: Source
    settings: Mapping[str, Json]  # for each of the paper's methods, and the dataset
    quick: bool
    seed: int
    jobs: int | None
    cache: bool
    scratch: Path  # private, and removed at the end
    simulated: bool = True
    failures: dict[str, str] = field(default_factory=dict)

    def cohort(self, **sizes: float) -> Cohort:
        """`sizes` apply to the paper's own simulated dataset."""
        name = name_of(self.source)
        parameters = (sizes if self.source == self.paper.dataset else {}) | self.settings[name]
        cohort = load(load_registry(), self.source, self.seed, parameters)
        self.simulated = cohort.simulated
        return cohort

    def case_control(self, **sizes: float) -> tuple[Cohort, Rows, Rows]:
        """The cohort, to be sampled on its outcome, with the rows of its cases and controls in random order."""
        cohort, name = self.cohort(**sizes), name_of(self.source)
        data = cohort.labelled
        if len(data.targets) > 1:
            raise BadInput(f"{name} has several targets, and this paper has one. Give another --dataset.")
        rows = np.random.default_rng(self.seed).permutation(np.argsort(cohort.patient))
        rows = rows[data.at_risk[rows, 0]]
        cases, controls = rows[data.labels[rows, 0]], rows[~data.labels[rows, 0]]
        if min(len(cases), len(controls)) < FEWEST:
            raise BadInput(
                f"{name} needs at least {FEWEST} cases and {FEWEST} controls. Give a larger --dataset."
            )
        return replace(cohort, sampling=Sampling(on_outcome=True)), cases, controls

    def set(self, method: str, **parameters: Any) -> Json:
        """The `set` of a call: the user's values for a method, under those that an experiment varies."""
        return {f"{method}.{key}": value for key, value in (self.settings[method] | parameters).items()}

    def run(
        self, methods: Sequence[str] | Variants, cohorts: Mapping[str, Cohort], **options: Any
    ) -> Comparison:
        registry = load_registry()
        variants = methods if isinstance(methods, Mapping) else {name: (name, {}) for name in methods}
        comparison = run(
            [
                row if row == name else replace(registry.method(name), name=row)
                for row, (name, _) in variants.items()
            ],
            cohorts,
            set={
                f"{row}.{key}": value
                for row, (name, parameters) in variants.items()
                for key, value in (self.settings[name] | parameters).items()
            },
            seed=self.seed,
            jobs=self.jobs,
            cache=self.cache,
            out=tempfile.mkdtemp(dir=self.scratch),
            report=False,
            **options,
        )
        for results in results_of(comparison).values():
            self.failures |= {name: one["error"] for name, one in results.items() if one["status"] != "ok"}
        return comparison

    def explain(self, method: str, cohort: Cohort, top: int) -> Explanation:
        out = tempfile.mkdtemp(dir=self.scratch)
        return explain(method, cohort, set=self.set(method), seed=self.seed, out=out, top=top)


def results_of(comparison: Comparison) -> dict[str, dict[str, Json]]:
    """Each method's part of the summary, by dataset and name, best first."""
    return {
        one["name"]: {row["name"]: row for row in one["methods"]} for one in comparison.summary["datasets"]
    }


def held_out(comparison: Comparison, name: str, cohort: Cohort) -> NDArray[np.bool_]:
    """Who in this dataset of a holdout run was tested."""
    predictions = comparison.predictions
    return np.isin(cohort.patient, predictions.loc[predictions["dataset"] == name, "patient"].to_numpy(str))
