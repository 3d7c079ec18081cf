"""How often a verdict is false, how often a real gain is found, and how often an interval holds the truth.

The truth is a method's expected figure over all samples of the same size, taken as its mean over the runs.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

import harness
from harness import Sampling
from harness.analysis.measurement import Measurer
from harness.analysis.verdicts import versus_reference
from harness.engine.registry import load_registry
from harness.engine.splits import make_splits

from .simulated_comparisons import METRICS, Setting, evaluation_of, sometimes_bad, stopping_early, tuned

COHORT = Sampling()
PLAIN = Setting("Plain", runs=1000)
BAD_FITS = Setting("One fit in five goes badly", learner=sometimes_bad)
SITES = Setting(
    "Ten unequal sites that differ",
    methods=6,
    cases=(0.3,),
    sampling=COHORT,
    protocol="leave-one-out",
    sites=tuple(1 / np.arange(1, 11)),
    site_spread=0.25,
)
SETTINGS = [
    PLAIN,
    Setting("Methods share 90 % of their noise", shared=0.9),
    Setting("100 features", features=100),
    Setting("5 % cases", cases=(0.05,), rankings=("auroc", "auprc")),
    Setting("200 patients, 10 cases", patients=200, cases=(0.05,)),
    Setting("200 patients, 20 cases, AUROC 0.92", patients=200, cases=(0.1,), auroc=0.92),
    BAD_FITS,
    Setting("No signal", auroc=0.5),
    Setting("Early stopping", learner=stopping_early),
    Setting("Tuning", learner=tuned),
    Setting("Tuning, no signal", learner=tuned, auroc=0.5),
    Setting("A fifth of the training rows", train_fraction=0.2),
    Setting("Matched sets of five", cases=(0.2,), unit=5, sampling=Sampling(True, matched=True)),
    Setting("Four rows a patient", unit=4, sampling=COHORT),
    Setting("Three repeats", repeats=3, runs=200),
    Setting("Three repeats, no signal", repeats=3, auroc=0.5, methods=6),
    Setting("Three repeats, bad fits", repeats=3, learner=sometimes_bad, methods=6),
    Setting("Two folds", folds=2),
    Setting("Holdout", protocol="holdout"),
    Setting("Holdout, 40 cases tested", protocol="holdout", cases=(0.2,)),
    Setting("Holdout, 10 cases tested", protocol="holdout", cases=(0.05,)),
    Setting(
        "12 targets",
        methods=6,
        rankings=("recall@5", "auroc"),
        cases=tuple(np.geomspace(0.03, 0.25, 12)),
        sampling=COHORT,
    ),
    Setting(
        "A cohort, 20 % cases", 200, 6, ("auprc", "brier", "sensitivity", "f1"), cases=(0.2,), sampling=COHORT
    ),
    Setting("A cohort, 5 % cases", 300, 6, ("specificity",), cases=(0.05,), sampling=COHORT),
    Setting("12 targets, some rare", 300, 6, cases=tuple(np.geomspace(0.005, 0.2, 12)), sampling=COHORT),
    Setting("Reweighted to 5 %", 300, 6, ("auprc", "brier", "ppv"), sampling=Sampling(True, prevalence=0.05)),
    Setting("Unequal weights", 300, 6, ("auroc", "brier"), cases=(0.3,), sampling=COHORT, weights=0.8),
    SITES,
    replace(SITES, name="Ten unequal sites that are alike", site_spread=0),
    replace(SITES, name="Ten unequal sites that differ much", site_spread=0.5),
    replace(SITES, name="Three equal sites that differ much", sites=(1, 1, 1), site_spread=0.5),
    replace(SITES, name="Four sites, one with 70 %", sites=(7, 1, 1, 1)),
    replace(SITES, name="200 small sites", sites=(1,) * 200),
]
LEARNERS = ["logistic-regression", "naive-bayes", "lightgbm"]
REAL_RUNS, REAL_PATIENTS = 100, 800


class Runs:
    """One setting's runs, as one metric judges them."""

    def __init__(self, measured, ranking):
        self.runs = [
            (
                replace(evaluation, ranking=METRICS[ranking]),
                {name: one[ranking] for name, one in methods.items()},
            )
            for evaluation, methods in measured
        ]
        names = self.runs[0][1]
        self.means = {name: np.mean([one[name].estimate().value for _, one in self.runs]) for name in names}

    def verdicts(self, names, margin=None):
        """In each run, of these methods against the first."""
        for evaluation, measured in self.runs:
            methods = [one for one in evaluation.methods if one.name in names]
            among = replace(evaluation, methods=methods, reference=names[0], margin=margin)
            yield {name: one.verdict for name, one in versus_reference(among, measured).items()}

    def share_with(self, verdicts, names, margin=None):
        return np.mean([bool({*run.values()} & verdicts) for run in self.verdicts(names, margin)])

    def power(self, names):
        return np.mean([run["ahead"] == "better" for run in self.verdicts(names)])

    def coverage(self, truths, less=None):
        """Of each method's interval, or of its difference from the method `less`."""
        held = []
        for _, measured in self.runs:
            for name, truth in truths.items():
                low, high = (measured[name] - measured[less] if less else measured[name]).estimate().ci
                held.append(low <= truth <= high)
        return np.mean(held)


