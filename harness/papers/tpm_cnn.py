"""TPM-CNN: five folds and a holdout, at 1:4 and 1:10; occlusion; odds ratios."""

from collections.abc import Iterator, Mapping

import numpy as np

from harness import Cohort

from ..report.reproduction import Plot, Section
from ..results.summary import MethodResult
from .bench import FEWEST, SMALL_NETWORK, Bench, Paper, held_out, results_of
from .rows import Row, figures, losses, named, notes, odds_ratios, order

METHODS = ["tpm-cnn", "logistic-regression", "age-sex"]
METRICS = ["auroc", "sensitivity", "specificity", "ppv", "npv"]
RATIOS = (4, 10)
PRINTED = {
    "1:4": {
        "AUROC": (0.70, 0.11),
        "sensitivity": (0.80, 0.11),
        "specificity": (0.60, 0.04),
        "PPV": (0.32, 0.05),
        "NPV": (0.93, 0.04),
    },
    "1:10": {"AUROC": (0.64, 0.06)},
}


def recipe(bench: Bench) -> Iterator[Section]:
    most_cases = FEWEST if bench.quick else 443
    cohort, cases, controls = bench.case_control(
        patients=most_cases * (1 + max(RATIOS)), controls=max(RATIOS)
    )
    cases = cases[:most_cases] if bench.quick else cases
    sizes = sorted({min(ratio * len(cases), len(controls)) for ratio in RATIOS})
    samples = {
        f"1:{size / len(cases):.2g}": cohort[np.concatenate([cases, controls[:size]])] for size in sizes
    }

    holdout = bench.run(METHODS, samples, protocol="holdout")
    yield _folds(bench, {name: one[~held_out(holdout, name, one)] for name, one in samples.items()})
    yield _holdout(results_of(holdout), len(cases))
    if "tpm-cnn" not in bench.failures:
        yield from _occlusion(bench, *next(iter(samples.items())))


def _folds(bench: Bench, samples: Mapping[str, Cohort]) -> Section:
    folds = 2 if bench.quick else 5
    results = results_of(bench.run(METHODS, samples, folds=folds))
    rows, orders = [], []
    for ratio in samples:
        ours = [
            {"method": f"{name} at {ratio}", **figures(results[ratio][name], *METRICS)} for name in METHODS
        ]
        paper: Row = {"method": f"the paper at {ratio}"}
        for metric, (mean, sd) in PRINTED.get(ratio, {}).items():
            paper |= {metric: mean, f"{metric} SD": sd}
        rows += [paper, *ours] if ratio in PRINTED else ours
        orders.append(order(ours, "AUROC"))
    text = [
        f"Mean ± SD over {folds} folds of the four fifths that are not held out. PPV and NPV are at the sampled "
        "ratio. The paper uses five folds at 1:4 and ten at 1:10, has no baseline, and takes its threshold "
        "from the ROC curve; ours is fixed before the test.",
        *orders,
        *notes(next(iter(results.values()))),
    ]
    return Section(
        "folds", "Cross-validation", text, rows, Plot("dots", ["AUROC"], "AUROC, mean ± SD"), digits=2
    )


def _holdout(results: Mapping[str, Mapping[str, MethodResult]], cases: int) -> Section:
    rows = [
        {"method": f"{name} at {ratio}", **figures(results[ratio][name], *METRICS, interval=True)}
        for ratio in results
        for name in METHODS
    ]
    text = [
        f"The held-out fifth of {cases:,} cases and their controls; 95 % intervals. The paper calls its 0.70 both "
        "the mean over folds and the result on its test set, so it has no separate figure for this."
    ]
    return Section("holdout", "Holdout", text, rows, Plot("dots", ["AUROC"], "AUROC"), digits=2)


def _occlusion(bench: Bench, ratio: str, cohort: Cohort) -> Iterator[Section]:
    explanation = bench.explain("tpm-cnn", cohort, top=15)
    text = [
        f"What AUROC loses at {ratio}, in hundredths, when age, sex or one code is taken out of the held-out "
        "histories; 95 % intervals. The codes shown are those that lose most, which overstates their losses.",
        "The paper's largest losses are 3.54 for age, 2.82 for tars, 2.77 for calcipotriol and 2.20 for "
        "autoimmune diseases of connective tissue.",
    ]
    plot = Plot("dots", ["AUROC points lost"], "AUROC points lost")
    yield Section(
        "occlusion",
        "Occlusion",
        text,
        losses(explanation, {named(row.code, row.name): row for row in explanation.codes}),
        plot,
        digits=2,
    )
    text = [
        "The odds of the outcome with each of those codes against without it, one code at a time; 95 % "
        "intervals. A ratio that rests on 1 to 10 real patients is left empty. The paper's come from a "
        "logistic regression, and are not in its main text."
    ]
    plot = Plot("dots", ["odds ratio"], "odds ratio", log=True)
    yield Section("odds-ratios", "Odds ratios", text, odds_ratios(explanation), plot, digits=2)


PAPER: Paper = Paper(
    "TPM-CNN: psoriatic arthritis from temporal phenomic maps",
    "psa-synthetic",
    METHODS,
    recipe,
    {"tpm-cnn": SMALL_NETWORK},
)
