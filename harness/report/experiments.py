"""The folder of a reproduction: a README, and a CSV table and a plot for each experiment. Aggregates only."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..core.errors import BadInput
from . import markup
from .markup import Block, Heading, Table
from .run_folder import read_versioned

Row = Mapping[str, Any]

FORMAT = 1
MANIFEST, README = "reproduction.json", "README.md"
SPREADS = (" SD", " low", " high")  # "AUROC SD" belongs to "AUROC", and shares its cell on the page
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#888888",
)  # Okabe-Ito
MARKERS = "osD^v<>x"


@dataclass(frozen=True)
class Plot:
    """Columns against the table's first: `lines` where that is a number, `dots` where it is a name."""

    kind: Literal["lines", "dots"]
    columns: Sequence[str]
    axis: str
    log: bool = False


@dataclass(frozen=True)
class Experiment:
    name: str  # of its files
    title: str
    text: Sequence[str]  # paragraphs
    rows: Sequence[Row]
    plot: Plot | None = None
    digits: int = 3


def check_free(folder: Path) -> None:
    """A reproduction may take the place of an earlier one, but not of anybody else's files."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"--out {folder} is a file. Give a folder.")
    if others := sorted({path.name for path in folder.glob("[!.]*")} - _written(folder)):
        raise BadInput(f"--out {folder} holds {others[0]}, which no reproduction wrote. Give another folder.")


def write(folder: Path, opening: Sequence[str], experiments: Sequence[Experiment], facts: Row) -> None:
    """`facts` go into the manifest, and must hold the `title` and whether the data is `simulated`."""
    mark = {"simulated": facts["simulated"]}
    for name in _written(folder) & {path.name for path in folder.iterdir()}:
        (folder / name).unlink()
    files, page = {}, [f"# {facts['title']}", markup.markdown(opening)]
    for experiment in experiments:
        name = experiment.name
        page.append(markup.markdown(list(blocks(experiment))))
        files[f"{name}.csv"] = markup.csv_text([{**mark, **_rounded(row)} for row in experiment.rows]) + "\n"
        if experiment.plot and experiment.rows:
            files[f"{name}.svg"] = _svg(experiment.rows, experiment.plot, **mark)
            page.append(f"![{experiment.title}]({name}.svg)")
        page.append(f"Table: [{name}.csv]({name}.csv)")
    files[README] = "\n\n".join(page) + "\n"
    manifest = json.dumps({"format": FORMAT, **facts, "files": sorted(files)}, indent=1) + "\n"
    for name, text in {MANIFEST: manifest, **files}.items():
        (folder / name).write_text(text, "utf-8")


def blocks(experiment: Experiment) -> Iterator[Block]:
    yield Heading(experiment.title)
    yield from experiment.text
    if rows := experiment.rows:
        columns = [
            name for name in dict.fromkeys(key for row in rows for key in row) if not name.endswith(SPREADS)
        ]
        text = [
            index for index, name in enumerate(columns) if any(isinstance(row.get(name), str) for row in rows)
        ]
        cells = [[_cell(row, column, experiment.digits) for column in columns] for row in rows]
        yield Table("", columns, cells, text or (0,))


def _written(folder: Path) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    return {
        MANIFEST,
        *read_versioned(folder / MANIFEST, FORMAT, "a reproduction's manifest", "files")["files"],
    }


def _number(row: Row, column: str) -> float:
    value = row.get(column)
    return math.nan if value is None else value


def _rounded(row: Row) -> Row:
    return {
        column: (round(float(value), 5) if math.isfinite(value) else None)
        if isinstance(value, float)
        else value
        for column, value in row.items()
    }


def _cell(row: Row, column: str, digits: int) -> str:
    value = _number(row, column)
    if not isinstance(value, float):
        return str(value)
    sd, low, high = (_number(row, column + ending) for ending in SPREADS)
    if math.isfinite(sd):
        return f"{value:.{digits}f} ± {sd:.{digits}f}"
    if math.isfinite(low + high):
        return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
    return f"{value:.{digits}f}" if math.isfinite(value) else ""


def _svg(rows: Sequence[Row], plot: Plot, simulated: bool) -> str:
    from io import StringIO

    import matplotlib
    import numpy as np
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    key, lines = next(iter(rows[0])), plot.kind == "lines"
    labels = [row[key] for row in rows]
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "harness", "text.parse_math": False, "font.size": 9}
    with matplotlib.rc_context(style):
        figure = Figure((7, 3.4 if lines else 1.1 + 0.3 * len(rows)), layout="constrained")
        axes = figure.subplots()
        for index, column in enumerate(plot.columns):
            value, sd, low, high = (
                np.array([_number(row, column + ending) for row in rows], float) for ending in ("", *SPREADS)
            )
            look: Any = {"color": COLOURS[index], "marker": MARKERS[index], "markersize": 4, "label": column}
            if lines:
                axes.plot(labels, value, linewidth=1.2, **look)
            else:
                place = np.arange(len(rows)) + 0.18 * (index - (len(plot.columns) - 1) / 2)
                axes.hlines(
                    place, np.fmin(low, value - sd), np.fmax(high, value + sd), look["color"], linewidth=1
                )
                axes.plot(value, place, linestyle="none", **look)
        if lines:
            axes.set(xlabel=key, ylabel=plot.axis)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            axes.set_yticks(range(len(rows)), [label[:48] for label in labels])
            axes.set(xlabel=plot.axis, ylim=(len(rows) - 0.5, -0.5))
        axes.set_title("Simulated data" if simulated else "", loc="right", fontsize=8, color="#555555")
        if plot.log:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        axes.grid(axis="y" if lines else "x", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        if len(plot.columns) > 1:
            figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(text := StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
