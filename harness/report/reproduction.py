"""The files of a reproduction: a README, and a CSV table and a plot for each section. Aggregates only."""

import glob
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from ..results.reproduction import Manifest
from ..store.outputs import Output
from . import markup, plots
from .markup import Block, Heading, Table
from .plots.chart import Axis, Chart, Series, estimate, nth_look, shortened, subtitle, within_row

Row = Mapping[str, object]

README, MANIFEST = "README.md", "reproduction.json"
SPREADS = (" SD", " low", " high")  # "AUROC SD" belongs to "AUROC", and shares its cell on the page


@dataclass(frozen=True)
class Plot:
    """Columns against the table's first: `lines` where that is a number, `dots` where it is a name."""

    kind: Literal["lines", "dots"]
    columns: Sequence[str]
    axis: str
    log: bool = False


@dataclass(frozen=True)
class Section:
    name: str  # of its files
    title: str
    text: Sequence[str]  # paragraphs
    rows: Sequence[Row]
    plot: Plot | None = None
    digits: int = 3


def reproduction_output(folder: Path) -> Output:
    """Its files have many names, so it shares its folder with no others."""
    present = {path.name for path in folder.glob("[!.]*")}
    own = {MANIFEST, *Manifest.read(folder / MANIFEST).files} if Manifest.is_at(folder / MANIFEST) else set()
    Output("from harness reproduce", folder, list(map(glob.escape, present - own))).check()
    return Output("from harness reproduce", folder, list(map(glob.escape, present)), is_earlier=True)


def write_reproduction(
    folder: Path, manifest: Manifest, opening: Sequence[str], sections: Sequence[Section]
) -> None:
    texts = render_reproduction(
        manifest.title, opening, sections, dataset=manifest.dataset, simulated=manifest.simulated
    )
    with reproduction_output(folder).writing() as files:
        for name, text in {MANIFEST: manifest.but(files=sorted(texts)).text() + "\n", **texts}.items():
            files.write(folder / name, text)


def render_reproduction(
    title: str, opening: Sequence[str], sections: Sequence[Section], *, dataset: str, simulated: bool
) -> dict[str, str | bytes]:
    """Each file, by its name. Plots too are of the rounded figures, which could be measured off them."""
    decimals = 5 if simulated else 3
    files, charts, page = {}, {}, [f"# {title}", markup.markdown(opening)]
    for section in sections:
        name, rows = section.name, [_rounded(row, decimals) for row in section.rows]
        page.append(
            markup.markdown(blocks(replace(section, rows=rows, digits=min(section.digits, decimals))))
        )
        files[f"{name}.csv"] = markup.csv_text([{"simulated": simulated, **row} for row in rows]) + "\n"
        if section.plot and rows:
            charts[name] = _chart(section.title, subtitle(dataset, simulated), rows, section.plot)
            page.append(f"![{section.title}]({name}.svg)")
        page.append(f"Table: [{name}.csv]({name}.csv)")
    return {README: "\n\n".join(page) + "\n", **files, **plots.export(charts)}


def blocks(section: Section) -> Iterator[Block]:
    yield Heading(section.title)
    yield from section.text
    if rows := section.rows:
        columns = [
            name for name in dict.fromkeys(key for row in rows for key in row) if not name.endswith(SPREADS)
        ]
        text = [
            index for index, name in enumerate(columns) if any(isinstance(row.get(name), str) for row in rows)
        ]
        cells = [[_cell(row, column, section.digits) for column in columns] for row in rows]
        yield Table("", columns, cells, text or (0,))


def _rounded(row: Row, decimals: int) -> Row:
    floats = {column: float(value) for column, value in row.items() if isinstance(value, float)}
    return {**row} | {key: round(x, decimals) if math.isfinite(x) else None for key, x in floats.items()}


def _numbers(row: Row, column: str) -> list[float]:
    """A figure and its spreads, with NaN for each that is missing."""
    cells = (row.get(column + ending) for ending in ("", *SPREADS))
    return [cell if isinstance(cell, int | float) else math.nan for cell in cells]


def _cell(row: Row, column: str, digits: int) -> str:
    if not isinstance(cell := row.get(column), float):
        return "" if cell is None else str(cell)
    value, sd, low, high = _numbers(row, column)
    if math.isfinite(sd):
        return f"{value:.{digits}f} ± {sd:.{digits}f}"
    if math.isfinite(low + high):
        return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
    return f"{value:.{digits}f}" if math.isfinite(value) else ""


def _chart(title: str, facts: str, rows: Sequence[Row], plot: Plot) -> Chart:
    key, count, lowest = next(iter(rows[0])), len(plot.columns), 0 if plot.log else -math.inf
    legend = [(column, nth_look(place)) for place, column in enumerate(plot.columns)]
    series = []
    for place, (column, look) in enumerate(legend):
        figures = [_numbers(row, column) for row in rows]
        if plot.kind == "lines":
            points = [(_numbers(row, key)[0], value) for row, (value, *_) in zip(rows, figures, strict=True)]
            series.append(Series(points, look, column, range(len(points))))
            continue
        for row, (value, sd, low, high) in enumerate(figures):
            ends = [end for end in (low, high, value - sd, value + sd) if end > lowest]  # which NaN is not
            series += [estimate(row + within_row(place, count), value, ends, look, column)] * (value > lowest)
    xs, ys = ([at[side] for one in series for at in one.points if math.isfinite(at[side])] for side in (0, 1))
    chart = partial(Chart, title, facts, series=series, legend=legend * (count > 1), width=640)
    if plot.kind == "lines":
        return chart(Axis(key, [x for x in xs if x > lowest], log=plot.log), Axis(plot.axis, ys))
    names = [shortened(str(row[key]), 48) for row in rows]
    return chart(Axis(plot.axis, xs, log=plot.log), names, height=(8 * count + 14) * len(rows))
