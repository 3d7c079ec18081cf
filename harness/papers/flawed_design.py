"""What the papers' choice of controls is worth, on records in which nothing predicts the disease."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import harness
from harness import BadInput, Cohort

from ..report.reproduction import Plot, Section
from .bench import Bench, Paper, results_of
from .rows import Row, figures

DATASET, OUTCOME, MIN_RECORDS = "ra-synthetic", "714.0", 3
METHODS = ["logistic-regression", "lightgbm", "visit-count", "recency", "age-sex"]
YEAR = pd.Timedelta(days=365)
WINDOW, GAP = 1095, 180


def recipe(bench: Bench) -> Iterator[Section]:
    if bench.dataset != DATASET or bench.settings[DATASET]:
        raise BadInput(
            "flawed-design makes its own records, with no signal. Leave out --dataset and its --set."
        )
    people, folds = (1500, 3) if bench.quick else (20_000, 5)
    settings = {f"{DATASET}.signal": 0, f"{DATASET}.controls": 9}
    study = harness.synth(
        DATASET, bench.scratch, patients=people, format="parquet", seed=bench.seed, set=settings
    )
    onset, never = _cases_and_controls(study.parent, bench.seed)
    eve = onset - pd.Timedelta(days=1)
    gap = pd.Timedelta(days=GAP)
    cohorts = {
        "whole record (eDRAM)": _given(study, eve, never["end"], None),
        "last visit, no gap": _given(study, eve, never["last"], WINDOW),
        "last visit, with a gap (TPM-CNN)": _given(study, eve - gap, never["last"] - gap, WINDOW),
        "same day (ours)": harness.load_dataset(study, bench.seed, controls=1, match=[]),
    }
    results = results_of(bench.run(METHODS, cohorts, folds=folds))
    rows: list[Row] = [{"controls": name} for name in cohorts]
    for row in rows:
        for method in METHODS:
            mean, low, high = figures(results[row["controls"]][method], "auroc", interval=True).values()
            row |= {method: mean, f"{method} low": low, f"{method} high": high}
    text = [
        f"{people:,} people, in whom onset is independent of age, sex and every earlier record. Any AUROC "
        f"above 0.5 beyond noise comes from the design alone. Each design has one control for each case; mean "
        f"over {folds} folds, with 95 % intervals.",
        "In the first three designs, which go through the given design, a control is somebody who never has "
        "the disease. Whole record: a case's history stops at onset, and a control's runs to the end of their "
        f"enrolment. Last visit: everybody has the {WINDOW} days before an index date, which is a case's onset "
        f"and a control's last visit, with no gap or with {GAP} days left out. Deep-KOA has that index date too, "
        "and is unclear about its gap.",
        "In ours, the case-control design, a control is free of the disease on the case's day of onset and "
        "takes the same cut-off. It is not matched on age or sex here.",
    ]
    plot = Plot("dots", METHODS[:3], "AUROC with no true signal")
    yield Section("designs", "AUROC by the choice of controls", text, rows, plot, digits=2)


def _cases_and_controls(folder: Path, seed: int) -> tuple["pd.Series", pd.DataFrame]:
    """The onsets after a year's enrolment, and as many people who never have the disease."""
    people = pd.read_parquet(folder / "patients.parquet", to_pandas_kwargs={"date_as_object": False})
    events = pd.read_parquet(folder / "diagnoses.parquet", to_pandas_kwargs={"date_as_object": False})
    people = people.set_index("patient").assign(last=events.groupby("patient")["date"].max())
    outcome = events[events["code"] == OUTCOME].groupby("patient")["date"].agg(onset="min", records="size")
    ill = people.join(outcome, how="inner")
    onset = ill.loc[(ill["records"] >= MIN_RECORDS) & (ill["onset"] > ill["start"] + YEAR), "onset"]
    return onset, people.drop(outcome.index).sample(len(onset), random_state=np.random.default_rng(seed))


def _given(study: Path, cases: "pd.Series", controls: "pd.Series", history_days: int | None) -> Cohort:
    """The same records under the given design, with these cut-offs."""
    frames = [
        cutoffs.to_frame("cutoff").assign(label=label) for cutoffs, label in ((cases, 1), (controls, 0))
    ]
    pd.concat(frames).to_csv(study.with_name("cohort.csv"), index_label="patient")
    given = study.with_name("given.toml")
    source = study.read_text("utf-8").partition("[design]")[0]
    given.write_text(f'{source}[design]\nkind = "given"\npath = "cohort.csv"\n', "utf-8")
    return harness.load_dataset(given, **({"history_days": history_days} if history_days else {}))


PAPER: Paper = Paper("What a flawed design is worth", DATASET, METHODS, recipe)
