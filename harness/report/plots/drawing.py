"""A chart as a matplotlib figure, in one style. Margins are fixed, as a layout engine would draw it twice."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends import backend_pdf  # noqa: F401  (loaded before the process forks)
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Affine2D, Transform

from ..markup import printable
from . import labels
from .chart import INK, PICKED, QUIET, Axis, Chart, Look, Series
from .svg import for_the_web

MARGIN, GREY = 16, "#98a2ad"
LONGEST_NAME = "n" * 24
STYLE: dict[Any, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "font.family": "DejaVu Sans",  # matplotlib's own, so no machine's fonts change a plot
    "font.size": 11,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "grid.color": "#e3e7ec",
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.titley": 1,  # or it measures every label to place a title that is not there
    "lines.scale_dashes": False,
    **dict.fromkeys(["lines.solid_capstyle", "lines.dash_capstyle"], "round"),
    **dict.fromkeys(["text.color", "axes.labelcolor"], INK),
    **dict.fromkeys(["xtick.labelcolor", "ytick.labelcolor"], QUIET),
    **dict.fromkeys(["axes.linewidth", "grid.linewidth"], 1),
    **dict.fromkeys(["axes.spines.left", "axes.spines.top", "axes.spines.right"], False),
    **dict.fromkeys(["xtick.bottom", "ytick.left"], False),
}


def drawn(chart: Chart, name: str) -> dict[str, bytes]:
    """Its two files. In an SVG, a group whose id holds a bar has its class before the bar, and its hint after."""
    svg, pdf = io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings(action="ignore"), matplotlib.rc_context(STYLE | {"svg.hashsalt": name}):
        figure = _figure(chart)
        slot = [(x + MARGIN, y + MARGIN) for x, y, _, look in _legend(chart) if look == PICKED]
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {
        f"{name}.svg": for_the_web(svg.getvalue(), f"{chart.title}. {chart.subtitle}", *slot),
        f"{name}.pdf": pdf.getvalue(),
    }


def _figure(chart: Chart) -> Figure:
    """`sheet` measures in points from the top left, inside the margin."""
    rows = [] if isinstance(chart.y, Axis) else chart.y
    entries = list(_legend(chart))
    top = (entries[-1][1] + 22 if entries else 52) + 14 * bool(chart.rule and chart.rule[2])
    ticks = list(map(chart.y.form, _ticks(chart.y))) if isinstance(chart.y, Axis) else []
    left = max(map(_width, rows)) + 22 if rows else max([58, *(_width(tick) + 26 for tick in ticks)])
    right, bottom = chart.width - 18 - 72 * bool(chart.remarks), top + chart.height
    width, height = chart.width + 2 * MARGIN, bottom + 44 + 2 * MARGIN
    figure = FigureCanvasSVG(Figure((width / 72, height / 72), dpi=72)).figure
    sheet = Affine2D().scale(1, -1).translate(MARGIN, height - MARGIN)
    box = (MARGIN + left) / width, (MARGIN + 44) / height, (right - left) / width, chart.height / height
    axes = figure.add_axes(box, facecolor="none")
    write = partial(_write, axes, sheet)

    write(0, 16, chart.title, size=13.2, weight="bold", gid="title|")
    write(0, 35, chart.subtitle, color=QUIET)
    for x, y, name, look in entries[: len(chart.legend)]:
        dots = [1] * any(one.look == look and one.dots for one in chart.series)
        _draw(axes, Series([(x + 1, y), (x + 12, y), (x + 23, y)], look, dots=dots), transform=sheet)
        write(x + 28, y + 4, name)
    _scale(axes, "x", replace(chart.x, span=[*chart.x.span, chart.rule[0]]) if chart.rule else chart.x)
    write((left + right) / 2, bottom + 37, chart.x.label, ha="center")
    if isinstance(chart.y, Axis):
        _scale(axes, "y", chart.y)
        write(11, (top + bottom) / 2, chart.y.label, ha="center", rotation=90)
    else:
        _rows(axes, sheet, chart, rows, (left, top, right, bottom))
    if chart.rule:
        x = (axes.transData - sheet).transform((chart.rule[0], 0))[0]
        _draw(axes, Series([(x, top), (x, bottom)], chart.rule[1]), transform=sheet)
        write(x, top - 8, chart.rule[2], ha="center", color=QUIET)
    (x0, x1), (y0, y1) = axes.get_xbound(), axes.get_ybound()
    for series in chart.series:  # clipping all would halve the dots on an edge
        _draw(axes, series, clip_on=any(x < x0 or x > x1 or y < y0 or y > y1 for x, y in series.points))
    if any(series.label for series in chart.series):
        _name_points(axes, sheet, chart, (left + 2, top - labels.LINE, chart.width, bottom))
    return figure


def _rows(axes: Axes, sheet: Transform, chart: Chart, names: list[str], frame: labels.Box) -> None:
    left, top, right, _ = frame
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.yaxis.set_visible(False)
    edges = list(pairwise(top + chart.height * row / len(names) for row in range(len(names) + 1)))
    stripes = [[(0, a), (chart.width, a), (chart.width, b), (0, b)] for a, b in edges[::2]]
    axes.add_artist(PolyCollection(stripes, facecolor="#f5f7f9", transform=sheet, zorder=0, clip_on=False))
    for row, name in enumerate(names):
        _write(axes, sheet, left - 12, sum(edges[row]) / 2 + 4, name, ha="right")
    for row, (remark, colour) in enumerate(chart.remarks):
        _write(axes, sheet, right + 14, sum(edges[row]) / 2 + 4, remark, color=colour)


def _name_points(axes: Axes, sheet: Transform, chart: Chart, frame: labels.Box) -> None:
    named, on_sheet = [one for one in chart.series if one.label], (axes.transData - sheet).transform
    points = [on_sheet(one.points[0]).tolist() for one in named]
    lines = [on_sheet(one.points).tolist() for one in chart.series if not one.label]
    places = labels.placed(points, [_width(one.label) + 1 for one in named], lines, frame)
    for series, point, (leader, anchor, side) in zip(named, points, places, strict=True):
        _draw(axes, Series([point, leader], Look(GREY, 1)), transform=sheet, zorder=1.9)
        _write(axes, sheet, *anchor, series.label, ha=side, size=10.6, gid="label|")


def _legend(chart: Chart) -> Iterator[tuple[float, float, str, Look]]:
    """Entries flow like words. matplotlib's own legend has columns, and no height until it is drawn."""
    x, y = 0.0, 58.0
    for name, look in [*chart.legend, *[(LONGEST_NAME, PICKED)] * chart.pickable]:
        if x + (width := 28 + _width(name)) > chart.width:
            x, y = 0, y + 18
        yield x, y, name, look
        x += width + 20