def measured_runs(evaluation_for, runs):
    for seed in range(runs):
        evaluation = evaluation_for(seed)
        measurer = Measurer(evaluation, seed)
        yield evaluation, {method.name: measurer.measure(method) for method in evaluation.methods}


def within_chance(share, nominal, runs):
    """A test whose true rate is the nominal one passes 199 times in 200."""
    return share <= binom.ppf(0.995, runs, nominal) / runs


@pytest.fixture
def show(capsys):
    def row(*cells):
        with capsys.disabled():
            print(
                "\n|",
                " | ".join(f"{100 * one:.1f}" if isinstance(one, float) else str(one) for one in cells),
                "|",
            )

    return row


@pytest.mark.parametrize("setting", SETTINGS, ids=lambda setting: setting.name)
def test_simulated_methods(setting, show):
    measured, equal = list(measured_runs(setting, setting.runs)), list(map(str, range(setting.methods)))
    errors = []
    for ranking in setting.rankings:
        runs = Runs(measured, ranking)
        truth = np.mean([runs.means[name] for name in equal])
        gap = truth - runs.means["ahead"]
        false = [runs.share_with({"better", "worse"}, names) for names in (equal[:2], equal)]
        power = [runs.power(names) for names in (["0", "ahead"], [*equal[:-1], "ahead"])]
        no_worse = runs.share_with({"better", "no worse"}, ["ahead", *equal[1:]], margin=abs(gap))
        covered = (
            runs.coverage(dict.fromkeys(equal, truth)),
            runs.coverage(dict.fromkeys(equal, gap), "ahead"),
        )
        show(setting.name, ranking, setting.methods, setting.runs, *false, *power, no_worse, *covered)
        errors += [(false[0], 0.05), (false[1], 0.05), (no_worse, 0.025), (1 - covered[1], 0.05)]
        # A third of such runs meet no bad fit, so nothing in them shows how low the method's mean is.
        errors.append((1 - covered[0], 0.08 if setting is BAD_FITS else 0.05))
        if setting is PLAIN:
            assert power[0] >= 0.78
            assert power[1] >= 0.40
    assert [error for error in errors if not within_chance(*error, setting.runs)] == []


@pytest.mark.parametrize("labels", ["true", "shuffled"])
def test_built_in_methods_on_samples_of_real_patients(labels, show):
    path = Path(os.environ.get("HARNESS_PUBLIC_DATA", ""), "diabetes-130")
    if not path.is_dir():
        pytest.skip("needs diabetes-130 in HARNESS_PUBLIC_DATA")
    everybody, registry = harness.load_dataset("diabetes-130", path=path, outcome="428"), load_registry()
    rankings = ("auroc", "auprc", "brier")

    def scores(name, data, split, seed):
        model = registry.method(name).build(seed)
        model.fit(data[split.train], data[split.tuning])
        return [model.predict(data.histories[rows]) for rows in (split.test, split.tuning)]

    def sample(seed):
        random = np.random.default_rng(seed)
        cohort = everybody[random.choice(len(everybody), REAL_PATIENTS, replace=False)]
        if labels == "shuffled":
            shuffled = everybody.labelled.labels[random.choice(len(everybody), REAL_PATIENTS)]
            cohort = replace(cohort, labelled=replace(cohort.labelled, labels=shuffled))
        splits = make_splits("sample", cohort, seed=seed)
        found = {name: [scores(name, cohort.labelled, split, seed) for split in splits] for name in LEARNERS}
        return evaluation_of(cohort, splits, found, rankings)

    measured, errors = list(measured_runs(sample, REAL_RUNS)), []
    for ranking in rankings:
        runs = Runs(measured, ranking)
        gaps = {name: runs.means[name] - runs.means[LEARNERS[0]] for name in LEARNERS[1:]}
        covered = runs.coverage(runs.means), runs.coverage(gaps, LEARNERS[0])
        false = [runs.share_with({"better", "worse"}, LEARNERS)] if labels == "shuffled" else []
        show(f"diabetes-130, {labels} labels", ranking, len(LEARNERS), REAL_RUNS, *(false or [""]), *covered)
        errors += [*false, *(1 - one for one in covered)]
    assert [error for error in errors if not within_chance(error, 0.05, REAL_RUNS)] == []
