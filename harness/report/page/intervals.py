"""Plots of estimates with their intervals, one to a row."""

from collections.abc import Iterable, Sequence

from ..leaderboards import interval, number
from .cast import Cast, Member
from .svg import RIGHT, Plot, Scale, decimal, shortened, width_of

ROW = 22
SUBGROUP_ROW, VERDICT_WIDTH = 10, 72


def leaderboard(cast: Cast) -> Plot | None:
    if not (members := cast.scored):
        return None
    plot = cast.plot(f"{cast.metric} of each method")
    ceiling = [value for value in (cast.dataset["ceiling"] or {}).values() if value is not None]
    values = [end for member in members for end in member.score["ci"] or [member.score["mean"]]]
    plot.height += 14 * len(ceiling)
    x, rows = _rows(plot, members, values + ceiling, RIGHT, f"{cast.metric}, with its 95% interval")
    for value in ceiling:
        plot.line([(x(value), rows[0] - ROW / 2 - 3), (x(value), rows[-1] + ROW / 2)], "guide")
        plot.text((x(value), rows[0] - ROW / 2 - 8), "ceiling", "tick middle")
    for member, y in zip(members, rows, strict=True):
        _estimate(plot, x, y, member.name, member.score["mean"], member.score["ci"], member.style)
    return plot


def differences(cast: Cast) -> Plot | None:
    members = [
        one for one in cast.members if (one.row["versus_reference"] or {}).get("difference") is not None
    ]
    if not members:
        return None
    tests = [member.row["versus_reference"] for member in members]
    plot = cast.plot(f"Difference from {shortened(cast.dataset['reference'])}")
    values = [0, *(end for test in tests for end in test["ci"] or [test["difference"]])]
    x, rows = _rows(
        plot, members, values, RIGHT - VERDICT_WIDTH, f"Difference in {cast.metric}, with its 95% interval"
    )
    plot.line([(x(0), rows[0] - ROW / 2), (x(0), rows[-1] + ROW / 2)], "zero")
    for member, test, y in zip(members, tests, rows, strict=True):
        style = {"better": "better", "worse": "worse"}.get(test["verdict"], "unsure")
        _estimate(plot, x, y, member.name, test["difference"], test["ci"], style)
        plot.text((x.end + 14, y + 4), test["verdict"], f"verdict {style}")
    return plot


def subgroups(cast: Cast) -> Plot | None:
    members = cast.featured
    if not members or not (names := list(members[0].subgroups)):
        return None
    plot = cast.plot(f"{cast.metric} by sex and age")
    plot.legend([(member.name, f"bar {member.role}") for member in members])
    top, height = plot.height, SUBGROUP_ROW * len(members) + 18
    values = [end for member in members for figure in member.subgroups.values() for end in figure["ci"]]
    x = Scale.over(values, 90, RIGHT, decimal)
    plot.x_axis(x, top, top + height * len(names), f"{cast.metric}, with its 95% interval")
    for index, name in enumerate(names):
        start = top + height * index
        plot.line([(0, start), (x.end, start)], "grid")
        plot.text((0, start + height / 2 + 4), name)
        for place, member in enumerate(members):
            figure, y = member.subgroups[name], start + 14 + SUBGROUP_ROW * place
            _estimate(plot, x, y, member.name, figure["mean"], figure["ci"], member.role)
    return plot


def _rows(
    plot: Plot, members: Sequence[Member], values: Iterable[float], right: float, label: str
) -> tuple[Scale, list[float]]:
    """Draws the names and the axis, and gives the scale and the height of each row."""
    names = [shortened(member.name) for member in members]
    left, top = max(map(width_of, names)) + 22, plot.height
    x, rows = Scale.over(values, left, right, decimal), [top + ROW * (row + 0.5) for row in range(len(names))]
    for y in rows[::2]:
        plot.mark("rect", "stripe", x=0, y=y - ROW / 2, width=RIGHT + 18, height=ROW)
    plot.x_axis(x, top, top + ROW * len(rows), label)
    for member, name, y in zip(members, names, rows, strict=True):
        plot.text((left - 12, y + 4), name, "end", member.name)
    return x, rows


def _estimate(
    plot: Plot, x: Scale, y: float, name: str, value: float, ci: list[float] | None, style: str
) -> None:
    if ci:
        plot.line([(x(end), y) for end in ci], f"bar {style}")
    plot.dot((x(value), y), style, f"{name}: {number(value)} ({interval(ci)})")
