"""Deep-KOA: diagnoses, drugs and both; learning curves; elimination of code groups; pruning."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np

import harness
from harness import Cohort, Comparison

from ..report.reproduction import Plot, Section
from .bench import FEWEST, SMALL_NETWORK, Bench, Paper, held_out, results_of
from .rows import Row, figures, losses, named, notes, order

CONTROLS = 8
PRUNE = 2 / 3  # the paper's model shrinks to a third
METHODS = ["deep-koa", "logistic-regression"]
INPUTS: dict[str, list[Literal["diagnosis", "drug"]]] = {
    "diagnoses": ["diagnosis"],
    "drugs": ["drug"],
    "both": ["diagnosis", "drug"],
}
COLUMNS = ["AUROC", "sensitivity", "specificity", "PPV"]
TABLE_2 = {
    "diagnoses": (0.94, 0.83, 0.91, 0.76),
    "drugs": (0.79, 0.65, 0.83, 0.63),
    "both": (0.97, 0.89, 0.93, 0.80),
}
TABLE_3 = {"age": 0.76, "sex": 0.25}


def recipe(bench: Bench) -> Iterator[Section]:
    size = FEWEST if bench.quick else 400
    cohort, cases, controls = bench.case_control(patients=size * (1 + CONTROLS))
    cases = cases[:size] if bench.quick else cases
    cohort = cohort[np.concatenate([cases, controls[: CONTROLS * len(cases)]])]
    # The histories are cut down, not the network's inputs, so that the baseline loses the same codes.
    cohorts = {name: _only(cohort, kinds) for name, kinds in INPUTS.items()}
    comparison = bench.run(METHODS, cohorts, protocol="holdout")

    yield _inputs(comparison, len(cases), len(cohort) - len(cases))
    if "deep-koa" not in bench.failures:
        yield _learning_curves(comparison)
        yield _elimination(bench, cohort)
        tested = held_out(comparison, "both", cohort)
        yield _pruning(bench, cohort[~tested], cohort[tested], comparison.published.datasets[-1].hidden)


def _only(cohort: Cohort, kinds: list[Any]) -> Cohort:
    histories = cohort.labelled.histories
    return replace(
        cohort, labelled=replace(cohort.labelled, histories=histories.where(histories.is_kind(*kinds)))
    )


def _inputs(comparison: Comparison, cases: int, controls: int) -> Section:
    results, rows, ours = results_of(comparison), [], []
    for inputs, printed in TABLE_2.items():
        rows.append({"method": f"the paper on {inputs}", **dict(zip(COLUMNS, printed, strict=True))})
        for method in METHODS:
            cells = figures(
                results[inputs][method], "auroc", "sensitivity", "specificity", "ppv", interval=True
            )
            ours.append({"method": f"{method} on {inputs}", **cells})
        rows += ours[-len(METHODS) :]
    text = [
        f"{cases:,} cases and {controls:,} controls, of whom a fifth are held out; 95 % intervals. Age and sex "
        "are always included. The paper has 132,594 cases, and no baseline. Its threshold is the best point "
        "of the ROC curve; ours is fixed before the test. PPV is at the sampled ratio.",
        "The paper's PPVs do not follow from its other figures: at its 11 % of cases, sensitivity 0.89 and "
        "specificity 0.93 give 0.61, not 0.80.",
        order(ours, "AUROC"),
        *notes(results["drugs"]),
    ]
    return Section(
        "inputs", "Diagnoses, drugs and both", text, rows, Plot("dots", ["AUROC"], "AUROC"), digits=2
    )


def _learning_curves(comparison: Comparison) -> Section:
    table = comparison.tables["both"]["deep-koa"]["loss by epoch"]
    rows = table.rename(columns={"training_loss": "training", "tuning_loss": "tuning"}).to_dict("records")
    text = [
        "Cross-entropy with both inputs. The epoch with the lowest tuning loss is kept. The paper gives a plot, "
        "in which both losses level off close to each other."
    ]
    plot = Plot("lines", ["training", "tuning"], "cross-entropy")
    return Section("learning-curves", "Learning curves", text, rows, plot)


def _elimination(bench: Bench, cohort: Cohort) -> Section:
    explained = bench.explain("deep-koa", cohort, top=15)
    rows = losses(explained, {named(row.group, row.name): row for row in explained.groups})
    rows = [row | {"in the paper": TABLE_3.get(row["taken out"])} for row in rows]
    text = [
        "What AUROC loses, in hundredths, when age, sex or one group of codes is taken out of the held-out "
        "histories; 95 % intervals. The groups shown are those that lose most, which overstates their losses.",
        "Our groups are CCS categories and ATC subgroups, where the paper has ranges of ICD-9 codes. Its largest "
        "losses are 1.68 for disorders of the eye, 1.00 for acute respiratory infection and 0.38 for metabolic "
        "disorders; no drug loses over 0.12.",
    ]
    plot = Plot("dots", ["AUROC points lost", "in the paper"], "AUROC points lost")
    return Section("elimination", "Elimination of code groups", text, rows, plot, digits=2)


def _pruning(bench: Bench, train: Cohort, test: Cohort, hidden: bool) -> Section:
    from sklearn.metrics import roc_auc_score  # slow to import

    def row(model: str, prune: float, megabytes: int) -> Row:
        path, data = bench.scratch / model, test.labelled
        harness.fit("deep-koa", train, path, set=bench.set("deep-koa", prune=prune), seed=bench.seed)
        auroc = float(roc_auc_score(data.labels[:, 0], harness.load_model(path).scores(data.histories)[:, 0]))
        ours = {"model": model, "MB": path.stat().st_size / 1e6, "AUROC": None if hidden else auroc}
        return ours | {"MB in the paper": megabytes, "AUROC in the paper": 0.97}

    text = [
        "The same network, saved whole and with the smallest two thirds of its dense layer's weights set to "
        "zero, then loaded and scored on the held-out fifth. The paper gives no sizes of layers, and its "
        "network is larger than ours."
    ]
    return Section("pruning", "Pruning", text, [row("whole", 0, 442), row("pruned", PRUNE, 147)])


PAPER: Paper = Paper(
    "Deep-KOA: knee osteoarthritis by a convolutional network",
    "koa-synthetic",
    METHODS,
    recipe,
    {"deep-koa": SMALL_NETWORK},
)
