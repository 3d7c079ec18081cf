"""Comparisons whose truth is known. Each method is a linear model on its own noisy view of the same patients.

The splits and the calibration are the harness's own.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit, ndtri

from harness import Cohort, Histories, Labelled, Metric, Sampling
from harness.analysis.calibration import Calibration, calibrated, uncalibrated, weight_of
from harness.analysis.evaluation import Evaluation, Fold, MethodPredictions
from harness.core.plugins import ranking_metric
from harness.engine.splits import make_splits
from harness.results.summary import MethodResult
from harness_plugins.metrics import harness_metrics

GAIN = 0.05  # in AUROC, of the method named "ahead"


def f1(fold):
    return 2 * (fold.labels & fold.decisions).sum() / (fold.labels.sum() + fold.decisions.sum())


METRICS = {metric.name: metric for metric in [*harness_metrics(), Metric("f1", f1)]}


def discriminant(x, y, split, random):
    """The log-odds, if the features are independent with variance 1."""
    rows, labels = x[split.train], y[split.train]
    share = labels.mean(axis=0).clip(1e-3)
    cases, controls = (rows.T @ one / one.sum(axis=0).clip(1) for one in (labels, 1 - labels))
    return x @ (cases - controls) - (cases**2 - controls**2).sum(axis=0) / 2 + logit(share)


def sometimes_bad(x, y, split, random):
    """One fit in five sees only a twentieth of its rows."""
    rows = split.train[: len(split.train) // 20] if random.random() < 0.2 else split.train
    return discriminant(x, y, replace(split, train=rows), random)


def stopping_early(x, y, split, random):
    """Ten epochs of noisy gradient descent, of which the best on the tuning part is kept."""
    centred, weights, epochs = y - y[split.train].mean(), np.zeros((x.shape[1], 1)), []
    for batch in np.array_split(split.train, 10):
        weights = weights + 0.1 * x[batch].T @ (centred[batch] - x[batch] @ weights) / len(batch)
        epochs.append(weights)
    scores = x @ np.hstack(epochs)
    return scores[:, [np.square(scores - centred)[split.tuning].sum(axis=0).argmin()]]


def tuned(x, y, split, random):
    """Of eight candidates, each on three quarters of the features, the best by AUROC on the tuning part."""
    chosen = np.random.default_rng(0).random((x.shape[1], 8)) < 0.75
    scores = x @ (chosen * (x[split.train].T @ (y[split.train] - y[split.train].mean())))
    tuning, labels = scores[split.tuning], y[split.tuning, 0] > 0
    return scores[:, [(tuning[labels, None] > tuning[~labels]).sum(axis=(0, 1)).argmax()]]


@dataclass(frozen=True)
class Setting:
    name: str
    runs: int = 300
    methods: int = 18  # all truly equal; "ahead" is one more
    rankings: tuple[str, ...] = ("auroc",)
    learner: Callable = discriminant
    patients: int = 1000
    features: int = 20
    auroc: float = 0.75  # with unlimited training data
    shared: float = 0.5  # the part of the noise that all methods have in common
    cases: tuple[float, ...] = (0.5,)  # each target's share
    sampling: Sampling = Sampling(on_outcome=True)  # noqa: RUF009
    unit: int = 1  # rows that share half their noise: one case with its controls if matched, else one label
    train_fraction: float = 1
    protocol: str = "kfold"
    folds: int = 5
    repeats: int = 1
    weights: float = 0  # the SD of their logarithm
    sites: tuple[float, ...] = ()  # each one's share of the patients, for leave-one-out
    site_spread: float = 0  # the SD, among sites, of the factor on each method's signal

    def __call__(self, seed):
        random = np.random.default_rng(seed)
        cohort = self._cohort(random)
        splits = [
            replace(split, train=split.train[: round(self.train_fraction * len(split.train))])
            for split in make_splits(
                self.name, cohort, self.protocol, self.folds, self.repeats, seed, by=self._by
            )
        ]
        y, common = cohort.labelled.labels.astype(float), self._noise(random)
        directions = np.linalg.qr(random.normal(size=(self.features, y.shape[1])))[0].T
        directions = np.abs(directions) if y.shape[1] == 1 else directions
        scores = {}
        for name in [*map(str, range(self.methods)), "ahead"]:
            signal = np.sqrt(2) * ndtri(self.auroc + GAIN * (name == "ahead")) * (y - self.cases) @ directions
            if self.sites:
                signal *= random.normal(1, self.site_spread, len(self.sites))[
                    cohort.strata["site"].astype(int), None
                ]
            x = signal + np.sqrt(self.shared) * common + np.sqrt(1 - self.shared) * self._noise(random)
            everybody = [self.learner(x, y, split, random) for split in splits]
            scores[name] = [
                (one[split.test], one[split.tuning]) for one, split in zip(everybody, splits, strict=True)
            ]
        return replace(evaluation_of(cohort, splits, scores, self.rankings), by=self._by)

    @property
    def _by(self):
        return "site" if self.sites else None

    def _noise(self, random):
        noise = random.normal(size=(self.patients, self.features))
        if self.unit == 1:
            return noise
        of_unit = random.normal(size=(self.patients // self.unit, self.features))
        return (noise + of_unit.repeat(self.unit, axis=0)) / np.sqrt(2)

    def _cohort(self, random):
        rows = np.arange(self.patients)
        if self.sampling.matched:
            labels = rows[:, None] % self.unit == 0
        elif self.sampling.on_outcome:
            labels = rows[:, None] < np.multiply(self.cases, self.patients)
        else:
            labels = (random.random((self.patients, len(self.cases))) < self.cases)[rows // self.unit]
        nobody = Histories.from_events([], [], [], [], [], 20 + rows % 70, rows % 2)
        targets = list(map(str, range(len(self.cases))))
        data = Labelled(nobody, labels, np.ones_like(labels), targets, [[]] * len(targets))
        sets = rows // self.unit if self.unit > 1 else None
        cohort = Cohort(data, rows.astype(str), matched_set=sets, sampling=self.sampling, simulated=True)
        if self.weights:
            cohort = replace(cohort, weight=random.lognormal(0, self.weights, self.patients))
        if self.sites:
            site = random.choice(len(self.sites), self.patients, p=np.divide(self.sites, sum(self.sites)))
            cohort = replace(cohort, strata={"site": site.astype(str)})
        return cohort


def evaluation_of(cohort, splits, scores, rankings):
    """From each method's test and tuning scores in each split. The first method is the reference."""
    data, population = cohort.labelled, cohort.sampling.reweight_to
    metrics = [METRICS[name] for name in dict.fromkeys([ranking_metric(len(data.targets)), *rankings])]
    only_ranks = population is None and {*rankings} <= {"auroc", "auprc", "recall@5", "precision@5"}

    def predictions(split, test, tuning):
        if only_ranks:
            return uncalibrated(cohort, split.test, test)
        cells = data.labels[split.test], data.at_risk[split.test]
        calibration = Calibration.fit(tuning, cohort, split.train, split.tuning)
        return calibrated(test, calibration, *cells, population, population, weight_of(cohort, split.test))

    methods = [
        MethodPredictions(
            MethodResult(name=name, status="ok"),
            [predictions(split, *pair) for split, pair in zip(splits, pairs, strict=True)],
            [tuning for _, tuning in pairs],
        )
        for name, pairs in scores.items()
    ]
    folds = [Fold(split.repeat, split.fold, split.test, split.train, split.tuning) for split in splits]
    return Evaluation("simulated", "", cohort, cohort, folds, methods, metrics, metrics[0], methods[0].name)
