"""Plots with one line a method. Each function gives None where its curve was not computed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from .cast import Cast
from .svg import RIGHT, Plot, Point, Scale, decimal, percent

LEFT, HEIGHT = 58, 290

Axis = tuple[str, Iterable[float], Callable[[float], str]]  # its label, the values to span, a tick's text
Guide = tuple[str, Sequence[Point]]


def roc(cast: Cast) -> Plot | None:
    if not _points(cast, "roc"):
        return None
    x, y = (
        ("Controls flagged (1 - specificity)", [0, 1], percent),
        ("Cases found (sensitivity)", [0, 1], percent),
    )
    return _drawn(cast.plot("ROC curve"), cast, "roc", x, y, ("chance", [(0, 0), (1, 1)]))


def precision_recall(cast: Cast) -> Plot | None:
    if not (points := _points(cast, "precision-recall")):
        return None
    plot, base = cast.plot("Precision and recall", of_risk=True), _prevalence(cast)
    x = "Cases found (recall)", [0, 1], percent
    y = "Flagged who are cases (precision)", [0, *(value for _, value in points)], percent
    return _drawn(plot, cast, "precision-recall", x, y, ("chance", [(0, base), (1, base)]))


def calibration(cast: Cast) -> Plot | None:
    if not (points := _points(cast, "calibration")):
        return None
    plot, span = cast.plot("Calibration", of_risk=True), [0, max(map(max, points))]
    x, y = ("Predicted risk", span, percent), ("Share who got the disease", span, percent)
    end = Scale.over(span, 0, 1, percent).high
    return _drawn(plot, cast, "calibration", x, y, ("perfect", [(0, 0), (end, end)]), dots=True)


def decision(cast: Cast) -> Plot | None:
    if not _points(cast, "decision"):
        return None
    plot, base = cast.plot("Decision curve", of_risk=True), _prevalence(cast)
    thresholds = [threshold for threshold, _ in cast.members[0].curves["decision"]]
    everybody = [(threshold, base - (1 - base) * threshold / (1 - threshold)) for threshold in thresholds]
    x = "Risk at which one would act", thresholds, percent
    y = "Net benefit for 100 patients", [-base / 20, base], lambda value: decimal(100 * value)
    return _drawn(plot, cast, "decision", x, y, ("act on everybody", everybody))


def recall(cast: Cast) -> Plot | None:
    if not (points := _points(cast, "recall")):
        return None
    x = "Length of each patient's list (k)", [0, 5, *(k for k, _ in points)], decimal
    y = "New diseases on the list (recall)", [0, 1], percent
    return _drawn(cast.plot("Recall against k"), cast, "recall", x, y, None, dots=True)


def _points(cast: Cast, curve: str) -> list[Point]:
    return [point for member in cast.members for point in member.curves.get(curve, ())]


def _prevalence(cast: Cast) -> float:
    """The net benefit at a threshold of zero."""
    return cast.members[0].curves["decision"][0][1]


def _drawn(
    plot: Plot, cast: Cast, curve: str, x_axis: Axis, y_axis: Axis, guide: Guide | None, *, dots: bool = False
) -> Plot:
    entries = [(member.name, f"curve {member.role}") for member in cast.featured]
    entries += [("other methods", "curve other")] * (len(cast.members) > len(cast.featured))
    plot.legend(entries + ([(guide[0], "guide")] if guide else []))
    x = Scale.over(x_axis[1], LEFT, RIGHT, x_axis[2])
    y = Scale.over(y_axis[1], plot.height + HEIGHT, plot.height, y_axis[2])
    y = replace(y, low=min(y_axis[1]), ticks={at: text for at, text in y.ticks.items() if at >= 0})
    plot.axes(x, y, x_axis[0], y_axis[0])

    def draw(points: Sequence[Point], style: str, hint: str = "") -> None:
        for part in _above(points, y.low):
            plot.line([(x(across), y(up)) for across, up in part], style, hint)

    if guide:
        draw(guide[1], "guide")
    for member in sorted(cast.members, key=lambda one: (one.role != "other", -one.place)):  # the best on top
        points = member.curves.get(curve, ())
        draw(points, f"curve {member.style}", member.name)
        if (dots and member.role != "other") or len(points) == 1:
            for across, up in points:
                plot.dot((x(across), y(up)), member.style, member.name, radius=2.5)
    return plot


def _above(points: Sequence[Point], floor: float) -> Iterator[list[Point]]:
    """The stretches of a line that lie above the foot of the plot."""
    part = [point for point in points[:1] if point[1] >= floor]
    for (x0, y0), (x1, y1) in pairwise(points):
        if (y0 < floor) != (y1 < floor):
            part.append((x0 + (x1 - x0) * (floor - y0) / (y1 - y0), floor))
        if y1 >= floor:
            part.append((x1, y1))
        elif part:
            yield part
            part = []
    if part:
        yield part
