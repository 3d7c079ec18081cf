"""A run's summary in tables, the same for every output format."""

from collections import Counter
from collections.abc import Iterator, Mapping

from ..results.cohort import CALIBRATION
from ..results.summary import HIDDEN, DatasetResult, MethodResult, MetricResult, Summary
from . import across, groups, wording
from .markup import Block, Heading, Table
from .numbers import estimate, interval, label, number, p_value

SECONDARY = ("auprc", "ppv", "npv", "brier")  # left to the files, so that the terminal's table stays narrow
OF_RISKS = (*CALIBRATION, "log-loss")  # which have a table of their own


def blocks(summary: Summary, *, brief: bool) -> Iterator[Block]:
    """`brief` is for the terminal, which has shown the warnings already."""
    yield from wording.caveats(summary)
    yield from () if brief else wording.warnings(summary)
    for dataset in summary.datasets:
        yield Heading(title(dataset.name, dataset.simulated))
        yield from filter(None, [wording.question(dataset.question)])
        yield wording.description(dataset, summary.settings)
        if dataset.finished and not dataset.hidden:
            yield from quality_tables(dataset, brief=brief)
            yield from [comparison_table(dataset)] * (len(dataset.methods) > 1)
            yield from filter(None, [calibration_table(dataset, brief=brief)])
            yield wording.rescaling(dataset)
            for rows in (
                [groups.asked_for(dataset)] if brief else [dataset.subgroups, groups.by_auroc(dataset)]
            ):
                yield from (
                    groups.group_table(dataset, rows, one, brief=brief)
                    for one in dataset.featured[:1]
                    if rows
                )
        if dataset.timed:
            yield timing_table(dataset)
        yield from remark_tables(dataset)
        yield " ".join(wording.answer(dataset))
    if len(summary.datasets) > 1:
        yield Heading("Across datasets")
        yield from across.blocks(summary, 2 if brief else 6)


def title(dataset: str, simulated: bool) -> str:
    return dataset + (" (simulated data)" if simulated else "")


def quality_tables(dataset: DatasetResult, *, brief: bool, wide: bool = False) -> Iterator[Table]:
    """`wide` is for the page, which has room for more metrics, and leads with the ranking metric."""
    rows, single = dataset.finished, dataset.splits == 1
    metrics = [
        name
        for name in rows[0].metrics
        if name == dataset.ranking_metric or name not in (*OF_RISKS, *SECONDARY * brief)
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
    metric, hidden, rows = dataset.ranking_metric, dataset.unshown, []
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


def calibration_table(
    dataset: DatasetResult, *, brief: bool = False, spreads: Mapping[str, str] | None = None
) -> Table | None:
    """`brief` has only the featured methods and the equations. `spreads` are of each method's risks, in words."""
    rows = [
        row for row in dataset.finished if not brief or row.name in dataset.featured or row.scores == "risk"
    ]
    if not rows or not (rows[0].metrics.keys() & CALIBRATION):
        return None
    metrics = [
        name for name in (*CALIBRATION, "brier", *["log-loss"] * (not brief)) if name in rows[0].metrics
    ]

    def cell(figure: MetricResult, name: str) -> str:
        if figure.hidden:
            return HIDDEN
        return estimate(figure.mean, figure.ci, 2) if name in CALIBRATION else number(figure.mean)

    cells = [
        [
            row.name,
            "rescaled" if row.scores == "rank" else "its own",
            *(cell(row.metrics[name], name) for name in metrics),
            *([spreads.get(row.name, HIDDEN)] if spreads else []),
        ]
        for row in rows
    ]
    header = ["method", "risks", *map(label, metrics), *["middle 80% of risks"] * bool(spreads)]
    return Table("Calibration (95% interval)", header, cells, (0, 1))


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


def _chosen(method: MethodResult) -> str:
    counts = Counter(", ".join(f"{key}={value}" for key, value in fold.items()) for fold in method.parameters)
    return "; ".join(f"{choice} ({count}/{counts.total()} folds)" for choice, count in counts.most_common())


def _chunks(names: list[str], size: int) -> list[list[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]
