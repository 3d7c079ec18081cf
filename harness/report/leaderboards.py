"""A run's summary in words and tables, the same for every output format."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..results.experiment import Experiment
from ..results.summary import HIDDEN, DatasetResult, MethodResult, MetricResult, Size, Summary
from .markup import Block, Heading, Table

LABELS = {"auroc": "AUROC", "auprc": "AUPRC", "ppv": "PPV", "npv": "NPV", "brier": "Brier"}
SECONDARY = ("auprc", "ppv", "npv", "brier")  # left to the files, so that the terminal's table stays narrow
WHY_HIDDEN = (
    "A figure is hidden where it would give away a count of 1 to 10 real patients; "
    "the exact figures are in private/summary.json."
)
NOT_ISOLATED = "The folds were not isolated, since one process ran them all (--debug)."


def label(metric: str) -> str:
    return LABELS.get(metric, metric)


def number(value: float | None, form: str = ".3f") -> str:
    return "n/a" if value is None else format(value, form)


def interval(ci: Sequence[float] | None, form: str = ".3f") -> str:
    return "n/a" if ci is None else f"{ci[0]:{form}} to {ci[1]:{form}}"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def blocks(summary: Summary, *, brief: bool) -> Iterator[Block]:
    yield from caveats(summary)
    for dataset in summary.datasets:
        yield Heading(title(dataset.name, dataset.simulated))
        yield description(dataset, summary.settings)
        if dataset.finished and not dataset.hidden:
            yield from quality_tables(dataset, brief=brief)
            yield comparison_table(dataset)
        if dataset.finished:
            yield timing_table(dataset)
        yield from remark_tables(dataset)
        yield answer(dataset)
    if summary.ranks:
        yield Heading("Across datasets")
        yield from rank_tables(summary)


def caveats(summary: Summary) -> Iterator[str]:
    if not summary.isolated:
        yield NOT_ISOLATED
    methods = [method for dataset in summary.datasets for method in dataset.methods]
    hidden = [dataset.hidden or None in (dataset.patients, dataset.cases) for dataset in summary.datasets]
    if any(hidden) or any(figure.hidden for method in methods for figure in method.metrics.values()):
        yield WHY_HIDDEN


def title(dataset: str, simulated: bool) -> str:
    return dataset + (" (simulated data)" if simulated else "")


def _size(cohort: Size) -> str:
    patients = "number of patients hidden" if cohort.patients is None else f"{cohort.patients:,} patients"
    return f"{patients}, " + ("number of cases hidden" if cohort.cases is None else f"{cohort.cases:,} cases")


def description(dataset: DatasetResult, settings: Experiment) -> str:
    targets = f", {dataset.targets} targets" if dataset.targets > 1 else ""
    repeats = f", repeated {settings.repeats} times" if settings.repeats > 1 else ""
    protocol = {
        "kfold": f"{settings.folds}-fold cross-validation{repeats}",
        "holdout": "a held-out fifth",
        "temporal": "tested on the latest fifth of the cut-offs",
        "external": f"tested on {settings.test_dataset}",
    }[settings.protocol]
    if dataset.external:
        protocol += f" ({_size(dataset.external)})"
    sentences = [f"{_size(dataset).capitalize()}{targets}; {protocol}; seed {settings.seed}."]
    for metric, value in (dataset.ceiling or {}).items():
        if value is not None:
            sentences.append(f"Ceiling: the true risk scores {label(metric)} {number(value)}.")
    if dataset.at_sampled_ratio:
        sentences.append("PPV, NPV, AUPRC, Brier and probabilities are at the sampled ratio.")
    elif dataset.prevalence is not None:
        sentences.append(
            f"PPV, NPV, AUPRC, Brier and probabilities are reweighted to a prevalence of {dataset.prevalence:g}."
        )
    return " ".join([*sentences, *(note[:1].upper() + note[1:].rstrip(".") + "." for note in dataset.notes)])


def answer(dataset: DatasetResult) -> str:
    """The result in a sentence or two."""
    metric, reference = dataset.ranking_metric, dataset.reference
    if not dataset.finished:
        return "No method finished."
    if dataset.hidden:
        return "The test set has too few cases or controls for any figure, so the methods are not ranked."
    hidden = _hidden(dataset)
    if not (rows := [row for row in dataset.finished if row.name not in hidden]):
        return f"Every method's {label(metric)} is hidden, so the methods are not ranked."
    best, figure = rows[0], rows[0].metrics[metric]
    score = f"{label(metric)} {number(figure.mean)}"
    if figure.ci:
        score += f" (95% interval {interval(figure.ci)})"
    if len(rows) == 1:
        return f"{best.name} scored {score}" + (
            f"; every other {label(metric)} is hidden." if hidden else "."
        )
    opening = f"{best.name} scored highest{' of those not hidden' if hidden else ''}, with {score}"
    verdicts = {row.name: row.versus_reference.verdict for row in rows if row.versus_reference}
    if reference in hidden:
        return f"{opening}; the {label(metric)} of the reference, {reference}, is hidden."
    if not verdicts:
        return f"{opening}; the reference, {reference}, did not finish."
    if best.versus_reference and best.versus_reference.p is None and best.versus_reference.ci:
        return f"{opening}; its lead over {reference} cannot be tested, since it does not vary."
    if best.name == reference:
        worse = list(verdicts.values()).count("worse")
        return f"{opening}; it is the reference, and shown to be better than {worse} of the other {len(rows) - 1}."
    if not (better := [name for name, verdict in verdicts.items() if verdict == "better"]):
        which = "of them" if hidden else "method"
        return f"{opening}; there is no evidence that any {which} is better than {reference}."
    return f"{opening}; {', '.join(better)} {'is' if len(better) == 1 else 'are'} better than {reference}."


def quality_tables(dataset: DatasetResult, *, brief: bool, wide: bool = False) -> Iterator[Table]:
    """`wide` is for the page, which has room for more metrics, and leads with the ranking metric."""
    rows, single = dataset.finished, dataset.splits == 1
    metrics = [name for name in rows[0].metrics if not (brief and name in SECONDARY)]
    if wide:
        metrics.sort(key=lambda name: name != dataset.ranking_metric)

    def cell(figure: MetricResult) -> str:
        spread = "" if figure.sd is None else f" ±{figure.sd:.3f}"
        ci = " ({:.2f}, {:.2f})".format(*figure.ci) if figure.ci and (single or not brief) else ""
        return HIDDEN if figure.hidden else number(figure.mean) + spread + ci

    shown = "value (95% interval)" if single else "mean ±SD" if brief else "mean ±SD (95% interval)"
    for names in _chunks(metrics, 8 if wide else 4 if not brief else 3 if single else 5):
        cells = [[row.name, *(cell(row.metrics[name]) for name in names)] for row in rows]
        yield Table(f"Leaderboard: {shown}", ["method", *map(label, names)], cells)


def comparison_table(dataset: DatasetResult) -> Table:
    metric, hidden, rows = dataset.ranking_metric, _hidden(dataset), []
    for row in dataset.finished:
        if test := row.versus_reference:
            cells = [
                number(test.difference, "+.3f"),
                interval(test.ci, "+.3f"),
                p_value(test.p),
                test.verdict,
            ]
        elif row.name == dataset.reference:
            cells = ["", "", "", "reference"]
        else:
            cells = ["", "", "", HIDDEN if hidden & {row.name, dataset.reference} else ""]
        rows.append([row.name, HIDDEN if row.name in hidden else interval(row.metrics[metric].ci), *cells])
    header = ["method", f"{label(metric)} 95%", "difference", "95% interval", "Holm p", "verdict"]
    return Table(f"{label(metric)} against {dataset.reference}", header, rows, (0, 5))


def timing_table(dataset: DatasetResult) -> Table:
    rows = sorted(dataset.finished, key=lambda row: row.seconds)
    cells = [
        [
            row.name + (" (cached)" if row.cached else ""),
            number(row.fit_seconds),
            number(row.predict_seconds),
            number(row.peak_memory_mb, ","),
        ]
        for row in rows
    ]
    return Table("Timing: mean for a fold, on one thread", ["method", "fit s", "predict s", "peak MB"], cells)


def remark_tables(dataset: DatasetResult) -> Iterator[Table]:
    """Tuned parameters, notes and failures, where there are any."""
    rows = dataset.finished
    if tuned := [[row.name, _chosen(row)] for row in rows if row.tuned]:
        yield Table("Tuned parameters", ["method", "chosen"], tuned, (0, 1))
    if notes := [[row.name, "; ".join(row.notes)] for row in rows if row.notes]:
        yield Table("Notes", ["method", "note"], notes, (0, 1))
    if failed := [[row.name, row.status, row.error or ""] for row in dataset.methods if row.status != "ok"]:
        header = ["method", "status", "cause"]
        yield Table("Did not finish (tracebacks: private/errors.txt)", header, failed, (0, 1, 2))


def rank_tables(summary: Summary) -> Iterator[Table]:
    ranks = summary.ranks or []
    ranked = [one.name for one in summary.datasets if all(one.name in row.ranks for row in ranks)]
    which = "" if len(ranked) == len(summary.datasets) else " with no hidden score"
    for names in _chunks(ranked, 3):
        rows = [
            [row.name, f"{row.mean_rank:.1f}", *(f"{row.ranks[name]:g}" for name in names)] for row in ranks
        ]
        yield Table(f"Rank on each dataset{which} (1 is best)", ["method", "mean rank", *names], rows)


def _hidden(dataset: DatasetResult) -> set[str]:
    """The methods whose ranking metric is withheld."""
    return {row.name for row in dataset.finished if row.metrics[dataset.ranking_metric].hidden}


def _chosen(method: MethodResult) -> str:
    counts = Counter(", ".join(f"{key}={value}" for key, value in fold.items()) for fold in method.parameters)
    return "; ".join(f"{choice} ({count}/{counts.total()} folds)" for choice, count in counts.most_common())


def _chunks(names: list[str], size: int) -> list[list[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]
