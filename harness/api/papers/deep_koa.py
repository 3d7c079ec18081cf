"""Deep-KOA: diagnoses, drugs and both; learning curves; elimination of code groups; pruning."""

from collections.abc import Iterator

import numpy as np

from ...core.cohort import Cohort
from ...report.experiments import Experiment, Plot
from ..comparison import Comparison
from ..models import fit
from .bench import Bench, Json, Paper, results_of
from .rows import figures, losses, notes, order

CONTROLS = 8
PRUNE = 2 / 3  # the paper's model shrinks to a third
INPUTS = ["diagnoses", "drugs", "both"]
BASELINES = ["logistic-regression", "age-sex"]
METRICS = ["sensitivity", "specificity", "ppv"]
TABLE_2 = {
    "diagnoses": (0.94, 0.83, 0.91, 0.76),
    "drugs": (0.79, 0.65, 0.83, 0.63),
    "both": (0.97, 0.89, 0.93, 0.80),
}
TABLE_3 = {"age": 0.76, "sex": 0.25}


def recipe(bench: Bench) -> Iterator[Experiment]:
    most_cases = 40 if bench.quick else 1000
    cohort, cases, controls = bench.case_control(patients=most_cases * (1 + CONTROLS))
    cases = cases[:most_cases] if bench.quick else cases
    cohort = cohort[np.concatenate([cases, controls[: CONTROLS * len(cases)]])]
    variants: dict[str, tuple[str, Json]] = {inputs: ("deep-koa", {"inputs": inputs}) for inputs in INPUTS}
    variants |= {"pruned": ("deep-koa", {"inputs": "both", "prune": PRUNE})}
    comparison = bench.run(
        variants | {name: (name, {}) for name in BASELINES}, {"all": cohort}, protocol="holdout"
    )
    results = results_of(comparison)["all"]

    yield _inputs(results, len(cases), len(cohort) - len(cases))
    if results["both"]["status"] == "ok":
        yield _learning_curves(comparison)
        yield _elimination(bench, cohort)
        yield _pruning(bench, cohort, results)


def _inputs(results: dict[str, Json], cases: int, controls: int) -> Experiment:
    rows = []
    for name in (*INPUTS, *BASELINES):
        means = {key: value for key, value in figures(results[name], *METRICS).items() if " " not in key}
        rows.append({"input": name, **figures(results[name], "auroc", interval=True), **means})
        if name in TABLE_2:
            rows.append(
                {"input": f"{name}, in the paper", **dict(zip(["AUROC", *means], TABLE_2[name], strict=True))}
            )
    text = [
        f"{cases:,} cases and {controls:,} controls, of whom a fifth are held out; 95 % intervals. The paper has "
        "132,594 cases, and no baseline. Its threshold maximises sensitivity and specificity on the ROC curve; "
        "ours is fixed before the test. PPV is at the sampled ratio.",
        "The paper's PPVs do not follow from its other figures: at its 11 % of cases, sensitivity 0.89 and "
        "specificity 0.93 give 0.61, not 0.80.",
        order([row for row in rows if row["input"] in results], "AUROC"),
        *notes(results),
    ]
    return Experiment("inputs", "Diagnoses, drugs and both", text, rows, Plot("dots", ["AUROC"], "AUROC"))


def _learning_curves(comparison: Comparison) -> Experiment:
    table = comparison.tables["all"]["both"]["loss by epoch"]
    rows = table.rename(columns={"training_loss": "training", "tuning_loss": "tuning"}).to_dict("records")
    text = [
        "Cross-entropy with both inputs. The epoch with the lowest tuning loss is kept. The paper gives a plot, "
        "in which both losses level off close to each other."
    ]
    plot = Plot("lines", ["training", "tuning"], "cross-entropy")
    return Experiment("learning-curves", "Learning curves", text, rows, plot)


def _elimination(bench: Bench, cohort: Cohort) -> Experiment:
    rows = losses(bench.explain("deep-koa", cohort, top=15), "demographics", "groups")
    rows = [row | {"in the paper": TABLE_3.get(row["taken out"])} for row in rows]
    text = [
        "What AUROC loses, in hundredths, when age, sex or one group of codes is taken out of the held-out "
        "histories; 95 % intervals. These groups lose most, so their losses are overstated.",
        "Our groups are CCS categories and ATC subgroups, where the paper has ranges of ICD-9 codes. Its largest "
        "losses are 1.68 for disorders of the eye, 1.00 for acute respiratory infection and 0.38 for metabolic "
        "disorders; no drug loses over 0.12.",
    ]
    plot = Plot("dots", ["AUROC points lost", "in the paper"], "AUROC points lost")
    return Experiment("elimination", "Elimination of code groups", text, rows, plot, digits=2)


def _pruning(bench: Bench, cohort: Cohort, results: dict[str, Json]) -> Experiment:
    def row(model: str, result: str, prune: float, megabytes: int) -> Json:
        path = bench.scratch / model
        fit(
            "deep-koa",
            cohort,
            path,
            set=bench.set("deep-koa", inputs="both", prune=prune, epochs=1),
            seed=bench.seed,
        )
        ours = {"MB": path.stat().st_size / 1e6, **figures(results[result], "auroc", interval=True)}
        return {"model": model, **ours, "MB in the paper": megabytes, "AUROC in the paper": 0.97}

    rows = [row("whole", "both", 0, 442), row("pruned", "pruned", PRUNE, 147)]
    text = [
        "The smallest two thirds of the dense layer's weights are set to zero. The size is that of the saved "
        "file after one epoch. The paper gives no sizes of layers, and its network is larger than ours."
    ]
    return Experiment("pruning", "Pruning", text, rows)


PAPER = Paper(
    "Deep-KOA: knee osteoarthritis by a convolutional network",
    "koa-synthetic",
    ["deep-koa", *BASELINES],
    recipe,
)
