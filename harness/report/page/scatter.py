"""Quality against time, with each point named beside it."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .cast import Cast
from .curves import LEFT
from .svg import RIGHT, WIDTH, Plot, Point, Scale, decimal, shortened, width_of

Box = tuple[float, float, float, float]  # left, top, right, bottom

HEIGHT, LINE, QUICKEST = 370, 13, 1e-4
DISTANCES = (11, 19, 29, 42, 58, 76)
ANGLES = (0, 180, 90, 270, 30, 330, 150, 210, 60, 300, 120, 240)


def quality_against_time(cast: Cast) -> Plot | None:
    if not (members := cast.scored):
        return None
    plot = cast.plot(f"{cast.metric} against time")
    powers = [
        math.log10(max(one.row["fit_seconds"] + one.row["predict_seconds"], QUICKEST)) for one in members
    ]
    scores = [member.score["mean"] for member in members]
    first, last = math.floor(min(powers)), math.floor(max(powers)) + 1
    x = Scale(first, last, LEFT, RIGHT, {power: _duration(power) for power in range(first, last + 1)})
    y = Scale.over([min(scores), min(max(scores) + 0.02, 1)], plot.height + HEIGHT, plot.height + 6, decimal)
    plot.axes(x, y, "Time to fit and predict, for one fold (log scale)", cast.metric)
    points = [(x(power), y(score)) for power, score in zip(powers, scores, strict=True)]
    frontier = list(_frontier(points))
    plot.line(frontier, "frontier")

    taken = [(across - 5, up - 5, across + 5, up + 5) for across, up in points]
    taken += [(x0 - 1, y1 - 1, x1 + 1, y0 + 1) for (x0, y0), (x1, y1) in pairwise(frontier)]
    for member, point in zip(members, points, strict=True):
        name = shortened(member.name)
        box, leader = _place(point, width_of(name), taken, (LEFT + 2, y.end - LINE, WIDTH, y.start))
        taken.append(box)
        plot.line([point, leader], "leader")
        along = round(
            (leader[0] - box[0]) / (box[2] - box[0]) * 2
        )  # the text is anchored where the line meets it
        plot.text((leader[0] + 2 * (1 - along), box[3] - 3), name, ("name", "name middle", "name end")[along])
    for member, point in zip(members, points, strict=True):
        plot.dot(point, member.style, member.name)
    return plot


def _duration(power: int) -> str:
    return f"{10.0 ** (power + 3):g} ms" if power < 0 else f"{10**power:,} s"


def _frontier(points: Sequence[Point]) -> Iterator[Point]:
    """Steps through the methods that nothing quicker beats. Up the page is a smaller y."""
    best = math.inf
    for across, up in sorted(points):
        if up < best:
            if best < math.inf:
                yield across, best
            yield across, up
            best = up


def _place(point: Point, width: float, taken: Sequence[Box], frame: Box) -> tuple[Box, Point]:
    """The nearest box for a label that covers least, and where a line from the point would meet it."""
    places = []
    for distance in DISTANCES:
        for angle in map(math.radians, ANGLES):
            across, up = round(math.cos(angle), 6), round(-math.sin(angle), 6)
            x, y = point[0] + distance * across, point[1] + distance * up
            left = x - width / 2 if across == 0 else x - width * (across < 0)
            top = y - LINE / 2 + up * LINE / 2
            box = left, top, left + width, top + LINE
            covered = sum(_overlap(box, other) for other in taken) + 2 * (width * LINE - _overlap(box, frame))
            if covered < 0.01:
                return box, (x, y)
            places.append((covered, box, (x, y)))
    return min(places)[1:]


def _overlap(one: Box, other: Box) -> float:
    wide, high = min(one[2], other[2]) - max(one[0], other[0]), min(one[3], other[3]) - max(one[1], other[1])
    return max(wide, 0) * max(high, 0)
