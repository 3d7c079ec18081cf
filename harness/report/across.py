"""Methods by datasets: one table for a reader, and one for a paper."""

from collections.abc import Iterator

from ..results.summary import HIDDEN, DatasetResult, MethodResult, Summary
from .markup import Block, Table, latex_text
from .numbers import label, number, p_value

MARKS = {"better": "+", "worse": "-", "no worse": "="}
OPENING = "% From harness run. It needs the packages booktabs and graphicx.\n"
MOST_WITH_INTERVALS = 3  # datasets across a printed page


def blocks(summary: Summary, datasets_at_once: int) -> Iterator[Block]:
    names, ranks = _method_names(summary), {row.name: row for row in summary.ranks or []}
    for start in range(0, len(summary.datasets), datasets_at_once):
        datasets = summary.datasets[start : start + datasets_at_once]
        rows = []
        for name in names:
            own = ranks[name].ranks if name in ranks else {}
            cells = [
                _value(one, name) + (f" ({own[one.name]:g})" if one.name in own else "") for one in datasets
            ]
            rows.append(
                [name + _failed(summary, name), number(ranks[name].mean_rank if own else None, ".1f"), *cells]
            )
        yield Table(
            f"{_metrics(summary)} (and rank) on each dataset",
            ["method", "mean rank", *(one.name for one in datasets)],
            rows,
        )
    if ranks and len(next(iter(ranks.values())).ranks) < len(summary.datasets):
        yield "The ranks are over the datasets with no hidden score."
    if test := summary.friedman:
        yield (
            f"Friedman's test that the methods rank alike: p {'' if test.p < 0.001 else '= '}{p_value(test.p)}. "
            f"Two mean ranks differ at 5% if they are {test.critical_difference:.2f} apart (Nemenyi)."
        )


def paper_table(summary: Summary) -> str:
    """A LaTeX float, shrunk to the page's width if need be."""
    datasets, ranks = summary.datasets, {row.name: f"{row.mean_rank:.1f}" for row in summary.ranks or []}
    with_intervals, references = (
        len(datasets) <= MOST_WITH_INTERVALS,
        dict.fromkeys(one.reference for one in datasets),
    )
    header = ["Method", *(one.name + "*" * one.simulated for one in datasets), *["Mean rank"] * bool(ranks)]
    rows = [
        [
            latex_text(name, in_row=True),
            *(_latex_cell(one, name, with_intervals) for one in datasets),
            *[ranks.get(name, "") + _failed(summary, name)] * bool(ranks),
        ]
        for name in _method_names(summary)
    ]
    margin = summary.settings.margin
    caption = latex_text(
        f"{_metrics(summary)} of each method{', with its 95% interval' * with_intervals}; the best is in bold. "
    )
    caption += f"$^{{+}}$ better and $^{{-}}$ worse than {latex_text(', '.join(references))} (Holm-adjusted $p < 0.05$)"
    caption += "." if margin is None else f"; $^{{=}}$ no worse, within {margin:g}."
    caption += " * Simulated data." * any(one.simulated for one in datasets)
    if outside := ", ".join(summary.settings.scores):
        caption += latex_text(f" harness did not run {outside}, whose scores are from elsewhere.")
    caption += "" if summary.isolated else " The folds were not isolated."
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{caption}}}",
        r"\label{tab:harness}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}",
        r"\toprule",
        " & ".join(map(latex_text, header)) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return OPENING + "\n".join(lines)


def _failed(summary: Summary, name: str) -> str:
    return f" (failed on {count})" if (count := summary.failures(name)) else ""


def _method_names(summary: Summary) -> list[str]:
    return [one.name for one in summary.ranks or summary.datasets[0].methods]


def _metrics(summary: Summary) -> str:
    """The ranking metric, and where it is not the same for all, the datasets that have each."""
    by_metric: dict[str, list[str]] = {}
    for dataset in summary.datasets:
        by_metric.setdefault(label(dataset.ranking_metric), []).append(dataset.name)
    return " or ".join(
        metric + f" ({', '.join(names)})" * (len(by_metric) > 1) for metric, names in by_metric.items()
    )


def _method(dataset: DatasetResult, name: str) -> MethodResult:
    return next(method for method in dataset.methods if method.name == name)


def _value(dataset: DatasetResult, name: str) -> str:
    if (method := _method(dataset, name)).status != "ok":
        return method.status
    return (
        HIDDEN
        if method.metrics[dataset.ranking_metric].hidden
        else number(method.value(dataset.ranking_metric))
    )


def _latex_cell(dataset: DatasetResult, name: str, with_interval: bool) -> str:
    method, cell = _method(dataset, name), _value(dataset, name)
    if method.value(dataset.ranking_metric) is None:
        return cell
    if cell == _value(dataset, dataset.methods[0].name):  # all that print alike
        cell = rf"\textbf{{{cell}}}"
    if method.versus_reference and method.versus_reference.verdict in MARKS:
        cell += rf"\rlap{{$^{{{MARKS[method.versus_reference.verdict]}}}$}}"
    if with_interval and (ci := method.metrics[dataset.ranking_metric].ci):
        cell += rf"\enspace{{\scriptsize({ci[0]:.2f}, {ci[1]:.2f})}}"
    return cell
