"""A run's summary in words and tables, the same for every output format."""

from collections import Counter
from collections.abc import Iterator

from ..results.experiment import Experiment
from ..results.summary import HIDDEN, DatasetResult, MethodResult, MetricResult, Size, Summary
from . import across
from .markup import Block, Heading, Table
from .numbers import interval, label, number, p_value

SECONDARY = ("auprc", "ppv", "npv", "brier")  # left to the files, so that the terminal's table stays narrow
WHY_HIDDEN = (
    "A figure is hidden where it would give away a count of 1 to 10 real patients; "
    "the exact figures are in private/summary.json."
)
NOT_WITHHELD = (
    "harness 0.1.0 made this run, whose figures can give away small counts. Run it again to share it."
)
NOT_ISOLATED = "The folds were not isolated, since one process ran them all (--debug)."


def blocks(summary: Summary, *, brief: bool) -> Iterator[Block]:
    yield from caveats(summary)
    for dataset in summary.datasets:
        yield Heading(title(dataset.name, dataset.simulated))
        yield description(dataset, summary.settings)
        if dataset.finished and not dataset.hidden:
            yield from quality_tables(dataset, brief=brief)
            yield comparison_table(dataset)
        if dataset.timed:
            yield timing_table(dataset)
        yield from remark_tables(dataset)
        yield answer(dataset)
    if len(summary.datasets) > 1:
        yield Heading("Across datasets")
        yield from across.blocks(summary, 2 if brief else 6)


def caveats(summary: Summary) -> Iterator[str]:
    if not summary.isolated:
        yield NOT_ISOLATED
    methods = [method for dataset in summary.datasets for method in dataset.methods]
    hidden = [dataset.hidden or None in (dataset.patients, dataset.cases) for dataset in summary.datasets]
    if summary.of_version_1 and not all(dataset.simulated for dataset in summary.datasets):
        yield NOT_WITHHELD
    elif any(hidden) or any(figure.hidden for method in methods for figure in method.metrics.values()):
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
    if settings.margin is not None:
        sentences.append(f'"No worse" is within {settings.margin:g} of {dataset.reference}.')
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
    close = [
        row.name
        for row in dataset.finished
        if row.versus_reference and row.versus_reference.verdict == "no worse"
    ]
    also = f" Within the margin, no worse than {dataset.reference}: {', '.join(close)}."
    return _winner(dataset) + also * bool(close)


def _winner(dataset: DatasetResult) -> str:
    metric, reference = dataset.ranking_metric, dataset.reference
    if not dataset.finished:
        return "No method finished."
    if dataset.hidden:
        return "There are too few cases or controls for any figure, so the methods are not ranked."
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
    top = ("highest" if dataset.higher_is_better else "best") + " of those not hidden" * bool(hidden)
    opening = f"{best.name} scored {top}, with {score}"
    verdicts = {row.name: row.versus_reference.verdict for row in rows if row.versus_reference}
    if reference in hidden:
        return f"{opening}; the {label(metric)} of the reference, {reference}, is hidden."
    if not verdicts:
        return f"{opening}; the reference, {reference}, did not finish."
    tests = [row.versus_reference for row in rows if row.versus_reference]
    if all(test.p is None and test.verdict == "no evidence" for test in tests):
        return f"{opening}; there is no test against {reference} to show."
    if best.name == reference:
        worse = sum(test.verdict == "worse" or (test.p is not None and test.p < 0.05) for test in tests)
        return f"{opening}; it is the reference, and shown to be better than {worse} of the other {len(rows) - 1}."
    if not (better := [name for name, verdict in verdicts.items() if verdict == "better"]):
        which = "of them" if hidden else "method"
        return f"{opening}; there is no evidence that any {which} is better than {reference}."
    return f"{opening}; {', '.join(better)} {'is' if len(better) == 1 else 'are'} better than {reference}."


def quality_tables(dataset: DatasetResult, *, brief: bool, wide: bool = False) -> Iterator[Table]:
    """`wide` is for the page, which has room for more metrics, and leads with the ranking metric."""
    rows, single = dataset.finished, dataset.splits == 1
    metrics = [
        name
        for name in rows[0].metrics
        if not (brief and name in SECONDARY and name != dataset.ranking_metric)
    ]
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
    rows = sorted(dataset.timed, key=lambda row: row.seconds)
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


def _hidden(dataset: DatasetResult) -> set[str]:
    """The methods whose ranking metric is withheld."""
    return {row.name for row in dataset.finished if row.metrics[dataset.ranking_metric].hidden}


def _chosen(method: MethodResult) -> str:
    counts = Counter(", ".join(f"{key}={value}" for key, value in fold.items()) for fold in method.parameters)
    return "; ".join(f"{choice} ({count}/{counts.total()} folds)" for choice, count in counts.most_common())


def _chunks(names: list[str], size: int) -> list[list[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]