def _scale(axes: Axes, name: str, axis: Axis) -> None:
    ticks = _ticks(axis)
    low = ticks[0] if axis.floor is None else axis.floor
    ticks = [tick for tick in ticks if tick >= low]
    axes.set(**{f"{name}scale": "log"} if axis.log else {}, **{f"{name}lim": (low, ticks[-1])})
    side = axes.xaxis if name == "x" else axes.yaxis
    side.set_major_locator(FixedLocator(ticks))
    side.set_major_formatter(lambda value, _: axis.form(value))
    side.set_minor_locator(NullLocator())
    side.set_label_coords(0, 0)  # as for the title
    side.grid()


def _ticks(axis: Axis) -> Sequence[float]:
    low, high = min(axis.span, default=1), max(axis.span, default=1)
    if axis.log:
        first, last = math.floor(math.log10(low)), math.floor(math.log10(high)) + 1
        steps = (1, 2, 5) if last - first <= 2 else (1,)
        return [*(step * 10.0**power for power in range(first, last) for step in steps), 10.0**last]
    if high - low < 1e-9:
        low, high = low - 0.05, high + 0.05
    whole = all(isinstance(value, int) for value in axis.span)
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    return [round(tick, 12) + 0.0 for tick in ticks]  # which also drops the sign of a zero


def _draw(axes: Axes, series: Series, clip_on: bool = False, **placing: Any) -> None:
    look = series.look
    fill, edge = ("white", look.colour) if look.hollow else (look.colour, "white")
    line = Line2D(
        [x for x, _ in series.points],
        [y for _, y in series.points],
        linewidth=look.width,
        linestyle=(0, look.dashes) if look.dashes else "-",
        color=look.colour,
        marker=look.marker if series.dots else "none",
        markevery=list(series.dots) or None,
        markersize=look.size,
        markerfacecolor=fill,
        markeredgecolor=edge,
        markeredgewidth=1.5 if look.hollow else 1,
        gid=f"{series.tag}|{printable(series.hint)}",
        clip_on=clip_on,
        **placing,
    )
    axes.add_artist(line)


def _write(axes: Axes, sheet: Transform, x: float, y: float, text: str, **font: Any) -> None:
    axes.figure.text(x, y, printable(text), transform=sheet, rotation_mode="anchor", **font)


def _width(text: str) -> float:
    return text_to_path.get_text_width_height_descent(printable(text), FontProperties(), False)[0]
