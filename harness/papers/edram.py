"""eDRAM: the choice of rank, the comparison over 50 control groups, and the time to assess 50,000 patients."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from harness import Cohort

from ..report.reproduction import Plot, Section
from .bench import Bench, Paper, results_of
from .rows import Row, figures, notes, order

SECONDS = {"nmf-svm": 0.12, "cmar": 0.30, "cbs": 0.61, "bayesfm": 41.90}  # the paper's Table 3
METHODS = list(SECONDS)
METRICS = ["accuracy", "sensitivity", "specificity"]


def recipe(bench: Bench) -> Iterator[Section]:
    size, groups, folds, assessed = (100, 3, 3, 2000) if bench.quick else (500, 50, 10, 50_000)
    cohort, cases, controls = bench.case_control(patients=size * (groups + 3), controls=(groups + 1) / 2)
    size = min(size, len(cases) // 2, len(controls) // 2)
    groups = min(groups, len(controls) // size - 1)

    def sample(half: int, group: int) -> Cohort:
        return cohort[np.concatenate([cases[half * size :][:size], controls[group * size :][:size]])]

    yield _ranks(bench, sample(0, 0), folds)
    yield _comparison(bench, {f"group {group}": sample(1, group) for group in range(1, groups + 1)}, folds)
    replicated = np.concatenate([np.resize(rows[size:], assessed // 2) for rows in (cases, controls)])
    yield _assessment(
        bench, sample(0, 0), replace(cohort[replicated], patient=np.char.mod("copy %d", np.arange(assessed)))
    )


def _ranks(bench: Bench, cohort: Cohort, folds: int) -> Section:
    ranks = (20, 100) if bench.quick else range(100, 1000, 100)
    results = results_of(
        bench.run(["nmf-svm"], {"first": cohort}, folds=folds, sweep={"nmf-svm.rank": ranks})
    )["first"]
    rows = [{"rank": rank, **figures(results[f"nmf-svm[rank={rank}]"], *METRICS, "auroc")} for rank in ranks]
    text = [
        f"nmf-svm on {len(cohort) // 2} cases and as many controls, none of whom is in the next experiment. "
        f"Mean ± SD over {folds} folds.",
        "The paper gives a plot and no figures. Its accuracy is highest at rank 200, and at rank 800 its "
        "sensitivity and specificity are over 10 % apart.",
        order(rows, "accuracy"),
        *notes(results),
    ]
    return Section("ranks", "The number of factors", text, rows, Plot("lines", METRICS, "mean over folds"))


def _comparison(bench: Bench, groups: Mapping[str, Cohort], folds: int) -> Section:
    results = list(results_of(bench.run(METHODS, groups, folds=folds)).values())

    def over_groups(method: str, metric: str, label: str) -> Row:
        means = [mean for group in results if (mean := group[method].value(metric)) is not None]
        return (
            {label: np.mean(means), f"{label} SD": np.std(means)}
            if len(means) == len(results)
            else {label: None}
        )

    rows: list[Row] = [{"method": method} for method in METHODS]
    for row in rows:
        for metric, label in zip([*METRICS, "auroc"], [*METRICS, "AUROC"], strict=True):
            row |= over_groups(row["method"], metric, label)
    text = [
        f"The same {len(groups['group 1']) // 2} cases against each of {len(groups)} groups of as many controls, "
        f"in {folds} folds. Mean ± SD over the groups, with the paper's SD (ddof 0). Since the cases never "
        "change, that SD understates how much a new sample would differ.",
        "The paper gives a plot and no figures. It has nmf-svm first on all three measures and the steadiest, "
        "and cbs second; cmar is more specific than cbs, and less sensitive.",
        order(rows, "accuracy"),
        *notes(results[0]),
    ]
    plot = Plot("dots", METRICS, "mean ± SD over control groups")
    return Section("comparison", "Against CMAR, CBS and BayesFM", text, rows, plot)


def _assessment(bench: Bench, train: Cohort, patients: Cohort) -> Section:
    comparison = bench.run(METHODS, {"first": train}, protocol="external", test_dataset=patients)
    timed = {method.name: method.predict_seconds for method in comparison.exact.datasets[0].methods}
    rows = [
        {"method": method, "seconds": timed[method], "seconds in the paper": seconds}
        for method, seconds in SECONDS.items()
    ]
    text = [
        f"Seconds to score {len(patients):,} patients from their histories, on one thread. As in the paper, "
        "half are cases, repeated to make up the number.",
        "The paper's times are for 50,000 patients, in Java on a 2.2 GHz Xeon. It does not say whether they "
        "include building the features or projecting onto the factors; ours do.",
    ]
    plot = Plot("dots", ["seconds", "seconds in the paper"], "seconds", log=True)
    return Section("assessment-time", "Assessment time", text, rows, plot)


PAPER: Paper = Paper("eDRAM: rheumatoid arthritis by matrix factorisation", "ra-synthetic", METHODS, recipe)
