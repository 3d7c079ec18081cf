"""A run's summary in words and tables, the same for every output format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from .markup import Block, Heading, Table

Json = dict[str, Any]

LABELS = {"auroc": "AUROC", "auprc": "AUPRC", "ppv": "PPV", "npv": "NPV", "brier": "Brier"}
SECONDARY = ("auprc", "ppv", "npv", "brier")  # left to the files, so that the terminal's table stays narrow


def label(metric: str) -> str:
    return LABELS.get(metric, metric)


def number(value: float | None, form: str = ".3f") -> str:
    return "n/a" if value is None else format(value, form)


def interval(ci: Sequence[float] | None, form: str = ".3f") -> str:
    return "n/a" if ci is None else f"{ci[0]:{form}} to {ci[1]:{form}}"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def finished(dataset: Json) -> list[Json]:
    return [row for row in dataset["methods"] if row["status"] == "ok"]


def blocks(summary: Json, *, brief: bool) -> Iterator[Block]:
    for dataset in summary["datasets"]:
        yield Heading(title(dataset))
        yield description(dataset, summary["settings"])
        if finished(dataset):
            yield from quality_tables(dataset, brief=brief)
            yield comparison_table(dataset)
            yield timing_table(dataset)
        yield from remark_tables(dataset)
        yield answer(dataset)
    if summary["ranks"]:
        yield Heading("Across datasets")
        yield from rank_tables(summary)


def title(dataset: Json) -> str:
    return dataset["name"] + (" (simulated data)" if dataset["simulated"] else "")


def _size(cohort: Json) -> str:
    patients = "fewer than 11" if cohort["patients"] is None else f"{cohort['patients']:,}"
    cases = "too few cases or controls to state" if cohort["cases"] is None else f"{cohort['cases']:,} cases"
    return f"{patients} patients, {cases}"


def description(dataset: Json, settings: Json) -> str:
    targets = f", {dataset['targets']} targets" if dataset["targets"] > 1 else ""
    repeats = f", repeated {settings['repeats']} times" if settings["repeats"] > 1 else ""
    protocol = {
        "kfold": f"{settings['folds']}-fold cross-validation{repeats}",
        "holdout": "a held-out fifth",
        "temporal": "tested on the latest fifth of the cut-offs",
        "external": f"tested on {settings['test_dataset']}",
    }[settings["protocol"]]
    if dataset["external"]:
        protocol += f" ({_size(dataset['external'])})"
    sentences = [f"{_size(dataset)}{targets}; {protocol}; seed {settings['seed']}."]
    for metric, value in (dataset["ceiling"] or {}).items():
        sentences.append(f"Ceiling: the true risk scores {label(metric)} {number(value)}.")
    if dataset["at_sampled_ratio"]:
        sentences.append("PPV, NPV, AUPRC, Brier and probabilities are at the sampled ratio.")
    elif dataset["prevalence"] is not None:
        sentences.append(
            f"PPV, NPV, AUPRC, Brier and probabilities are reweighted to a prevalence of {dataset['prevalence']:g}."
        )
    return " ".join(
        [*sentences, *(note[:1].upper() + note[1:].rstrip(".") + "." for note in dataset["notes"])]
    )


def answer(dataset: Json) -> str:
    """The result in a sentence or two."""
    rows, metric, reference = finished(dataset), dataset["ranking_metric"], dataset["reference"]
    if not rows:
        return "No method finished."
    best, figure = rows[0], rows[0]["metrics"][metric]
    score = f"{label(metric)} {number(figure['mean'])}"
    if figure["ci"]:
        score += f" (95% interval {interval(figure['ci'])})"
    if len(rows) == 1:
        return f"{best['name']} scored {score}."
    opening = f"{best['name']} scored highest, with {score}"
    if not any(row["versus_reference"] for row in rows):
        return f"{opening}; the reference, {reference}, did not finish."
    if (test := best["versus_reference"]) and test["p"] is None:
        return f"{opening}; its lead over {reference} cannot be tested, since it does not vary."
    if best["name"] == reference:
        worse = sum((row["versus_reference"] or {}).get("verdict") == "worse" for row in rows)
        return f"{opening}; it is the reference, and shown to be better than {worse} of the other {len(rows) - 1}."
    better = [row["name"] for row in rows if (row["versus_reference"] or {}).get("verdict") == "better"]
    if not better:
        return f"{opening}; there is no evidence that any method is better than {reference}."
    return f"{opening}; {', '.join(better)} {'is' if len(better) == 1 else 'are'} better than {reference}."


def quality_tables(dataset: Json, *, brief: bool) -> Iterator[Table]:
    rows = finished(dataset)
    metrics = [name for name in rows[0]["metrics"] if not (brief and name in SECONDARY)]
    single = len(rows[0]["metrics"][dataset["ranking_metric"]]["folds"]) == 1

    def cell(figure: Json) -> str:
        spread = "" if figure["sd"] is None else f" ±{figure['sd']:.3f}"
        ci = figure["ci"] and (single or not brief) and " ({:.2f}, {:.2f})".format(*figure["ci"])
        return number(figure["mean"]) + spread + (ci or "")

    shown = "value (95% interval)" if single else "mean ±SD" if brief else "mean ±SD (95% interval)"
    for names in _chunks(metrics, 3 if single and brief else 5 if brief else 4):
        cells = [[row["name"], *(cell(row["metrics"][name]) for name in names)] for row in rows]
        yield Table(f"Leaderboard: {shown}", ["method", *map(label, names)], cells)


def comparison_table(dataset: Json) -> Table:
    metric, rows = dataset["ranking_metric"], []
    for row in finished(dataset):
        cells = ["", "", "", "reference" if row["name"] == dataset["reference"] else ""]
        if test := row["versus_reference"]:
            cells = [
                number(test["difference"], "+.3f"),
                interval(test["ci"], "+.3f"),
                p_value(test["p"]),
                test["verdict"],
            ]
        rows.append([row["name"], interval(row["metrics"][metric]["ci"]), *cells])
    header = ["method", f"{label(metric)} 95%", "difference", "95% interval", "Holm p", "verdict"]
    return Table(f"{label(metric)} against {dataset['reference']}", header, rows, (0, 5))


def timing_table(dataset: Json) -> Table:
    rows = sorted(finished(dataset), key=lambda row: row["fit_seconds"] + row["predict_seconds"])
    cells = [
        [
            row["name"] + (" (cached)" if row["cached"] else ""),
            number(row["fit_seconds"]),
            number(row["predict_seconds"]),
            number(row["peak_memory_mb"], ","),
        ]
        for row in rows
    ]
    return Table("Timing: mean for a fold, on one thread", ["method", "fit s", "predict s", "peak MB"], cells)


def remark_tables(dataset: Json) -> Iterator[Table]:
    """Tuned parameters, notes and failures, where there are any."""
    rows = finished(dataset)
    if tuned := [[row["name"], _chosen(row["parameters"])] for row in rows if row["tuned"]]:
        yield Table("Tuned parameters", ["method", "chosen"], tuned, (0, 1))
    if notes := [[row["name"], "; ".join(row["notes"])] for row in rows if row["notes"]]:
        yield Table("Notes", ["method", "note"], notes, (0, 1))
    if failed := [
        [row["name"], row["status"], row["error"]] for row in dataset["methods"] if row["status"] != "ok"
    ]:
        yield Table(
            "Did not finish (tracebacks: private/errors.txt)",
            ["method", "status", "cause"],
            failed,
            (0, 1, 2),
        )


def rank_tables(summary: Json) -> Iterator[Table]:
    for names in _chunks([dataset["name"] for dataset in summary["datasets"]], 3):
        rows = [
            [row["name"], f"{row['mean_rank']:.1f}", *(f"{row['ranks'][name]:g}" for name in names)]
            for row in summary["ranks"]
        ]
        yield Table("Rank on each dataset (1 is best)", ["method", "mean rank", *names], rows)


def _chosen(parameters: Sequence[Json]) -> str:
    counts = Counter(", ".join(f"{key}={value}" for key, value in fold.items()) for fold in parameters)
    return "; ".join(f"{choice} ({count}/{len(parameters)} folds)" for choice, count in counts.most_common())


def _chunks(names: list[str], size: int) -> list[list[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]
