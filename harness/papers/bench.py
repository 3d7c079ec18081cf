"""What every recipe works with: the user's choices, and the public API with those filled in."""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness
from harness import BadInput, Cohort, Comparison, Sampling

from ..report.reproduction import Section
from ..results.explanation import Explained
from ..results.summary import MethodResult

Parameters = dict[str, Any]
Rows = NDArray[np.intp]

FEWEST = 24  # cases, and controls: enough for two samples in ten folds, with no small count to publish
SMALL_NETWORK = {"filters": 4, "units": 16, "epochs": 2, "max_codes": 64}  # one shape, compiled once


@dataclass(frozen=True)
class Paper:
    title: str
    dataset: str  # the simulated one, used unless the user names another
    methods: Sequence[str]
    recipe: Callable[["Bench"], Iterable[Section]]
    quick: Mapping[str, Parameters] = field(default_factory=dict)  # methods' parameters in a quick run


@dataclass
class Bench:
    paper: Paper
    name: str  # of the dataset
    dataset: str | Path | Cohort | Mapping[str, Any]
    settings: Mapping[str, Parameters]  # for each of the paper's methods, and the dataset
    quick: bool
    seed: int
    jobs: int | None
    cache: bool
    scratch: Path  # private, and removed at the end
    simulated: bool = True
    failures: dict[str, str] = field(default_factory=dict)

    def cohort(self, **sizes: float) -> Cohort:
        """`sizes` apply to the paper's own simulated dataset."""
        cohort = self.dataset
        if not isinstance(cohort, Cohort):
            parameters = (sizes if cohort == self.paper.dataset else {}) | self.settings[self.name]
            cohort = harness.load_dataset(cohort, self.seed, **parameters)
        self.simulated = cohort.simulated
        return cohort

    def case_control(self, **sizes: float) -> tuple[Cohort, Rows, Rows]:
        """The cohort, to be sampled on its outcome, with the rows of its cases and controls in random order."""
        cohort, name = self.cohort(**sizes), self.name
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

    def set(self, method: str, **parameters: Any) -> Parameters:
        """The `set` of a call: the user's values for a method, under those that an experiment varies."""
        return {f"{method}.{key}": value for key, value in (self.settings[method] | parameters).items()}

    def run(self, methods: Sequence[str], cohorts: Mapping[str, Cohort], **options: Any) -> Comparison:
        given = {key: value for method in methods for key, value in self.set(method).items()}
        comparison = harness.run(
            methods,
            cohorts,
            set={key: value for key, value in given.items() if key not in options.get("sweep", ())},
            seed=self.seed,
            jobs=self.jobs,
            cache=self.cache,
            out=tempfile.mkdtemp(dir=self.scratch),
            **{"report": False} | options,
        )
        for results in results_of(comparison).values():
            self.failures |= {name: one.error for name, one in results.items() if one.error}
        return comparison

    def explain(self, method: str, cohort: Cohort, top: int) -> Explained:
        out = tempfile.mkdtemp(dir=self.scratch)
        return harness.explain(
            method, cohort, set=self.set(method), seed=self.seed, out=out, top=top
        ).published


def results_of(comparison: Comparison) -> dict[str, dict[str, MethodResult]]:
    """Each method's part of the published summary, by dataset and name, best first."""
    return {
        one.name: {method.name: method for method in one.methods} for one in comparison.published.datasets
    }


def held_out(comparison: Comparison, name: str, cohort: Cohort) -> NDArray[np.bool_]:
    """Who in this dataset of a holdout run was tested."""
    predictions = comparison.predictions
    return np.isin(cohort.patient, predictions.loc[predictions["dataset"] == name, "patient"].to_numpy(str))
